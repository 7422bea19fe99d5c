// SPDX-License-Identifier: GPL-2.0-or-later
/* The profiling timer, which samples every CPU that is online at the start. It needs no perf. */
#include <linux/hrtimer.h>
#include <linux/percpu.h>
#include <asm/irq_regs.h>

#include "kvm-module/platform/compat.h"
#include "kvm-module/probes/hit.h"
#include "kvm-module/probes/probes.h"

struct profile_timer {
	struct hrtimer timer;
	const struct tapvm_attachment *attachment;
	int cpu;
};

struct profile_probe {
	struct tapvm_attachment attachment;
	struct profile_timer __percpu *timers;
};

static ktime_t profile_period(const struct tvm_site *site)
{
	return site->amount ? max_t(s64, site->amount, TAPVM_SHORTEST_PERIOD_NS) : TICK_NSEC;
}

static enum hrtimer_restart sample(struct hrtimer *timer)
{
	const struct profile_timer *own = container_of(timer, struct profile_timer, timer);
	const struct tapvm_attachment *attachment = own->attachment;
	struct pt_regs *regs = get_irq_regs();

	/* The timer of a CPU that goes offline is moved to another, which has its own. */
	if (own->cpu != smp_processor_id() ||
	    tvm_machine_state(attachment->machine) != TVM_STATE_RUNNING)
		return HRTIMER_NORESTART;
	if (regs)
		tapvm_hit(attachment->handler, regs, NULL, NULL);
	else
		tvm_machine_skip(attachment->machine, attachment->index, TVM_SKIP_TIMER, 1);
	/* Periods that went by with interrupts off are not samples lost, but a blind spot. */
	hrtimer_forward_now(timer, profile_period(attachment->site));
	return HRTIMER_RESTART;
}

static void start_sampling(void *argument)
{
	struct profile_probe *probe = argument;

	hrtimer_start(&this_cpu_ptr(probe->timers)->timer, profile_period(probe->attachment.site),
		      HRTIMER_MODE_REL_PINNED_HARD);
}

static int attach_profile(struct tapvm_attachment *attachment)
{
	struct profile_probe *probe = container_of(attachment, struct profile_probe, attachment);
	int cpu;

	probe->timers = alloc_percpu(struct profile_timer);
	if (!probe->timers)
		return -ENOMEM;
	for_each_possible_cpu(cpu) {
		struct profile_timer *own = per_cpu_ptr(probe->timers, cpu);

		tapvm_hrtimer_setup(&own->timer, sample);
		own->attachment = attachment;
		own->cpu = cpu;
	}
	on_each_cpu(start_sampling, probe, true);
	return 0;
}

static void detach_profiles(struct tapvm_attachment **attachments, u32 count)
{
	int cpu;

	while (count--) {
		struct profile_probe *probe = container_of(attachments[count], typeof(*probe), attachment);

		for_each_possible_cpu(cpu)
			hrtimer_cancel(&per_cpu_ptr(probe->timers, cpu)->timer);
		free_percpu(probe->timers);
	}
}

const struct tapvm_probe_kind tapvm_profile_kind = {
	.size = sizeof(struct profile_probe),
	.attach = attach_profile,
	.detach = detach_profiles,
};

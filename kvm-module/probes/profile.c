// SPDX-License-Identifier: GPL-2.0-or-later
/* The profiling timer, which samples every CPU. It needs no perf. */
#include <linux/hrtimer.h>
#include <linux/percpu.h>
#include <asm/irq_regs.h>

#include "kvm-module/hits/hit.h"
#include "kvm-module/platform/compat.h"
#include "kvm-module/probes/cpus.h"

struct profile_timer {
	struct hrtimer timer;
	const struct tapvm_attachment *attachment;
	int cpu;
};

struct profile_probe {
	struct tapvm_cpu_watch watch;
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

static void start_here(void *argument)
{
	struct profile_timer *own = argument;

	hrtimer_start(&own->timer, profile_period(own->attachment->site),
		      HRTIMER_MODE_REL_PINNED_HARD);
}

static int start_sampling(struct tapvm_cpu_watch *watch, int cpu)
{
	struct profile_probe *probe = container_of(watch, struct profile_probe, watch);
	struct profile_timer *own = per_cpu_ptr(probe->timers, cpu);

	hrtimer_cancel(&own->timer);
	return smp_call_function_single(cpu, start_here, own, true);
}

static void release_timers(struct profile_probe *probe)
{
	int cpu;

	for_each_possible_cpu(cpu)
		hrtimer_cancel(&per_cpu_ptr(probe->timers, cpu)->timer);
	free_percpu(probe->timers);
}

static int attach_profile(struct tapvm_attachment *attachment)
{
	struct profile_probe *probe = container_of(attachment, typeof(*probe), watch.attachment);
	int cpu, error;

	probe->timers = alloc_percpu(struct profile_timer);
	if (!probe->timers)
		return -ENOMEM;
	for_each_possible_cpu(cpu) {
		struct profile_timer *own = per_cpu_ptr(probe->timers, cpu);

		tapvm_hrtimer_setup(&own->timer, sample);
		own->attachment = attachment;
		own->cpu = cpu;
	}
	error = tapvm_watch_cpus(&probe->watch, start_sampling);
	if (error)
		release_timers(probe);
	return error;
}

static void detach_profiles(struct tapvm_attachment **attachments, u32 count)
{
	while (count--) {
		struct profile_probe *probe = container_of(attachments[count], typeof(*probe),
							   watch.attachment);

		tapvm_unwatch_cpus(&probe->watch);
		release_timers(probe);
	}
}

const struct tapvm_probe_kind tapvm_profile_kind = {
	.size = sizeof(struct profile_probe),
	.attach = attach_profile,
	.detach = detach_profiles,
};

// SPDX-License-Identifier: GPL-2.0-or-later
/* Interval timers. */
#include <linux/hrtimer.h>

#include "bytecode/isa/arithmetic.h"
#include "kvm-module/hits/hit.h"
#include "kvm-module/platform/compat.h"
#include "kvm-module/probes/probes.h"

struct timer_probe {
	struct tapvm_attachment attachment;
	struct hrtimer timer;
	u64 random;
	/* While it waits for an array to grow: when it was due. Otherwise 0. */
	ktime_t due;
};

static ktime_t next_period(struct timer_probe *probe)
{
	const struct tvm_site *site = probe->attachment.site;
	s64 period = site->amount;

	if (site->spread) {
		s64 drawn;

		probe->random += TVM_GOLDEN_RATIO;
		drawn = tvm_mix(tvm_mix(0, probe->random), 0) >> 1;
		period += tvm_mod(drawn, 2 * site->spread + 1) - site->spread;
	}
	if (site->kind == TVM_PROBE_JIFFIES)
		period = clamp_t(s64, period, 1, S32_MAX) * TICK_NSEC;
	return max_t(s64, period, TAPVM_SHORTEST_PERIOD_NS);
}

/* The periods that pass meanwhile are counted as skipped, once the handler has run. */
static bool put_off(struct timer_probe *probe)
{
	if (READ_ONCE(probe->attachment.probes->timers_wait)) {
		probe->due = probe->due ?: hrtimer_get_expires(&probe->timer);
		hrtimer_forward_now(&probe->timer, NSEC_PER_MSEC);
		return true;
	}
	if (probe->due)
		hrtimer_set_expires(&probe->timer, probe->due);
	probe->due = 0;
	return false;
}

static enum hrtimer_restart expire(struct hrtimer *timer)
{
	struct timer_probe *probe = container_of(timer, struct timer_probe, timer);
	struct tvm_machine *machine = probe->attachment.machine;
	u32 site = probe->attachment.index;
	u64 periods;

	if (put_off(probe))
		return HRTIMER_RESTART;
	tapvm_hit(probe->attachment.handler, NULL, NULL, NULL);
	if (tvm_machine_state(machine) != TVM_STATE_RUNNING)
		return HRTIMER_NORESTART;
	periods = hrtimer_forward_now(timer, next_period(probe));
	if (periods > 1)
		tvm_machine_skip(machine, site, TVM_SKIP_TIMER, periods - 1);
	return HRTIMER_RESTART;
}

static int attach_timer(struct tapvm_attachment *attachment)
{
	struct timer_probe *probe = container_of(attachment, struct timer_probe, attachment);

	probe->random = tvm_port_seed();
	tapvm_hrtimer_setup(&probe->timer, expire);
	hrtimer_start(&probe->timer, next_period(probe), HRTIMER_MODE_REL_HARD);
	return 0;
}

static void detach_timers(struct tapvm_attachment **attachments, u32 count)
{
	while (count--)
		hrtimer_cancel(&container_of(attachments[count], struct timer_probe, attachment)->timer);
}

const struct tapvm_probe_kind tapvm_timer_kind = {
	.size = sizeof(struct timer_probe),
	.attach = attach_timer,
	.detach = detach_timers,
};

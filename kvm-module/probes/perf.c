// SPDX-License-Identifier: GPL-2.0-or-later
/* Probes that are perf events on each CPU: samples of counters, and watchpoints. */
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <linux/security.h>

#include "kvm-module/hits/hit.h"
#include "kvm-module/probes/counters.h"
#include "kvm-module/probes/cpus.h"
#include "kvm-module/probes/selection.h"

struct perf_probe {
	struct tapvm_cpu_watch watch;
	struct tapvm_selector selector;
	struct perf_event_attr attributes;
	struct perf_event **events;
};

/* Without tracepoints the module does not follow processes. */
static bool is_selected(const struct perf_probe *probe)
{
	return IS_ENABLED(CONFIG_TRACEPOINTS) && tapvm_selects(&probe->selector, current);
}

static void on_overflow(struct perf_event *event, struct perf_sample_data *data,
			struct pt_regs *regs)
{
	const struct perf_probe *probe = event->overflow_handler_context;

	/* A handler that reads what is watched has not missed a hit. */
	if (probe->attributes.type == PERF_TYPE_BREAKPOINT && raw_cpu_read(tapvm_guard) < 0)
		return;
	if (regs && (!probe->selector.attachment || (current->mm && is_selected(probe))))
		tapvm_hit(probe->watch.attachment.handler, regs, NULL, NULL);
}

static void release_events(struct perf_probe *probe)
{
	u32 cpu;

	for (cpu = 0; cpu < nr_cpu_ids; cpu++)
		if (probe->events[cpu])
			perf_event_release_kernel(probe->events[cpu]);
	tvm_port_free(probe->events);
}

/* An event does not come back with its CPU. */
static int create_event(struct tapvm_cpu_watch *watch, int cpu)
{
	struct perf_probe *probe = container_of(watch, struct perf_probe, watch);
	struct perf_event *event = probe->events[cpu];

	if (event)
		perf_event_release_kernel(event);
	event = perf_event_create_kernel_counter(&probe->attributes, cpu, NULL, on_overflow, probe);
	probe->events[cpu] = IS_ERR(event) ? NULL : event;
	return PTR_ERR_OR_ZERO(event);
}

static int create_events(struct tapvm_attachment *attachment,
			 const struct perf_event_attr *attributes)
{
	struct perf_probe *probe = container_of(attachment, typeof(*probe), watch.attachment);
	int error;

	if (security_locked_down(LOCKDOWN_PERF))
		return -EPERM;
	probe->attributes = *attributes;
	if (!attributes->sample_period)
		return tapvm_add_counter(attachment, &probe->attributes);
	if (attachment->site->flags & TVM_SITE_SELECTS) {
		error = IS_ENABLED(CONFIG_TRACEPOINTS) ? tapvm_select(attachment, &probe->selector) :
							 -EOPNOTSUPP;
		if (error)
			return error;
	}
	probe->events = tvm_port_alloc(nr_cpu_ids * sizeof(*probe->events));
	if (!probe->events)
		return -ENOMEM;
	error = tapvm_watch_cpus(&probe->watch, create_event);
	if (error) {
		release_events(probe);
		synchronize_rcu();
	}
	return error;
}

static void detach_events(struct tapvm_attachment **attachments, u32 count)
{
	while (count--) {
		struct perf_probe *probe = container_of(attachments[count], typeof(*probe),
							watch.attachment);

		if (!probe->attributes.sample_period)
			continue;
		tapvm_unwatch_cpus(&probe->watch);
		release_events(probe);
	}
	/* Software events are delivered under RCU. */
	synchronize_rcu();
}

static int attach_counter(struct tapvm_attachment *attachment)
{
	const struct tvm_site *site = attachment->site;
	struct perf_event_attr attributes = {
		.type = site->offset,
		.size = sizeof(attributes),
		.config = site->spread,
		.sample_period = site->amount,
	};
	bool is_clock = site->offset == PERF_TYPE_SOFTWARE &&
			(site->spread == PERF_COUNT_SW_CPU_CLOCK ||
			 site->spread == PERF_COUNT_SW_TASK_CLOCK);

	/* Other types take pointers, or are ways of probing that have their own checks. */
	if (site->offset != PERF_TYPE_HARDWARE && site->offset != PERF_TYPE_SOFTWARE &&
	    site->offset != PERF_TYPE_HW_CACHE && site->offset != PERF_TYPE_RAW)
		return -EOPNOTSUPP;
	if (site->amount < 0) {
		attributes.freq = 1;
		attributes.sample_freq = min_t(s64, -site->amount,
					       NSEC_PER_SEC / TAPVM_SHORTEST_PERIOD_NS);
	} else if (is_clock && site->amount) {
		attributes.sample_period = max_t(s64, site->amount, TAPVM_SHORTEST_PERIOD_NS);
	}
	return create_events(attachment, &attributes);
}

const struct tapvm_probe_kind tapvm_perf_kind = {
	.size = sizeof(struct perf_probe),
	.attach = attach_counter,
	.detach = detach_events,
};

static int attach_watchpoint(struct tapvm_attachment *attachment)
{
	const struct tvm_site *site = attachment->site;
	struct perf_event_attr attributes = {
		.type = PERF_TYPE_BREAKPOINT,
		.size = sizeof(attributes),
		.pinned = 1,
		.sample_period = 1,
		.bp_type = site->flags & TVM_SITE_READS ? HW_BREAKPOINT_RW : HW_BREAKPOINT_W,
		.bp_addr = site->amount ? attachment->machine->addresses[site->amount - 1] : site->offset,
		.bp_len = site->spread,
	};

	return attributes.bp_addr ? create_events(attachment, &attributes) : -ENOENT;
}

const struct tapvm_probe_kind tapvm_watchpoint_kind = {
	.size = sizeof(struct perf_probe),
	.attach = attach_watchpoint,
	.detach = detach_events,
};

// SPDX-License-Identifier: GPL-2.0-or-later
/* Sums up the counters. They are read without locks, so they are exact only once hits have ended. */
#include "bytecode/interpreter/code.h"
#include "bytecode/user/space.h"

static void add_skips(const struct tvm_site_state *site, u64 *skipped)
{
	u32 cause;

	for (cause = 0; cause < TVM_SKIP_CAUSES; cause++)
		skipped[cause] += tvm_tally_read(&site->skipped[cause]);
}

void tvm_machine_status(const struct tvm_machine *machine, struct tvm_status *status)
{
	u32 i;

	memset(status, 0, sizeof(*status));
	status->state = READ_ONCE(machine->state);
	status->stop_cause = READ_ONCE(machine->stop_cause);
	status->errors = READ_ONCE(machine->errors);
	status->errors_unreported = READ_ONCE(machine->errors_unreported);
	for (i = 0; i < machine->host.cpus; i++) {
		const struct tvm_context *context = machine->contexts[i];

		status->hits += context->hits + context->interval - context->countdown;
		status->records_dropped += context->records_dropped;
		status->strings_cut += context->strings_cut;
		status->values_unread += context->values_unread;
	}
	if (machine->user_space) {
		status->stacks_cut = tvm_tally_read(&machine->user_space->stacks_cut);
		status->files_unknown = tvm_tally_read(&machine->user_space->files_unknown);
	}
	for (i = 0; i < machine->image.site_count; i++)
		add_skips(&machine->sites[i], status->skipped);
}

void tvm_machine_site_report(const struct tvm_machine *machine, u32 site,
			     struct tvm_site_report *report)
{
	const struct tvm_site *declared = &machine->image.sites[site];
	u32 cpu;

	memset(report, 0, sizeof(*report));
	report->engine = READ_ONCE(machine->routines[declared->handler].engine);
	if (declared->entry_handler)
		report->entry_engine =
			READ_ONCE(machine->routines[declared->entry_handler - 1].engine);
	report->estimated_hits = tvm_tally_read(&machine->sites[site].estimated_hits);
	add_skips(&machine->sites[site], report->skipped);
	for (cpu = 0; cpu < machine->host.cpus && machine->contexts[cpu]->timings; cpu++) {
		const struct tvm_timing *timing = &machine->contexts[cpu]->timings[site];

		if (timing->hits && (!report->hits || timing->min_ns < report->min_ns))
			report->min_ns = timing->min_ns;
		report->max_ns = max_t(u64, report->max_ns, timing->max_ns);
		report->hits += timing->hits;
		report->estimated_hits += timing->hits;
		report->total_ns += timing->total_ns;
	}
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* What a hit does around its handler. */
#include "bytecode/runtime/ring.h"
#include "bytecode/session/errors.h"
#include "bytecode/session/hit.h"

static void skip_for_lock(struct tvm_context *context)
{
	struct tvm_machine *machine = context->machine;

	tvm_machine_skip(machine, context->probe->site, TVM_SKIP_LOCK, 1);
	if (tvm_fetch_add(&machine->lock_skips, 1) >= machine->parameters.skipped)
		tvm_machine_stop(machine, TVM_STOP_SKIPPED);
}

static noinline void finish_rare(struct tvm_context *context, enum tvm_outcome outcome)
{
	struct tvm_machine *machine = context->machine;

	if (context->pending & TVM_WANTS_WAKE) {
		WRITE_ONCE(machine->announced, 1);
		machine->host.wake(machine->host.owner, tvm_ring_is_filling(&context->ring));
	}
	if (context->pending & TVM_REFILLED)
		tvm_time_next_hit(context);
	if (outcome == TVM_SKIPPED)
		skip_for_lock(context);
	else if (outcome == TVM_FAILED || outcome == TVM_EXHAUSTED)
		tvm_report_error(context);
}

enum tvm_outcome tvm_finish(struct tvm_context *context, enum tvm_outcome outcome)
{
	if (unlikely(outcome == TVM_SKIPPED))
		tvm_ring_restart(&context->ring);
	else if (context->pending & TVM_PRINTED)
		tvm_ring_publish(context);
	tvm_unlock(context);
	if (unlikely(outcome || context->pending & (TVM_WANTS_WAKE | TVM_REFILLED)))
		finish_rare(context, outcome);
	context->pending = 0;
	return outcome;
}

void tvm_machine_fire_on(struct tvm_machine *machine, u32 site, u32 cpu)
{
	tvm_hit(machine, &machine->sites[site].handler, cpu, NULL, NULL, NULL);
}

void tvm_machine_input(struct tvm_machine *machine, u32 site, const char *text, u32 size)
{
	/* With no room, a handler cannot write to it. */
	struct tvm_request request = { .text = (char *)text, .size = size };

	tvm_hit(machine, &machine->sites[site].handler, 0, NULL, NULL, &request);
}

void tvm_machine_skip(struct tvm_machine *machine, u32 site, enum tvm_skip_cause cause, u32 count)
{
	tvm_tally_add(&machine->sites[site].skipped[cause], count);
}

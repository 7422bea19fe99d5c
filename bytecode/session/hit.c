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

void tvm_finish(struct tvm_context *context, enum tvm_outcome outcome)
{
	if (unlikely(outcome == TVM_SKIPPED))
		tvm_ring_restart(&context->ring);
	else if (context->pending & TVM_PRINTED)
		tvm_ring_publish(context);
	tvm_unlock(context);
	if (unlikely(outcome || context->pending & (TVM_WANTS_WAKE | TVM_REFILLED)))
		finish_rare(context, outcome);
	context->pending = 0;
}

void tvm_machine_fire_on(struct tvm_machine *machine, u32 site, u32 cpu)
{
	tvm_hit(&machine->sites[site].handler, cpu, NULL, NULL, NULL);
}

void tvm_machine_input(struct tvm_machine *machine, u32 site, const char *text, u32 size)
{
	/* With no room, a handler cannot write to it. */
	struct tvm_request request = { .text = (char *)text, .size = size };

	tvm_hit(&machine->sites[site].handler, 0, NULL, NULL, &request);
}

void tvm_machine_skip(struct tvm_machine *machine, u32 site, enum tvm_skip_cause cause, u32 count)
{
	tvm_tally_add(&machine->sites[site].skipped[cause], count);
}

/* Enough for both of the site's handlers. */
static void count_slots(const struct tvm_machine *machine, u32 index, u32 *ints, u32 *strings)
{
	const struct tvm_site *site = &machine->image.sites[index];
	const struct tvm_function *handler = &machine->image.functions[site->handler];
	const struct tvm_function *entry_handler = handler;

	if (site->entry_handler)
		entry_handler = &machine->image.functions[site->entry_handler - 1];
	*ints = max_t(u32, handler->entry_ints, entry_handler->entry_ints);
	*strings = max_t(u32, handler->entry_strings, entry_handler->entry_strings);
}

u32 tvm_entry_slots_size(const struct tvm_machine *machine, u32 site)
{
	u32 ints, strings;

	count_slots(machine, site, &ints, &strings);
	if (!strings)
		return ints * sizeof(s64);
	return machine->entry_strings_offset + strings * machine->text_stride;
}

void tvm_clear_entry_slots(const struct tvm_machine *machine, u32 site, char *entry)
{
	char *text = entry + machine->entry_strings_offset;
	u32 ints, strings;

	count_slots(machine, site, &ints, &strings);
	while (ints--)
		((s64 *)entry)[ints] = 0;
	for (; strings--; text += machine->text_stride)
		tvm_text_seal((struct tvm_text *)text, 0);
}

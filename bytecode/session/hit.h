/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The path of a hit, inline so that a host's callback pays for no extra call. */
#ifndef TVM_HIT_H
#define TVM_HIT_H

#include "bytecode/interpreter/code.h"
#include "bytecode/runtime/locks.h"

/* Publishes output, releases locks and reports errors. Hands back the outcome. */
enum tvm_outcome tvm_finish(struct tvm_context *context, enum tvm_outcome outcome);

/* As tvm_run(), with the clock read before and after. */
enum tvm_outcome tvm_run_timed(struct tvm_context *context);

/* Times the next hit, rather than waiting for its turn. */
void tvm_time_next_hit(struct tvm_context *context);

static __always_inline enum tvm_outcome tvm_run(struct tvm_context *context,
						const struct tvm_probe *probe)
{
	u32 left;

	context->budget = probe->first_slice;
	left = READ_ONCE(probe->run)(context, probe->code);
	left |= context->pending;
	if (likely(!left))
		return TVM_OK;
	if (likely(left == TVM_HOLDS_WORD)) {
		tvm_unlock_word(context->held);
		context->pending = 0;
		return TVM_OK;
	}
	return tvm_finish(context, left & TVM_OUTCOME_BITS);
}

/*
 * Runs one of the machine's handlers, and returns whether it ran to its end. Until it returns, the
 * caller must keep every other hit off this CPU.
 */
static __always_inline bool tvm_hit(struct tvm_machine *machine, const struct tvm_probe *probe,
				    size_t cpu, void *registers, char *entry, void *event)
{
	struct tvm_context *context = machine->contexts[cpu];

	/* Keeping other hits off is a barrier, so this is read afresh. */
	if (unlikely(machine->state != TVM_STATE_RUNNING))
		return false;
	context->probe = probe;
	context->registers = registers;
	if (!__builtin_constant_p(!entry) || entry)
		context->entry = entry;
	if (!__builtin_constant_p(!event) || event)
		context->event = event;
	if (unlikely(!--context->countdown))
		return !tvm_run_timed(context);
	return !tvm_run(context, probe);
}

/* The host keeps a site's entry slots, 8-aligned. */
static inline u32 tvm_entry_slots_size(const struct tvm_machine *machine, u32 site)
{
	const struct tvm_site_state *state = &machine->sites[site];

	if (!state->entry_strings)
		return state->entry_ints * sizeof(s64);
	return machine->entry_strings_offset + state->entry_strings * machine->text_stride;
}

static inline void tvm_clear_entry_slots(const struct tvm_machine *machine, u32 site, char *entry)
{
	u32 words = machine->sites[site].entry_ints * (sizeof(s64) / sizeof(long));
	u32 strings = machine->sites[site].entry_strings;

	/* There are too few to be worth the call that the compiler would make of this. */
	while (words--)
		WRITE_ONCE(((unsigned long *)entry)[words], 0);
	for (entry += machine->entry_strings_offset; strings--; entry += machine->text_stride)
		tvm_text_seal((struct tvm_text *)entry, 0);
}

#endif

// SPDX-License-Identifier: GPL-2.0-or-later
/* Intrinsics about the current task's user stack. */
#include "bytecode/intrinsics/intrinsics.h"
#include "bytecode/runtime/packed_stack.h"
#include "bytecode/user/space.h"

#define STEPS_TO_POSTPONE 4096

static struct tvm_user_walk *walk_of(const struct tvm_context *context)
{
	return context->machine->user_space->walks[context->cpu];
}

static enum tvm_outcome load_registers(struct tvm_context *context)
{
	return tvm_port_user_registers(walk_of(context)->thread, &walk_of(context)->registers) ?
		       TVM_OK : tvm_needs_kernel(context, "a user stack");
}

static enum tvm_outcome unwind(struct tvm_context *context)
{
	struct tvm_user_space *space = context->machine->user_space;
	struct tvm_user_walk *walk = walk_of(context);
	u32 level;

	tvm_user_unwind(space, walk, context->machine->parameters.backtrace_depth,
			context->pending & TVM_RUNS_ALONE);
	for (level = 0; space->sightings && level < walk->count; level++)
		tvm_user_remember(space, &walk->frames[level]);
	context->pending |= TVM_WALKED_USER_STACK;
	return tvm_spend(context, 2 * (walk->count + 1) * tvm_user_lookup_steps(space));
}

/* Samples of the loader as it makes tables would ask for its own, and crowd out other stacks. */
static bool samples_supplier(const struct tvm_context *context)
{
	const struct tvm_machine *machine = context->machine;

	return machine->user_space->met && !(context->pending & TVM_RUNS_ALONE) &&
	       !(machine->parameters.flags & TVM_RUN_TRACE_LOADER) &&
	       tvm_port_pid() == READ_ONCE(machine->loader_pid);
}

/* Once in a hit. */
static enum tvm_outcome walk_user_stack(struct tvm_context *context)
{
	if (context->pending & TVM_WALKED_USER_STACK)
		return TVM_OK;
	if (!samples_supplier(context))
		return load_registers(context) ?: unwind(context);
	walk_of(context)->registers.pc = 0;
	return unwind(context);
}

/* For a script that takes the stack as it stands. */
static enum tvm_outcome take_user_stack(struct tvm_context *context)
{
	enum tvm_outcome outcome = walk_user_stack(context);
	struct tvm_user_walk *walk = walk_of(context);

	if (!outcome && walk->ending == TVM_USER_TOO_SOON && !walk->is_counted) {
		walk->is_counted = true;
		tvm_tally_add(&context->machine->user_space->stacks_cut, 1);
	}
	return outcome;
}

TVM_DEFINE_INTRINSIC(user_address)
{
	struct tvm_user_space *space = context->machine->user_space;
	enum tvm_outcome outcome = tvm_spend(context, tvm_user_lookup_steps(space)) ?:
				   load_registers(context);
	unsigned long address = walk_of(context)->registers.pc;
	struct tvm_user_place place = {};

	if (outcome)
		return outcome;
	if (space->sightings && tvm_user_locate(space, address, &place))
		tvm_user_remember(space, &place.frame);
	return tvm_give(result, address);
}

TVM_DEFINE_INTRINSIC(user_frame)
{
	const struct tvm_user_walk *walk = walk_of(context);
	u64 depth = tvm_int_argument(context, 0);
	enum tvm_outcome outcome = walk_user_stack(context);

	/* Nothing is lost by a cut beyond the frame that is wanted. */
	if (!outcome && depth < walk->count)
		return tvm_give(result, walk->frames[depth].address);
	return outcome ?: take_user_stack(context) ?: tvm_give(result, 0);
}

TVM_DEFINE_INTRINSIC(user_frame_is_guessed)
{
	const struct tvm_user_walk *walk = walk_of(context);
	u64 depth = tvm_int_argument(context, 0);

	return walk_user_stack(context) ?:
	       tvm_give(result, depth < walk->count && walk->frames[depth].guessed);
}

TVM_DEFINE_INTRINSIC(user_ending)
{
	return walk_user_stack(context) ?: tvm_give(result, walk_of(context)->ending);
}

TVM_DEFINE_INTRINSIC(user_walk_from)
{
	struct tvm_user_registers *registers = &walk_of(context)->registers;
	enum tvm_outcome outcome = load_registers(context);

	context->pending &= ~TVM_WALKED_USER_STACK;
	if (outcome || !registers->pc || !tvm_int_argument(context, 0))
		return outcome;
	registers->pc = tvm_int_argument(context, 0);
	registers->values[registers->stack_pointer] = tvm_int_argument(context, 1);
	registers->values[registers->frame_pointer] = tvm_int_argument(context, 2);
	registers->known = 1U << registers->stack_pointer | 1U << registers->frame_pointer;
	registers->helper_return = 0;
	return unwind(context);
}

/* Both stacks are walked now, and then stand for the hit's own. */
TVM_DEFINE_INTRINSIC(select_stacks)
{
	u32 room = context->machine->parameters.backtrace_depth + 1;
	enum tvm_outcome outcome = TVM_OK;
	struct tvm_thread *thread;

	if (!(context->pending & TVM_RUNS_ALONE))
		return tvm_fail(context, "only a begin, end or error probe can walk another thread's stacks");
	context->pending &= ~(TVM_WALKED_STACK | TVM_WALKED_USER_STACK);
	thread = tvm_port_hold_thread(tvm_int_argument(context, 0), context->frames, room,
				      &context->frame_count);
	if (!thread)
		return tvm_give(result, 0);
	context->pending |= TVM_WALKED_STACK;
	if (context->machine->user_space) {
		walk_of(context)->thread = thread;
		outcome = walk_user_stack(context);
		walk_of(context)->thread = NULL;
	}
	tvm_port_release_thread(thread);
	return outcome ?: tvm_spend(context, room * TVM_STEPS_PER_FRAME) ?: tvm_give(result, 1);
}

TVM_DEFINE_INTRINSIC(packed_user_backtrace)
{
	const struct tvm_user_walk *walk = walk_of(context);
	enum tvm_outcome outcome = take_user_stack(context);
	u32 level;

	if (outcome)
		return outcome;
	for (level = 0; level < walk->count; level++)
		walk->addresses[level] = walk->frames[level].address;
	if (!tvm_pack_stack(result, walk->addresses, walk->count, context->string_limit,
			    walk->ending == TVM_USER_WHOLE))
		context->strings_cut++;
	return tvm_spend(context, walk->count);
}

TVM_DEFINE_INTRINSIC(user_backtrace)
{
	return tvm_intrinsic_packed_user_backtrace(context, context->scratch) ?:
	       tvm_give_stack_text(context, result, context->scratch);
}

TVM_DEFINE_INTRINSIC(placed_user_backtrace)
{
	struct tvm_met_files *met = context->machine->user_space->met;
	enum tvm_outcome outcome = walk_user_stack(context);
	struct tvm_user_walk *walk = walk_of(context);
	s64 wishes = tvm_int_argument(context, 0);
	struct tvm_text *placed = result;
	struct tvm_placed_writer writer;
	bool fits;

	if (outcome)
		return outcome;
	/* A handler that runs alone has waited already, and its stacks may be another thread's. */
	if (walk->ending == TVM_USER_TOO_SOON && wishes & TVM_PLACE_LATER &&
	    !(context->pending & TVM_RUNS_ALONE)) {
		walk->postponed = walk->postponed ?: met->postpone(met, &walk->registers);
		if (walk->postponed) {
			tvm_text_seal(placed, tvm_write_postponed(placed->bytes, walk->postponed));
			return tvm_spend(context, STEPS_TO_POSTPONE);
		}
	}
	writer = tvm_start_placed(placed->bytes, context->string_limit, wishes & TVM_PLACE_ADDRESSES);
	tvm_text_seal(placed, tvm_place_walk(walk, &writer, &fits));
	context->strings_cut += !fits;
	return take_user_stack(context) ?: tvm_spend(context, walk->count * TVM_STEPS_PER_FRAME);
}

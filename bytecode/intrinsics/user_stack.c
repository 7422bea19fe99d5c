// SPDX-License-Identifier: GPL-2.0-or-later
/* Intrinsics about the current task's user stack. */
#include "bytecode/intrinsics/intrinsics.h"
#include "bytecode/runtime/packed_stack.h"
#include "bytecode/user/space.h"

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
	enum tvm_outcome outcome = tvm_user_unwind(context, walk_of(context),
						   context->machine->parameters.backtrace_depth);

	if (!outcome)
		context->pending |= TVM_WALKED_USER_STACK;
	return outcome;
}

/* Once in a hit. */
static enum tvm_outcome walk_user_stack(struct tvm_context *context)
{
	if (context->pending & TVM_WALKED_USER_STACK)
		return TVM_OK;
	return load_registers(context) ?: unwind(context);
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
		tvm_user_remember(space, address, &place);
	return tvm_give(result, address);
}

TVM_DEFINE_INTRINSIC(user_frame)
{
	const struct tvm_user_walk *walk = walk_of(context);
	u64 depth = tvm_int_argument(context, 0);

	return walk_user_stack(context) ?:
	       tvm_give(result, depth < walk->count ? walk->frames[depth] : 0);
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
	enum tvm_outcome outcome = walk_user_stack(context);

	if (!outcome && !tvm_pack_stack(result, walk->frames, walk->count, context->string_limit,
					walk->ending == TVM_USER_WHOLE))
		context->strings_cut++;
	return outcome;
}

TVM_DEFINE_INTRINSIC(user_backtrace)
{
	return tvm_intrinsic_packed_user_backtrace(context, context->scratch) ?:
	       tvm_give_stack_text(context, result, context->scratch);
}

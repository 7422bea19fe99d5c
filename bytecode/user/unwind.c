// SPDX-License-Identifier: GPL-2.0-or-later
/* Walks a user stack by the program's unwind rules. */
#include "bytecode/user/space.h"

/* False if the register is lost, or its place cannot be read. */
static bool fetch(const struct tvm_user_walk *walk, struct tvm_user_frame *frame, u32 slot)
{
	unsigned long value = 0;

	if (frame->how[slot] == TVM_UNWIND_AT) {
		bool read = tvm_port_read_thread(walk->thread, &value, frame->values[slot],
						 walk->registers.word_size);

		frame->values[slot] = value;
		frame->how[slot] = read ? TVM_UNWIND_IS : TVM_UNWIND_LOST;
	}
	return frame->how[slot] == TVM_UNWIND_IS;
}

static void take_step(struct tvm_user_walk *walk, u32 step, s32 offset)
{
	u32 target = step & 0xff, base = step >> 8 & 0xff, word_size = walk->registers.word_size;
	struct tvm_user_frame *from = base == TVM_UNWIND_FRAME ? &walk->caller : &walk->callee;
	unsigned long value;
	u8 how = step >> 16;

	if (target >= TVM_UNWIND_SLOTS || base >= TVM_UNWIND_SLOTS)
		return;
	if (how != TVM_UNWIND_LOST && !fetch(walk, from, base))
		how = TVM_UNWIND_LOST;
	value = from->values[base] + offset;
	walk->caller.values[target] = word_size == 4 ? (u32)value : value;
	walk->caller.how[target] = how;
}

/* Makes the caller's frame the one at hand. Returns the rule's first word; 0 if there is none. */
static u32 follow_rule(struct tvm_user_walk *walk, struct tvm_bytes table, u32 offset)
{
	struct tvm_bytes row = tvm_user_entry(table, TVM_USER_ROWS, TVM_USER_ROW_WORDS, offset);
	struct tvm_bytes rules = tvm_user_part(table, TVM_USER_RULES);
	u32 at = tvm_user_word(row, 1), head = tvm_user_word(rules, at), steps;

	if (tvm_user_field(table, TVM_USER_WORD_SIZE) != walk->registers.word_size)
		return 0;
	walk->callee = walk->caller;
	walk->caller.how[TVM_UNWIND_PC] = TVM_UNWIND_LOST;
	for (steps = head & TVM_UNWIND_STEPS; steps--; at += 2)
		take_step(walk, tvm_user_word(rules, at + 1), tvm_user_word(rules, at + 2));
	return head;
}

/* Moves `pc` from a frame to its caller. It becomes 0 at the end, for the reason returned. */
static enum tvm_user_ending leave_frame(struct tvm_user_walk *walk,
					const struct tvm_user_place *place, unsigned long *pc,
					bool *in_call)
{
	const struct tvm_user_registers *registers = &walk->registers;
	struct tvm_user_frame *caller = &walk->caller;
	u32 head = 0;

	*pc = 0;
	if (walk->count == 1 && registers->helper_return) {
		caller->values[TVM_UNWIND_PC] = registers->helper_return;
		caller->how[TVM_UNWIND_PC] = TVM_UNWIND_IS;
	} else {
		if (!place->file)
			return TVM_USER_NO_FILE;
		/* A call can be the last instruction of its function. */
		head = follow_rule(walk, place->file->table, place->offset - *in_call);
		if (!head || (head & TVM_UNWIND_IN_CALLS && !*in_call))
			return TVM_USER_NO_RULE;
		if (head & TVM_UNWIND_OUTERMOST)
			return TVM_USER_WHOLE;
	}
	if (!fetch(walk, caller, TVM_UNWIND_PC) || !fetch(walk, caller, registers->stack_pointer))
		return TVM_USER_UNREADABLE;
	*pc = tvm_port_user_return(caller->values[TVM_UNWIND_PC],
				   caller->values[registers->stack_pointer], registers->word_size);
	*in_call = !(head & TVM_UNWIND_SIGNAL);
	return TVM_USER_ASTRAY;
}

enum tvm_outcome tvm_user_unwind(struct tvm_context *context, struct tvm_user_walk *walk, u32 room)
{
	struct tvm_user_space *space = context->machine->user_space;
	unsigned long pc = walk->registers.pc;
	struct tvm_user_place place = { .thread = walk->thread };
	bool in_call = false;
	u32 i;

	for (i = 0; i < TVM_UNWIND_REGISTERS; i++) {
		walk->caller.values[i] = walk->registers.values[i];
		walk->caller.how[i] = walk->registers.known >> i & 1 ? TVM_UNWIND_IS : TVM_UNWIND_LOST;
	}
	walk->count = 0;
	walk->ending = TVM_USER_WHOLE;
	while (pc) {
		enum tvm_outcome outcome = tvm_spend(context, 2 * tvm_user_lookup_steps(space));

		if (outcome)
			return outcome;
		tvm_user_locate(space, pc, &place);
		if (walk->count && !place.mapping.executable)
			break;
		if (walk->count == room) {
			walk->ending = TVM_USER_TOO_DEEP;
			break;
		}
		walk->frames[walk->count++] = pc;
		tvm_user_remember(space, pc, &place);
		walk->ending = leave_frame(walk, &place, &pc, &in_call);
	}
	return TVM_OK;
}

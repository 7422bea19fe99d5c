// SPDX-License-Identifier: GPL-2.0-or-later
/* Walks a user stack by its files' unwind rules, and by frame pointers where they have none. */
#include "bytecode/user/space.h"

#define LARGEST_GUESSED_FRAME (1UL << 20)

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
	walk->caller.how[TVM_UNWIND_PC] = TVM_UNWIND_LOST;
	for (steps = head & TVM_UNWIND_STEPS; steps--; at += 2)
		take_step(walk, tvm_user_word(rules, at + 1), tvm_user_word(rules, at + 2));
	return head;
}

static void set_register(struct tvm_user_frame *frame, u32 slot, unsigned long value)
{
	frame->values[slot] = value;
	frame->how[slot] = TVM_UNWIND_IS;
}

/*
 * Makes the caller's frame from the record that the callee's frame pointer leads to. That is believed
 * only if it lies a little further up the stack, and returns into code.
 */
static bool follow_frame_pointer(struct tvm_user_walk *walk, unsigned long *pc)
{
	const struct tvm_user_registers *registers = &walk->registers;
	unsigned long record, end, outer = 0, returns_to = 0;
	u32 word_size = registers->word_size;
	struct tvm_user_mapping mapping;

	if (!fetch(walk, &walk->callee, registers->frame_pointer))
		return false;
	record = walk->callee.values[registers->frame_pointer] - registers->words_below * word_size;
	end = record + 2 * word_size;
	if (record & (word_size - 1) || record - walk->floor > LARGEST_GUESSED_FRAME ||
	    !tvm_port_read_thread(walk->thread, &outer, record, word_size) ||
	    !tvm_port_read_thread(walk->thread, &returns_to, record + word_size, word_size))
		return false;
	returns_to = tvm_port_user_return(returns_to, end, word_size);
	if (!tvm_port_user_mapping(walk->thread, returns_to, &mapping) || !mapping.executable)
		return false;
	memset(walk->caller.how, TVM_UNWIND_LOST, sizeof(walk->caller.how));
	set_register(&walk->caller, registers->frame_pointer, outer);
	if (registers->record_tops_frame)
		set_register(&walk->caller, registers->stack_pointer, end);
	walk->floor = end;
	walk->frames[walk->count - 1].guessed = true;
	*pc = returns_to;
	return true;
}

/* Moves `pc` from a frame to its caller. It becomes 0 at the end, for the reason returned. */
static enum tvm_user_ending leave_frame(struct tvm_user_walk *walk,
					const struct tvm_user_place *place, unsigned long *pc,
					bool *in_call)
{
	const struct tvm_user_registers *registers = &walk->registers;
	struct tvm_user_frame *caller = &walk->caller;
	bool has_stack_pointer = fetch(walk, caller, registers->stack_pointer), was_in_call = *in_call;
	u32 head = 0;

	*pc = 0;
	*in_call = true;
	if (has_stack_pointer)
		walk->floor = caller->values[registers->stack_pointer];
	walk->callee = *caller;
	if (walk->count == 1 && registers->helper_return) {
		set_register(caller, TVM_UNWIND_PC, registers->helper_return);
	} else {
		if (place->is_too_soon)
			return TVM_USER_TOO_SOON;
		/* A call can be the last instruction of its function. */
		if (place->file.table.size)
			head = follow_rule(walk, place->file.table, place->frame.offset - was_in_call);
		if (!head) {
			follow_frame_pointer(walk, pc);
			return place->file.table.size ? TVM_USER_NO_RULE : TVM_USER_NO_FILE;
		}
		if (head & TVM_UNWIND_IN_CALLS && !was_in_call)
			return TVM_USER_NO_RULE;
		if (head & TVM_UNWIND_OUTERMOST)
			return TVM_USER_WHOLE;
	}
	if (!fetch(walk, caller, TVM_UNWIND_PC) || !fetch(walk, caller, registers->stack_pointer)) {
		/* An earlier guess has lost what the rule needs. */
		if (!has_stack_pointer)
			follow_frame_pointer(walk, pc);
		return TVM_USER_UNREADABLE;
	}
	*pc = tvm_port_user_return(caller->values[TVM_UNWIND_PC],
				   caller->values[registers->stack_pointer], registers->word_size);
	*in_call = !(head & TVM_UNWIND_SIGNAL);
	return TVM_USER_ASTRAY;
}

void tvm_user_unwind(const struct tvm_user_space *space, struct tvm_user_walk *walk, u32 room,
		     bool waits)
{
	struct tvm_user_place place = { .thread = walk->thread, .waits = waits };
	unsigned long pc = walk->registers.pc;
	bool in_call = false;
	u32 i;

	memset(walk->caller.how, TVM_UNWIND_LOST, sizeof(walk->caller.how));
	for (i = 0; i < TVM_UNWIND_REGISTERS; i++)
		if (walk->registers.known >> i & 1)
			set_register(&walk->caller, i, walk->registers.values[i]);
	walk->count = 0;
	walk->postponed = 0;
	walk->is_counted = false;
	walk->ending = TVM_USER_WHOLE;
	while (pc) {
		tvm_user_locate(space, pc, &place);
		if (walk->count && !place.mapping.executable)
			break;
		if (walk->count == room) {
			walk->ending = TVM_USER_TOO_DEEP;
			break;
		}
		walk->frames[walk->count++] = place.frame;
		walk->ending = leave_frame(walk, &place, &pc, &in_call);
	}
}

u32 tvm_place_walk(const struct tvm_user_walk *walk, struct tvm_placed_writer *writer, bool *fits)
{
	u32 level = 0;

	while (level < walk->count && tvm_add_placed(writer, &walk->frames[level]))
		level++;
	*fits = level == walk->count;
	return tvm_finish_placed(writer, *fits ? walk->ending : TVM_USER_TOO_DEEP);
}

/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Steps through a kernel stack as the ORC unwinder does, but without searching its tables for each
 * frame. What the unwinder does at an address is remembered as a rule. Frames that have no simple
 * rule, and code that can be unloaded, are left to it.
 */
#ifndef TAPVM_X86_ORC_H
#define TAPVM_X86_ORC_H

#include <linux/hash.h>
#include <linux/sched/task_stack.h>
#include <asm/unwind.h>

#define TAPVM_RULE_BITS 12

enum tapvm_frame_kind {
	TAPVM_FRAME_UNSTUDIED,
	TAPVM_FRAME_IRREGULAR,
	/* The caller's stack pointer is `size` above this register, just past the return address. */
	TAPVM_FRAME_BY_SP,
	TAPVM_FRAME_BY_BP,
	/* The registers that an entry to the kernel saved are `size` above the stack pointer. */
	TAPVM_FRAME_ENTRY,
};

/* One word, so that any CPU can read or replace it at any time. */
union tapvm_frame_rule {
	struct {
		/* The kernel's code lies in the top 2 GB. */
		s32 address;
		u8 kind;
		/* How many words below the caller's stack pointer its bp is saved, or 0. */
		u8 bp_depth;
		u16 size;
	};
	u64 word;
};

/* For return addresses, and for those of interrupted instructions. */
extern union tapvm_frame_rule tapvm_frame_rules[2][1 << TAPVM_RULE_BITS];

struct tapvm_unwinder {
	struct unwind_state state;
	/* That of the state's address. */
	union tapvm_frame_rule rule;
	/* The walk has ended, and short of the stack's end. */
	bool is_lost;
};

void tapvm_init_unwinder(void);

/* Has the kernel take a step, and learns from it. */
unsigned long tapvm_unwind_slowly(struct tapvm_unwinder *unwinder);

static __always_inline u64 *tapvm_rule_slot(unsigned long address, bool interrupted)
{
	return &tapvm_frame_rules[interrupted][hash_32(address, TAPVM_RULE_BITS)].word;
}

/* False if the rule is another address's. */
static __always_inline bool tapvm_recall_rule(union tapvm_frame_rule *rule, unsigned long address,
					      bool interrupted)
{
	rule->word = READ_ONCE(*tapvm_rule_slot(address, interrupted));
	return rule->address == (long)address;
}

/* Sets the unwinder's rule, and makes its address known. */
void tapvm_meet_frame(struct tapvm_unwinder *unwinder);

/* `regs` may be NULL. On a stack other than the task's, the kernel's first step finds the bounds. */
static __always_inline void tapvm_unwind_from(struct tapvm_unwinder *unwinder, struct pt_regs *regs,
					      unsigned long ip, unsigned long sp, unsigned long bp)
{
	void *stack = task_stack_page(current);

	unwinder->is_lost = false;
	unwinder->state = (struct unwind_state){
		.stack_info = { .type = STACK_TYPE_TASK, .begin = stack, .end = stack + THREAD_SIZE },
		.task = current,
		.signal = true,
		.full_regs = regs,
		.regs = regs,
		.ip = ip,
		.sp = sp,
		.bp = bp,
	};
	if (!tapvm_recall_rule(&unwinder->rule, ip, true))
		tapvm_meet_frame(unwinder);
}

/* Whether the state's stack holds everything from its stack pointer up to `end`. */
static __always_inline bool tapvm_stack_reaches(const struct unwind_state *state, unsigned long end)
{
	return (unsigned long)state->stack_info.begin <= state->sp && state->sp < end &&
	       end <= (unsigned long)state->stack_info.end;
}

/* Moves to the caller, and gives its address; 0 at the end of the stack. */
static __always_inline unsigned long tapvm_unwind(struct tapvm_unwinder *unwinder)
{
	struct unwind_state *state = &unwinder->state;
	const union tapvm_frame_rule *rule = &unwinder->rule;
	union tapvm_frame_rule next;
	unsigned long *top, address;

	if (likely(rule->kind == TAPVM_FRAME_BY_SP)) {
		top = (void *)state->sp + rule->size;
	} else if (rule->kind == TAPVM_FRAME_BY_BP && state->bp >= state->sp) {
		top = (void *)state->bp + rule->size;
	} else {
		struct pt_regs *entry = (void *)state->sp + rule->size;

		if (rule->kind == TAPVM_FRAME_ENTRY &&
		    tapvm_stack_reaches(state, (unsigned long)(entry + 1)) &&
		    READ_ONCE_NOCHECK(*(unsigned long *)&entry->cs) & SEGMENT_RPL_MASK)
			return 0;
		return tapvm_unwind_slowly(unwinder);
	}
	if (unlikely(!tapvm_stack_reaches(state, (unsigned long)top)))
		return tapvm_unwind_slowly(unwinder);
	address = READ_ONCE_NOCHECK(top[-1]);
	/* Only what the kernel has given is known. So it still sees through its return trampolines. */
	if (unlikely(!tapvm_recall_rule(&next, address, false)))
		return tapvm_unwind_slowly(unwinder);
	if (rule->bp_depth)
		state->bp = READ_ONCE_NOCHECK(*(top - rule->bp_depth));
	state->ip = address;
	state->sp = (unsigned long)top;
	state->regs = NULL;
	state->prev_regs = NULL;
	state->signal = false;
	unwinder->rule = next;
	return address;
}

#endif

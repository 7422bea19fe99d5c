// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Learns the rules of frames. The kernel does not export its ORC tables, so its unwinder is given a
 * made-up stack, the chart, in which each word says where it lies. What the unwinder reads from
 * there shows the rule.
 */
#include <linux/module.h>

#include "kvm-module/platform/arch/x86_orc.h"
#include "kvm-module/platform/arch/x86_unwind.h"

#define LARGEST_FRAME	2048
/* The stack pointer is at the chart's start, and bp out of its reach. */
#define CHART_BP	3072
#define CHART_SIZE	4096
/* Added to each word, so that a stack pointer that was read from the chart is not aligned. */
#define TAG		1

union tapvm_frame_rule tapvm_frame_rules[2][1 << TAPVM_RULE_BITS];

static unsigned long chart[CHART_SIZE / sizeof(long)] __ro_after_init;

void tapvm_init_unwinder(void)
{
	u32 i;

	for (i = 0; i < ARRAY_SIZE(chart); i++)
		chart[i] = (unsigned long)&chart[i] + TAG;
}

/* Whether the code stays as long as the rules do. */
static bool is_lasting(unsigned long address)
{
	return (address >= __START_KERNEL_map && address < MODULES_VADDR) ||
	       within_module_core(address, THIS_MODULE);
}

static void remember(union tapvm_frame_rule rule, bool interrupted)
{
	WRITE_ONCE(*tapvm_rule_slot(rule.address, interrupted), rule.word);
}

void tapvm_meet_frame(struct tapvm_unwinder *unwinder)
{
	const struct unwind_state *state = &unwinder->state;

	if (tapvm_recall_rule(&unwinder->rule, state->ip, state->signal))
		return;
	unwinder->rule = (union tapvm_frame_rule){ .address = state->ip };
	if (is_lasting(state->ip))
		remember(unwinder->rule, state->signal);
	else
		unwinder->rule.kind = TAPVM_FRAME_IRREGULAR;
}

static bool step_on_chart(struct unwind_state *state)
{
	state->stack_info.begin = chart;
	state->stack_info.end = chart + ARRAY_SIZE(chart);
	state->stack_mask = 0;
	state->sp = (unsigned long)chart;
	state->bp = (unsigned long)chart + CHART_BP;
	/* This keeps the unwinder from logging a step that fails. */
	state->error = true;
	return unwind_next_frame(state);
}

/* Where a step led: to the registers that it found, or else to the caller's stack pointer. */
static unsigned long landing(const struct unwind_state *state)
{
	return state->regs ? (unsigned long)state->regs : state->sp;
}

/* Fills in a rule's figures and gives its kind, given a real step. It spoils `state`. */
static enum tapvm_frame_kind study(union tapvm_frame_rule *rule, struct unwind_state *state,
				   const struct unwind_state *after)
{
	unsigned long sp = state->sp, bp = state->bp, size, depth = 0;
	bool by_bp;

	if (after->error || landing(after) - sp > LARGEST_FRAME || !step_on_chart(state))
		return TAPVM_FRAME_IRREGULAR;
	size = landing(state) - (unsigned long)chart;
	by_bp = size >= CHART_BP;
	size -= by_bp ? CHART_BP : 0;
	if (!IS_ALIGNED(size, sizeof(long)) || size > LARGEST_FRAME ||
	    (by_bp ? bp : sp) + size != landing(after))
		return TAPVM_FRAME_IRREGULAR;
	rule->size = size;
	if (state->regs)
		return state->full_regs && !by_bp ? TAPVM_FRAME_ENTRY : TAPVM_FRAME_IRREGULAR;
	if (state->bp != (unsigned long)chart + CHART_BP)
		depth = state->sp - (state->bp - TAG);
	/* A rule reads nothing below the register that it starts from. */
	if (state->signal || state->ip - TAG != state->sp - sizeof(long) || !size || depth > size ||
	    !IS_ALIGNED(depth, sizeof(long)) || depth / sizeof(long) > U8_MAX)
		return TAPVM_FRAME_IRREGULAR;
	rule->bp_depth = depth / sizeof(long);
	return by_bp ? TAPVM_FRAME_BY_BP : TAPVM_FRAME_BY_SP;
}

static noinline bool step_and_learn(struct tapvm_unwinder *unwinder)
{
	struct unwind_state before = unwinder->state;
	bool interrupted = before.signal;
	bool moved = tapvm_next_frame(&unwinder->state);

	unwinder->rule.kind = moved ? study(&unwinder->rule, &before, &unwinder->state) :
				      TAPVM_FRAME_IRREGULAR;
	remember(unwinder->rule, interrupted);
	return moved;
}

unsigned long tapvm_unwind_slowly(struct tapvm_unwinder *unwinder)
{
	struct unwind_state *state = &unwinder->state;
	/* After one guess, the state no longer tells whether a step is another. */
	bool learns = unwinder->rule.kind == TAPVM_FRAME_UNSTUDIED && !state->error;
	bool moved = learns ? step_and_learn(unwinder) : tapvm_next_frame(state);

	if (!moved || (state->regs && user_mode(state->regs)) || !unwind_get_return_address(state)) {
		unwinder->is_lost = tapvm_stopped_short(state);
		return 0;
	}
	tapvm_meet_frame(unwinder);
	return state->ip;
}

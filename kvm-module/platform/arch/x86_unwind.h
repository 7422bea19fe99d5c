/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TAPVM_X86_UNWIND_H
#define TAPVM_X86_UNWIND_H

#include <linux/kprobes.h>
#include <asm/unwind.h>

#include "kvm-module/platform/compat.h"

#if TAPVM_HAS(RETURN_FRAMES) || !defined(CONFIG_UNWINDER_ORC)
#define tapvm_next_frame unwind_next_frame
#define tapvm_init_old_returns() ((void)0)
#else
/* As unwind_next_frame(), for a kernel whose unwinder stops at a call that has a return probe. */
bool tapvm_next_frame(struct unwind_state *state);
void tapvm_init_old_returns(void);
#endif

/* Where the call returns to whose `address` lies in that slot, whatever kretprobes wait for that. */
static inline unsigned long tapvm_true_return(unsigned long slot, unsigned long address)
{
#ifdef CONFIG_RETHOOK
	const struct rethook_node *hook;

	/* Of the hooks on one call, only the earliest, listed last, saw the true address. */
	llist_for_each_entry(hook, current->rethooks.first, llist)
		if (hook->frame == slot)
			address = hook->ret_addr;
#endif
	return address;
}

/* For an unwinder that gives no more addresses: whether it reached neither user mode nor a thread's start. */
static inline bool tapvm_stopped_short(struct unwind_state *state)
{
	if (state->regs && user_mode(state->regs))
		return false;
	return !unwind_done(state) || unwind_error(state);
}

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TAPVM_X86_UNWIND_H
#define TAPVM_X86_UNWIND_H

#include <asm/unwind.h>

/* For an unwinder that gives no more addresses: whether it reached neither user mode nor a thread's start. */
static inline bool tapvm_stopped_short(struct unwind_state *state)
{
	if (state->regs && user_mode(state->regs))
		return false;
	return !unwind_done(state) || unwind_error(state);
}

#endif

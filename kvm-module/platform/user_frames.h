/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How a program calls and returns, as seen from a uprobe of the current task. These may sleep. */
#ifndef TAPVM_USER_FRAMES_H
#define TAPVM_USER_FRAMES_H

#include <linux/ptrace.h>

#include "bytecode/format/exits.h"

/* Where a call is on its stack. It holds whichever thread resumes the call, and if Go moves the stack. */
struct tapvm_frame {
	unsigned long process;
	unsigned long goroutine;
	unsigned long position;
};

/* `goroutine` is a TVM_GOROUTINE_ value, and `stack` the stack pointer at the function's entry. */
struct tapvm_frame tapvm_frame_at(struct pt_regs *regs, s32 goroutine, unsigned long stack);

/* What the stack pointer was at the entry, if the function is about to leave by this exit. */
unsigned long tapvm_entry_stack(struct pt_regs *regs, const struct tvm_exit *exit);
/* The same, if it has just returned. 0 if the task has clearly come here some other way. */
unsigned long tapvm_stack_returned_from(struct pt_regs *regs, s32 goroutine);
/* The same, if it is about to be called. */
unsigned long tapvm_callees_stack(struct pt_regs *regs);
/* The caller's code may lead from setjmp() to here without a call, which leaves the stack the same. */
bool tapvm_may_come_from_longjmp(struct pt_regs *regs);

/* The architecture's own: the return address as it stands, and Go's record of the goroutine. */
unsigned long tapvm_link_of(struct pt_regs *regs);
unsigned long tapvm_goroutine_of(struct pt_regs *regs, s32 where);

/* At a function's entry. 0 if it cannot be read. */
unsigned long tapvm_return_address(struct pt_regs *regs, bool *is_thumb);

/* Gives the registers the values that the return will. The second call takes that back. */
void tapvm_pretend_return(struct pt_regs *regs, const struct tvm_exit *exit);
void tapvm_unpretend_return(struct pt_regs *regs, const struct tvm_exit *exit,
			    struct pt_regs *before);

/* A hash of the registers that C has a function keep for its caller. */
unsigned long tapvm_kept_registers(const struct pt_regs *regs);
/* A hash of all that a linker's stub leaves alone. */
unsigned long tapvm_passed_registers(const struct pt_regs *regs);

#endif

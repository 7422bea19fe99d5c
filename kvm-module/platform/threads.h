/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A thread other than the current one, as it was when it was found off the CPU. */
#ifndef TAPVM_THREADS_H
#define TAPVM_THREADS_H

#include <linux/ptrace.h>
#include <linux/sched.h>

struct tvm_thread {
	struct task_struct *task;
	/* NULL if it has no user stack to walk. */
	struct mm_struct *mm;
	struct pt_regs user_registers;
};

/* That of the current task if `thread` is NULL. A kernel thread has none of its own. */
static inline struct mm_struct *tapvm_address_space(const struct tvm_thread *thread)
{
	if (thread)
		return thread->mm;
	return current->flags & PF_KTHREAD ? NULL : current->mm;
}

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A thread other than the current one: one that was found off the CPU, or a copy of one's stack. */
#ifndef TAPVM_THREADS_H
#define TAPVM_THREADS_H

#include <linux/ptrace.h>
#include <linux/sched.h>

struct tvm_user_mapping;

/* The top of a stack, and the mappings of the code that its words lead to. */
struct tapvm_stack_copy {
	unsigned long start;
	u32 size;
	u32 mapping_count;
	char *bytes;
	struct tvm_user_mapping *mappings;
};

struct tvm_thread {
	/* If this is set, nothing else is. */
	const struct tapvm_stack_copy *copy;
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

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* checkpatch-ignore: COMPLEX_MACRO MACRO_ARG_PRECEDENCE */
#ifndef TAPVM_TRACEPOINTS_H
#define TAPVM_TRACEPOINTS_H

#include <linux/tracepoint.h>

#include "bytecode/format/image.h"
#include "kvm-module/platform/compat.h"

/* One of the kernel's own, or NULL. */
struct tracepoint *tapvm_find_tracepoint(struct tvm_bytes name);

#if TAPVM_HAS(EXIT_TELLS_GROUP)
#define TAPVM_EXITING(task) struct task_struct *task, bool group_dead
#else
#define TAPVM_EXITING(task) struct task_struct *task
#endif

#if TAPVM_HAS(WIDE_CLONE_FLAGS)
#define TAPVM_CLONE_FLAGS u64
#else
#define TAPVM_CLONE_FLAGS unsigned long
#endif

/*
 * For the module's own use of the kernel's tracepoints. A callback has exactly its tracepoint's type,
 * or CFI would trap. A list ends with an empty one.
 */
struct tapvm_hook {
	const char *name;
	void *callback;
};

/* Registers all of them, or none. Returns 0 or an error number. */
int tapvm_hook(const struct tapvm_hook *hooks, void *data);
/* Once this returns, none of the callbacks is running. */
void tapvm_unhook(const struct tapvm_hook *hooks, void *data);

#endif

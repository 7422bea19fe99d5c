/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The kernel looks at an instruction only as it places a breakpoint there, and if that is when a
 * process loads the file, it tells nobody of a refusal. So the loader maps each file while the
 * script starts, and a breakpoint that no process has needed yet is tried in that copy.
 */
#ifndef TAPVM_TRIAL_H
#define TAPVM_TRIAL_H

#include "kvm-module/platform/compat.h"

/* It must last until the next tapvm_uprobes_sync(). */
struct tapvm_trial {
	struct tapvm_uprobe uprobe;
	const struct mm_struct *loader;
};

/* Returns 0, or the error number with which the kernel refuses the instruction. */
int tapvm_try_breakpoint(struct tapvm_trial *trial, const struct tapvm_uprobe *at, loff_t semaphore);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which processes a site is for. See TVM_SITE_SELECTS. */
#ifndef TAPVM_SELECTION_H
#define TAPVM_SELECTION_H

#include <linux/sched.h>

#include "kvm-module/probes/probes.h"

/* With none of these set, it is for all. */
struct tapvm_selector {
	u32 pid;
	/* A bit for each process id: the target and its descendants. */
	const unsigned long *family;
	const struct inode *program;
};

/* Returns 0 or an error number. The selector holds until the selection is released. */
int tapvm_select(struct tapvm_attachment *attachment, struct tapvm_selector *selector);
void tapvm_release_selection(struct tapvm_probes *probes);

/* A clear bit for each task id, as long as the machine lasts; NULL if there is no memory. */
unsigned long *tapvm_task_bits(struct tvm_machine *machine);

bool tapvm_runs(const struct mm_struct *mm, const struct inode *program);

static inline bool tapvm_selects_id(const struct tapvm_selector *selector, u32 tgid)
{
	if (selector->pid)
		return tgid == selector->pid;
	return !selector->family || test_bit(tgid, selector->family);
}

/* The task's memory must not go meanwhile. */
static inline bool tapvm_selects(const struct tapvm_selector *selector,
				 const struct task_struct *task)
{
	return tapvm_selects_id(selector, task->tgid) &&
	       (!selector->program || tapvm_runs(task->mm, selector->program));
}

#endif

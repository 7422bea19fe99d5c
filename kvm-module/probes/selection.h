/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which processes a site is for. See TVM_SITE_SELECTS. */
#ifndef TAPVM_SELECTION_H
#define TAPVM_SELECTION_H

#include <linux/sched/signal.h>

#include "kvm-module/probes/probes.h"
#include "kvm-module/probes/targets.h"

/* With none of the first three set, it is for all. */
struct tapvm_selector {
	const struct pid *pid;
	const struct tapvm_targets *targets;
	const struct tapvm_file *program;
	struct tapvm_attachment *attachment;
	/* An earlier site has the same events, so this one is for none. */
	bool is_repeat;
};

/* Returns 0 or an error number. The selector holds as long as the machine. */
int tapvm_select(struct tapvm_attachment *attachment, struct tapvm_selector *selector);

/*
 * Containers from one image show one file as several, which user space cannot tell. A point that
 * matches them all has a site for each, and this is true of all but the first. `file` is that
 * of its code, or NULL for an event.
 */
bool tapvm_repeats_a_site(const struct tapvm_attachment *attachment, const struct tapvm_file *file);

/* A uprobe's filter: which processes get the breakpoint, so that the others run at full speed. */
bool tapvm_wants_breakpoint(const struct tapvm_selector *selector, struct mm_struct *mm);

/* Whether that memory is of the selector's program. True if it has none. */
bool tapvm_runs(const struct tapvm_selector *selector, const struct mm_struct *mm);

static inline bool tapvm_selects_id(const struct tapvm_selector *selector,
				    const struct task_struct *task)
{
	if (selector->pid)
		return task->signal->pids[PIDTYPE_TGID] == selector->pid;
	return !selector->targets || tapvm_is_target(selector->targets, task->tgid);
}

static inline void tapvm_note_meeting(const struct tapvm_selector *selector)
{
	if (unlikely(READ_ONCE(selector->attachment->awaits_target)))
		WRITE_ONCE(selector->attachment->awaits_target, false);
}

/* The task's memory must not go meanwhile. */
static inline bool tapvm_selects(const struct tapvm_selector *selector,
				 const struct task_struct *task)
{
	if (!tapvm_selects_id(selector, task) ||
	    (selector->program && !tapvm_runs(selector, task->mm)))
		return false;
	tapvm_note_meeting(selector);
	return true;
}

#endif

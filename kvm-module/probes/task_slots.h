/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Entry slots for return probes whose mechanism has no per-call data. A record belongs to the
 * current task and a site, and only that task ever touches it, so claiming is the one atomic step.
 */
#ifndef TAPVM_TASK_SLOTS_H
#define TAPVM_TASK_SLOTS_H

#include <linux/sched.h>

struct tapvm_slots_owner {
	struct task_struct *task;
	u32 site;
};

struct tapvm_task_slots {
	struct tapvm_slots_owner *owners;
	char *slots;
	u32 size;
	u32 bits;
};

/* Each record has `size` bytes. Returns 0 or an error number. */
int tapvm_task_slots_init(struct tapvm_task_slots *store, u32 size);
void tapvm_task_slots_release(struct tapvm_task_slots *store);

/* These give a record's number, or a negative one if there is none. */
int tapvm_task_slots_find(const struct tapvm_task_slots *store, u32 site);
/* The task is the current one, or has not run yet. */
int tapvm_task_slots_claim_for(struct tapvm_task_slots *store, struct task_struct *task, u32 site);

static inline int tapvm_task_slots_claim(struct tapvm_task_slots *store, u32 site)
{
	return tapvm_task_slots_claim_for(store, current, site);
}

static inline char *tapvm_task_slots_at(const struct tapvm_task_slots *store, int record)
{
	return store->slots + (size_t)record * store->size;
}

void tapvm_task_slots_free(struct tapvm_task_slots *store, int record);
/* For a task that is exiting. */
void tapvm_task_slots_free_all(struct tapvm_task_slots *store);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Entry slots for return probes whose mechanism has no per-call data. A record belongs to the
 * current task and a site, and only that task ever touches it, so claiming is the one atomic step.
 */
#ifndef TAPVM_TASK_SLOTS_H
#define TAPVM_TASK_SLOTS_H

#include <linux/sched.h>

#include "kvm-module/hits/growth.h"

struct tapvm_task_slots {
	struct tapvm_growth growth;
	/* Each is a hash table. A task that finds its part of one crowded goes on to the next. */
	struct {
		char *records;
		u32 count;
	} tiers[TAPVM_MOST_TIERS];
};

/* Each record has `size` bytes. Returns 0 or an error number; release the store either way. */
int tapvm_task_slots_init(struct tapvm_task_slots *store, struct tapvm_call_room *room, u32 size);
/* Also takes one that is all zeros, and leaves it so. */
void tapvm_task_slots_release(struct tapvm_task_slots *store);

/* These give a record's slots, or NULL if there is none. */
void *tapvm_task_slots_find(const struct tapvm_task_slots *store, u32 site);
void *tapvm_task_slots_claim(struct tapvm_task_slots *store, u32 site);

void tapvm_task_slots_free(void *slots);
/* For a task that is exiting. */
void tapvm_task_slots_free_all(struct tapvm_task_slots *store);

#endif

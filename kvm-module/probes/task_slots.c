// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/hash.h>
#include <linux/mm.h>

#include "bytecode/platform/port.h"
#include "kvm-module/probes/task_slots.h"

/* A task's records lie among this many, from the one that it hashes to. */
#define WINDOW		32
#define FEWEST_BITS	8
#define MOST_BITS	16

int tapvm_task_slots_init(struct tapvm_task_slots *store, u32 size)
{
	/* A larger machine has more tasks asleep in system calls. */
	u64 memory = (u64)si_mem_available() * PAGE_SIZE / 256;
	u32 record = size + sizeof(*store->owners);
	size_t count;

	store->size = size;
	store->bits = clamp_t(u32, fls64(div_u64(memory, record) / 2), FEWEST_BITS, MOST_BITS);
	count = BIT(store->bits) + WINDOW;
	if ((u64)count * record > 64 * memory)
		return -ENOMEM;
	store->slots = tvm_port_alloc(count * record);
	store->owners = (struct tapvm_slots_owner *)(store->slots + count * size);
	return store->slots ? 0 : -ENOMEM;
}

void tapvm_task_slots_release(struct tapvm_task_slots *store)
{
	tvm_port_free(store->slots);
}

#define for_each_candidate(store, task, record, end) \
	for ((record) = hash_ptr(task, (store)->bits), (end) = (record) + WINDOW; \
	     (record) < (end); (record)++)

static bool is_for(const struct tapvm_slots_owner *owner, const struct task_struct *task, u32 site)
{
	return READ_ONCE(owner->task) == task && owner->site == site;
}

int tapvm_task_slots_claim_for(struct tapvm_task_slots *store, struct task_struct *task, u32 site)
{
	int record, end;

	for_each_candidate(store, task, record, end) {
		struct tapvm_slots_owner *owner = &store->owners[record];

		/* A call that never returned as itself, such as sigreturn, leaves its record. */
		if (is_for(owner, task, site) ||
		    (!READ_ONCE(owner->task) && !cmpxchg(&owner->task, NULL, task))) {
			owner->site = site;
			return record;
		}
	}
	return -1;
}

int tapvm_task_slots_find(const struct tapvm_task_slots *store, u32 site)
{
	int record, end;

	for_each_candidate(store, current, record, end)
		if (is_for(&store->owners[record], current, site))
			return record;
	return -1;
}

void tapvm_task_slots_free(struct tapvm_task_slots *store, int record)
{
	/* This task is done with the slots before another can claim them. */
	smp_store_release(&store->owners[record].task, NULL);
}

void tapvm_task_slots_free_all(struct tapvm_task_slots *store)
{
	int record, end;

	for_each_candidate(store, current, record, end)
		if (READ_ONCE(store->owners[record].task) == current)
			tapvm_task_slots_free(store, record);
}

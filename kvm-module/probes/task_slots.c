// SPDX-License-Identifier: GPL-2.0-or-later
/* checkpatch-ignore: COMPLEX_MACRO */
#include <linux/hash.h>
#include <linux/overflow.h>

#include "bytecode/platform/port.h"
#include "kvm-module/probes/task_slots.h"

/* In each tier, a task's records lie among this many, from the one that it hashes to. */
#define WINDOW 16

struct record {
	struct task_struct *task;
	u32 site;
	char slots[] __aligned(sizeof(s64));
};

static int add_tier(struct tapvm_growth *growth, u32 count)
{
	struct tapvm_task_slots *store = container_of(growth, typeof(*store), growth);

	store->tiers[growth->tiers].count = count;
	store->tiers[growth->tiers].records =
		tvm_port_alloc(array_size(count + WINDOW, growth->item_size));
	return store->tiers[growth->tiers].records ? 0 : -ENOMEM;
}

int tapvm_task_slots_init(struct tapvm_task_slots *store, struct tapvm_call_room *room, u32 size)
{
	return tapvm_growth_start(&store->growth, room,
				  sizeof(struct record) + ALIGN(size, sizeof(s64)), add_tier);
}

void tapvm_task_slots_release(struct tapvm_task_slots *store)
{
	u32 tier;

	if (!store->growth.room)
		return;
	tapvm_growth_end(&store->growth);
	for (tier = 0; tier < store->growth.tiers; tier++)
		tvm_port_free(store->tiers[tier].records);
	memset(store, 0, sizeof(*store));
}

static __always_inline struct record *first_candidate(const struct tapvm_task_slots *store, u32 tier,
						      const struct task_struct *task)
{
	size_t index = reciprocal_scale(hash_ptr(task, 32), store->tiers[tier].count);

	return (struct record *)(store->tiers[tier].records + index * store->growth.item_size);
}

#define for_each_candidate(store, task, tier, record, left)				\
	for ((tier) = 0; (tier) < tapvm_tiers_ready(&(store)->growth); (tier)++)	\
		for ((record) = first_candidate(store, tier, task), (left) = WINDOW; (left)--; \
		     (record) = (void *)(record) + (store)->growth.item_size)

static bool is_for(const struct record *record, const struct task_struct *task, u32 site)
{
	return READ_ONCE(record->task) == task && record->site == site;
}

void *tapvm_task_slots_claim(struct tapvm_task_slots *store, u32 site)
{
	struct task_struct *task = current;
	struct record *record;
	u32 tier, left;

	for_each_candidate(store, task, tier, record, left) {
		/* A call that never returned as itself, such as sigreturn, leaves its record. */
		if (is_for(record, task, site) ||
		    (!READ_ONCE(record->task) && !cmpxchg(&record->task, NULL, task))) {
			tapvm_growth_note(&store->growth, tier);
			record->site = site;
			return record->slots;
		}
	}
	tapvm_growth_note(&store->growth, tier - 1);
	return NULL;
}

void *tapvm_task_slots_find(const struct tapvm_task_slots *store, u32 site)
{
	struct record *record;
	u32 tier, left;

	for_each_candidate(store, current, tier, record, left)
		if (is_for(record, current, site))
			return record->slots;
	return NULL;
}

void tapvm_task_slots_free(void *slots)
{
	struct record *record = slots - offsetof(struct record, slots);

	/* This task is done with the slots before another can claim them. */
	smp_store_release(&record->task, NULL);
}

void tapvm_task_slots_free_all(struct tapvm_task_slots *store)
{
	struct record *record;
	u32 tier, left;

	for_each_candidate(store, current, tier, record, left)
		if (READ_ONCE(record->task) == current)
			tapvm_task_slots_free(record->slots);
}

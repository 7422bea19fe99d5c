/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Room for calls in flight. A hit cannot allocate, so a store is made of tiers, each as large as all
 * before it, and the first hit to need the last tier has a worker add another.
 */
#ifndef TAPVM_GROWTH_H
#define TAPVM_GROWTH_H

#include <linux/irq_work.h>
#include <linux/workqueue.h>

#define TAPVM_MOST_TIERS 16

struct tvm_machine;

/* What one program holds for calls in flight. */
struct tapvm_call_room {
	const struct tvm_machine *machine;
	/* Bytes, which count towards the program's limit. */
	atomic64_t claimed;
	struct tapvm_return_pool *return_pools[2];
};

struct tapvm_growth {
	/* Tiers below this number are ready. */
	u32 tiers;
	u32 wanted;
	u32 items;
	u32 item_size;
	/* Makes tier number `tiers`, with so many items. Returns 0 or an error number. */
	int (*add_tier)(struct tapvm_growth *growth, u32 items);
	struct tapvm_call_room *room;
	struct irq_work soon;
	struct work_struct work;
};

/* Makes the first two tiers. Returns 0 or an error number; the growth must be ended either way. */
int tapvm_growth_start(struct tapvm_growth *growth, struct tapvm_call_room *room, u32 item_size,
		       int (*add_tier)(struct tapvm_growth *growth, u32 items));
/* For a caller that may sleep: waits for the tier that it has asked for. */
void tapvm_growth_wait(struct tapvm_growth *growth);
/* Once no hit can come. The tiers are the caller's to free. */
void tapvm_growth_end(struct tapvm_growth *growth);

static inline u32 tapvm_tiers_ready(const struct tapvm_growth *growth)
{
	/* Pairs with the release that follows the making of a tier. */
	return smp_load_acquire(&growth->tiers);
}

/* Says that a hit has had to go to this tier. */
static inline void tapvm_growth_note(struct tapvm_growth *growth, u32 tier)
{
	if (unlikely(tier + 2 > READ_ONCE(growth->wanted))) {
		WRITE_ONCE(growth->wanted, tier + 2);
		irq_work_queue(&growth->soon);
	}
}

/* Counts memory for calls in flight towards the script's limit. False if that does not allow it. */
bool tapvm_claim_memory(struct tapvm_call_room *room, u64 size);
void tapvm_return_memory(struct tapvm_call_room *room, u64 size);
/* Zeroed memory that is counted so, or NULL. */
void *tapvm_allocate_claimed(struct tapvm_call_room *room, size_t size);
void tapvm_free_claimed(struct tapvm_call_room *room, void *memory, size_t size);

#endif

// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/sched/signal.h>
#include <linux/sizes.h>

#include "bytecode/runtime/state.h"
#include "kvm-module/hits/growth.h"
#include "kvm-module/platform/memory.h"

/* The worker may not run until the next tick, and thousands of threads can fall asleep by then. */
#define RESERVE_MEMORY	SZ_2M
#define MOST_RESERVED	8192U
#define FEWEST_ITEMS	256U

/* The kernel allocates some of it piece by piece, and would go on until nothing was left. */
bool tapvm_claim_memory(struct tapvm_call_room *room, u64 size)
{
	const struct tvm_machine *machine = room->machine;
	u64 claimed = atomic64_add_return(size, &room->claimed);

	if (size <= tapvm_spare_memory() / 4 &&
	    tvm_memory_used(machine) + claimed <= machine->host.memory_limit)
		return true;
	tapvm_return_memory(room, size);
	return false;
}

void tapvm_return_memory(struct tapvm_call_room *room, u64 size)
{
	atomic64_sub(size, &room->claimed);
}

void *tapvm_allocate_claimed(struct tapvm_call_room *room, size_t size)
{
	void *memory;

	if (!tapvm_claim_memory(room, size))
		return NULL;
	memory = tvm_port_alloc(size);
	if (!memory)
		tapvm_return_memory(room, size);
	return memory;
}

void tapvm_free_claimed(struct tapvm_call_room *room, void *memory, size_t size)
{
	tvm_port_free(memory);
	tapvm_return_memory(room, size);
}

/* Settles for fewer items where memory is short. */
static int grow(struct tapvm_growth *growth, u32 items)
{
	int error;

	if (growth->tiers == TAPVM_MOST_TIERS)
		return -ENOMEM;
	for (; !tapvm_claim_memory(growth->room, (u64)items * growth->item_size); items /= 2)
		if (items < FEWEST_ITEMS)
			return -ENOMEM;
	error = growth->add_tier(growth, items);
	if (error) {
		tapvm_return_memory(growth->room, (u64)items * growth->item_size);
		return error;
	}
	growth->items += items;
	/* Hits are running, and must see the tier whole. */
	smp_store_release(&growth->tiers, growth->tiers + 1);
	return 0;
}

static void grow_in_worker(struct work_struct *work)
{
	struct tapvm_growth *growth = container_of(work, typeof(*growth), work);

	/* After a failure the next hit asks again, since memory may have come free. */
	if (READ_ONCE(growth->wanted) > growth->tiers && grow(growth, growth->items))
		WRITE_ONCE(growth->wanted, growth->tiers);
}

/* A hit may be inside the scheduler, so it cannot wake the worker itself. */
static void wake_worker(struct irq_work *soon)
{
	queue_work(system_highpri_wq, &container_of(soon, struct tapvm_growth, soon)->work);
}

static u32 count_threads(void)
{
	struct task_struct *process;
	u32 count = 0;

	rcu_read_lock();
	for_each_process(process)
		count += get_nr_threads(process);
	rcu_read_unlock();
	return count;
}

int tapvm_growth_start(struct tapvm_growth *growth, struct tapvm_call_room *room, u32 item_size,
		       int (*add_tier)(struct tapvm_growth *growth, u32 items))
{
	u32 reserve = min_t(u32, RESERVE_MEMORY / item_size, MOST_RESERVED);
	u32 items = max(reserve / 2, count_threads() + FEWEST_ITEMS);

	growth->wanted = 2;
	growth->item_size = item_size;
	growth->add_tier = add_tier;
	growth->room = room;
	init_irq_work(&growth->soon, wake_worker);
	INIT_WORK(&growth->work, grow_in_worker);
	return grow(growth, items) ?: grow(growth, items);
}

void tapvm_growth_wait(struct tapvm_growth *growth)
{
	queue_work(system_highpri_wq, &growth->work);
	flush_work(&growth->work);
}

void tapvm_growth_end(struct tapvm_growth *growth)
{
	irq_work_sync(&growth->soon);
	cancel_work_sync(&growth->work);
	tapvm_return_memory(growth->room, (u64)growth->items * growth->item_size);
}

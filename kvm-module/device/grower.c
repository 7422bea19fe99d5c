// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/memcontrol.h>
#include <linux/sched/mm.h>
#include <linux/stop_machine.h>

#include "kvm-module/device/session.h"
#include "kvm-module/hits/hit.h"
#include "kvm-module/platform/compat.h"

/*
 * Each CPU whose hits ask has a worker, which takes the place of the task that is filling the array.
 * One that has to wait keeps its CPU, so that a flood of keys cannot outrun the growth.
 */
static void grow(struct work_struct *work)
{
	struct tapvm_session *session = container_of(work, struct tapvm_grower_cpu, work)->session;
	struct mem_cgroup *own;

	while (!mutex_trylock(&session->grower.lock)) {
		cpu_relax();
		cond_resched();
	}
	own = tapvm_charge_to(session->grower.payer);
	tvm_machine_grow_arrays(session->machine, atomic64_read(&session->probes.room.claimed));
	tapvm_charge_to(own);
	WRITE_ONCE(session->probes.timers_wait, false);
	mutex_unlock(&session->grower.lock);
}

static void wake_worker(struct irq_work *soon)
{
	queue_work(system_highpri_wq, &container_of(soon, struct tapvm_grower_cpu, soon)->work);
}

/* A hit may be inside the scheduler. A CPU that is going would never run the work. */
static void ask_for_room(void *owner, bool urgent)
{
	struct tapvm_session *session = container_of(owner, struct tapvm_session, transport);

	if (!cpu_active(raw_smp_processor_id()))
		return;
	if (urgent)
		WRITE_ONCE(session->probes.timers_wait, true);
	irq_work_queue(&raw_cpu_ptr(session->grower.cpus)->soon);
}

struct pause {
	void (*work)(void *data);
	void *data;
	atomic_t arrived;
	bool is_over;
};

/* On every CPU, with interrupts off. The guards keep out the hits of NMIs too. */
static int take_part(void *data)
{
	struct pause *pause = data;

	tapvm_take_guard();
	if (atomic_inc_return(&pause->arrived) == num_online_cpus()) {
		pause->work(pause->data);
		/* The other CPUs' hits must find the work whole. */
		smp_store_release(&pause->is_over, true);
	}
	/* Pairs with that release. */
	while (!smp_load_acquire(&pause->is_over))
		cpu_relax();
	tapvm_drop_guard();
	return 0;
}

/* The array's lock would not do: handlers that only add take none. */
static void between_hits(void (*work)(void *data), void *data)
{
	struct pause pause = { work, data };

	stop_machine(take_part, &pause, cpu_online_mask);
}

bool tapvm_grower_init(struct tapvm_session *session)
{
	int cpu;

	session->grower.cpus = alloc_percpu_gfp(struct tapvm_grower_cpu, GFP_KERNEL_ACCOUNT);
	if (!session->grower.cpus)
		return false;
	for_each_possible_cpu(cpu) {
		struct tapvm_grower_cpu *own = per_cpu_ptr(session->grower.cpus, cpu);

		init_irq_work(&own->soon, wake_worker);
		INIT_WORK(&own->work, grow);
		own->session = session;
	}
	mutex_init(&session->grower.lock);
	session->host.ask_for_room = ask_for_room;
	session->host.between_hits = between_hits;
	return true;
}

/* Half of what the cgroup allows, since its tasks would be killed for want of the rest. */
static u64 share_of(struct mem_cgroup *group)
{
	u64 pages = U64_MAX >> PAGE_SHIFT;

#ifdef CONFIG_MEMCG
	for (; group; group = parent_mem_cgroup(group))
		pages = min_t(u64, pages, READ_ONCE(group->memory.max));
#endif
	return (pages << PAGE_SHIFT) / 2;
}

void tapvm_grower_set_payer(struct tapvm_session *session)
{
	mem_cgroup_put(session->grower.payer);
	session->grower.payer = get_mem_cgroup_from_mm(current->mm);
	session->host.growth_limit = min(session->host.memory_limit, share_of(session->grower.payer));
}

void tapvm_grower_stop(struct tapvm_grower *grower)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		irq_work_sync(&per_cpu_ptr(grower->cpus, cpu)->soon);
		cancel_work_sync(&per_cpu_ptr(grower->cpus, cpu)->work);
	}
}

void tapvm_grower_release(struct tapvm_grower *grower)
{
	tapvm_grower_stop(grower);
	free_percpu(grower->cpus);
	mem_cgroup_put(grower->payer);
}

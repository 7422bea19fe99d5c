// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/cpuhotplug.h>
#include <linux/slab.h>

#include "kvm-module/platform/compat.h"
#include "kvm-module/probes/cpus.h"

static DEFINE_MUTEX(state_lock);
static int state;
static u32 state_users;

static void start_due_cpus(struct work_struct *work)
{
	struct tapvm_cpu_watch *watch = container_of(work, struct tapvm_cpu_watch, work);
	int cpu, error;

	for_each_possible_cpu(cpu) {
		if (!cpumask_test_and_clear_cpu(cpu, watch->due))
			continue;
		error = watch->start(watch, cpu);
		if (error && cpu_online(cpu))
			WRITE_ONCE(watch->attachment.error, -error);
	}
}

/* Making a perf event takes the hotplug lock, which is held here. */
static int cpu_came(unsigned int cpu, struct hlist_node *link)
{
	struct tapvm_cpu_watch *watch = hlist_entry(link, struct tapvm_cpu_watch, link);

	cpumask_set_cpu(cpu, watch->due);
	queue_work(system_dfl_wq, &watch->work);
	return 0;
}

static int get_state(void)
{
	int result;

	mutex_lock(&state_lock);
	if (!state_users)
		state = cpuhp_setup_state_multi(CPUHP_AP_ONLINE_DYN, "tapvm:online", cpu_came, NULL);
	result = state;
	state_users += state >= 0;
	mutex_unlock(&state_lock);
	return result;
}

static void put_state(void)
{
	mutex_lock(&state_lock);
	if (!--state_users)
		cpuhp_remove_multi_state(state);
	mutex_unlock(&state_lock);
}

static int add_watch(struct tapvm_cpu_watch *watch)
{
	int error = get_state();

	if (error < 0)
		return error;
	/* This calls cpu_came() for each CPU that is online. */
	error = cpuhp_state_add_instance(state, &watch->link);
	if (error)
		put_state();
	return error;
}

int tapvm_watch_cpus(struct tapvm_cpu_watch *watch, tapvm_cpu_start_fn *start)
{
	int error;

	if (!zalloc_cpumask_var(&watch->due, GFP_KERNEL))
		return -ENOMEM;
	watch->start = start;
	INIT_WORK(&watch->work, start_due_cpus);
	error = add_watch(watch);
	flush_work(&watch->work);
	if (error) {
		free_cpumask_var(watch->due);
		return error;
	}
	error = -READ_ONCE(watch->attachment.error);
	if (error)
		tapvm_unwatch_cpus(watch);
	return error;
}

void tapvm_unwatch_cpus(struct tapvm_cpu_watch *watch)
{
	cpuhp_state_remove_instance_nocalls(state, &watch->link);
	put_state();
	cancel_work_sync(&watch->work);
	free_cpumask_var(watch->due);
}

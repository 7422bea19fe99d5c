// SPDX-License-Identifier: GPL-2.0-or-later
/* checkpatch-ignore: MACRO_WITH_FLOW_CONTROL COMPLEX_MACRO */
/* The port's knowledge of tasks, clocks and symbols. Ids are those of the initial namespaces. */
#include <linux/compat.h>
#include <linux/cred.h>
#include <linux/jiffies.h>
#include <linux/kallsyms.h>
#include <linux/mm.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/timekeeping.h>
#include <linux/timex.h>

#include "bytecode/platform/port.h"
#include "kvm-module/platform/arch.h"

/*
 * A hit may be inside RCU's own code. With preemption off, no grace period can end anyway.
 * NULL for a task that has been reaped: it is not told when its parent is freed.
 */
static struct task_struct *parent(void)
{
	return pid_alive(current) ? rcu_dereference_raw(current->real_parent) : NULL;
}

static pid_t parent_id(void)
{
	const struct task_struct *task = parent();

	return task ? task->tgid : 0;
}

#define FACT(name, value) static s64 fact_##name(void) { return value; }
/* For what is reached through a pointer that RCU guards. */
#define GUARDED(value) \
	({ s64 kept; preempt_disable_notrace(); kept = (value); preempt_enable_notrace(); kept; })

FACT(ppid, GUARDED(parent_id()))
FACT(pgrp, GUARDED(pid_nr(task_pgrp(current))))
FACT(sid, GUARDED(pid_nr(task_session(current))))
FACT(uid, __kuid_val(current_uid()))
FACT(euid, __kuid_val(current_euid()))
FACT(gid, __kgid_val(current_gid()))
FACT(egid, __kgid_val(current_egid()))
FACT(task, (unsigned long)current)
FACT(cpu, raw_smp_processor_id())
FACT(online_cpus, num_online_cpus())
FACT(real_ns, ktime_get_real_fast_ns())
FACT(monotonic_ns, ktime_get_mono_fast_ns())
FACT(local_ns, local_clock())
FACT(cycles, get_cycles())
FACT(jiffies, jiffies)
FACT(hz, HZ)
FACT(user_word_size, tapvm_has_32_bit_user_space() ? 4 : 8)
FACT(page_size, PAGE_SIZE)

s64 (*const tapvm_facts[])(void) = {
#define TVM_FACT(name, fact) fact_##name,
#include "bytecode/platform/facts.def"
};

static unsigned long find_task(s64 tid)
{
	struct task_struct *task;

	if (tid != (int)tid)
		return 0;
	/* Lock-free. The script only ever reads the task through fault-safe copies. */
	rcu_read_lock();
	task = pid_task(find_pid_ns(tid, &init_pid_ns), PIDTYPE_PID);
	rcu_read_unlock();
	return (unsigned long)task;
}

static s64 find_parent(s64 tid)
{
	struct task_struct *task;
	s64 id;

	rcu_read_lock();
	task = (struct task_struct *)find_task(tid);
	id = task && pid_alive(task) ? rcu_dereference(task->real_parent)->tgid : -1;
	rcu_read_unlock();
	return id;
}

static int node_of(s64 address)
{
	const void *place = (const void *)(unsigned long)address;

	return virt_addr_valid(place) ? page_to_nid(virt_to_page(place)) : -1;
}

static unsigned long cpu_offset(int cpu)
{
#ifdef CONFIG_SMP
	return per_cpu_offset(cpu);
#else
	return 0;
#endif
}

static pid_t next_id(s64 after)
{
	pid_t id = clamp_t(s64, after, 0, PID_MAX_LIMIT) + 1;

	rcu_read_lock();
	id = tapvm_id_from(id);
	rcu_read_unlock();
	return id;
}

bool tvm_port_look_up(enum tvm_lookup lookup, s64 key, s64 *value)
{
	/* Deep in the idle loop, nothing keeps what RCU guards from being freed. */
	if (lookup != TVM_LOOKUP_CPU_NS && lookup != TVM_LOOKUP_CPU_OFFSET &&
	    lookup != TVM_LOOKUP_NODE && !rcu_is_watching())
		return false;
	if (lookup == TVM_LOOKUP_TASK)
		*value = find_task(key);
	else if (lookup == TVM_LOOKUP_NEXT_ID)
		*value = next_id(key);
	else if (lookup == TVM_LOOKUP_PARENT)
		*value = find_parent(key);
	else if (lookup == TVM_LOOKUP_NODE)
		*value = node_of(key);
	else if (key >= 0 && key < nr_cpu_ids && cpu_possible(key))
		*value = lookup == TVM_LOOKUP_CPU_NS ? cpu_clock(key) : cpu_offset(key);
	else
		return false;
	return true;
}

void tvm_port_parent_name(char name[TVM_TASK_NAME_SIZE])
{
	const struct task_struct *task;

	BUILD_BUG_ON(TVM_TASK_NAME_SIZE != TASK_COMM_LEN);
	preempt_disable_notrace();
	task = parent();
	if (task)
		memcpy(name, task->comm, TASK_COMM_LEN);
	else
		name[0] = 0;
	preempt_enable_notrace();
}

bool tvm_port_symbol(s64 address, char text[TVM_SYMBOL_SIZE])
{
	BUILD_BUG_ON(TVM_SYMBOL_SIZE < KSYM_SYMBOL_LEN);
	text[0] = 0;
	if (rcu_is_watching())
		sprint_symbol(text, address);
	/* It writes nothing in a kernel without symbols. */
	if (!text[0])
		sprintf(text, "0x%llx", address);
	return true;
}

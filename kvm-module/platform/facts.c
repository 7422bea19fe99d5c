// SPDX-License-Identifier: GPL-2.0-or-later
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

static bool has_32_bit_user_space(void)
{
#if defined(CONFIG_X86_64)
	return test_thread_flag(TIF_ADDR32) || tapvm_in_compat_syscall();
#elif defined(CONFIG_COMPAT)
	return is_compat_task();
#else
	return sizeof(long) == 4;
#endif
}

static s64 fact_value(enum tvm_fact fact)
{
	switch (fact) {
	case TVM_FACT_PPID:
		return parent_id();
	case TVM_FACT_PGRP:
		return pid_nr(task_pgrp(current));
	case TVM_FACT_SID:
		return pid_nr(task_session(current));
	case TVM_FACT_UID:
		return __kuid_val(current_uid());
	case TVM_FACT_EUID:
		return __kuid_val(current_euid());
	case TVM_FACT_GID:
		return __kgid_val(current_gid());
	case TVM_FACT_EGID:
		return __kgid_val(current_egid());
	case TVM_FACT_TASK:
		return (unsigned long)current;
	case TVM_FACT_ONLINE_CPUS:
		return num_online_cpus();
	case TVM_FACT_REAL_NS:
		return ktime_get_real_fast_ns();
	case TVM_FACT_MONOTONIC_NS:
		return ktime_get_mono_fast_ns();
	case TVM_FACT_CYCLES:
		return get_cycles();
	case TVM_FACT_JIFFIES:
		return jiffies;
	case TVM_FACT_HZ:
		return HZ;
	case TVM_FACT_USER_WORD_SIZE:
		return has_32_bit_user_space() ? 4 : 8;
	case TVM_FACT_PAGE_SIZE:
		return PAGE_SIZE;
	}
	return 0;
}

bool tvm_port_fact(enum tvm_fact fact, s64 *value)
{
	preempt_disable_notrace();
	*value = fact_value(fact);
	preempt_enable_notrace();
	return true;
}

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

bool tvm_port_look_up(enum tvm_lookup lookup, s64 key, s64 *value)
{
	/* Deep in the idle loop, nothing keeps what RCU guards from being freed. */
	if (lookup == TVM_LOOKUP_TASK && !rcu_is_watching())
		return false;
	if (lookup == TVM_LOOKUP_TASK)
		*value = find_task(key);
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

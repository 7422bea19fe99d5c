/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The inline part of bytecode/platform/port.h, in the kernel. */
#ifndef TVM_KERNEL_PORT_H
#define TVM_KERNEL_PORT_H

#include <linux/atomic.h>
#include <linux/bitops.h>
#include <linux/kernel.h>
#include <linux/sched.h>
#include <linux/sched/clock.h>
#include <linux/smp.h>
#include <linux/string.h>

#include "kvm-module/platform/peek.h"

#define TVM_HITS_NEVER_OVERLAP	(!IS_ENABLED(CONFIG_SMP))

/* What a script is told when it needs something that this kernel was built without. */
#ifndef CONFIG_STACKTRACE
#define TVM_WHY_NO_STACK \
	"a backtrace from a probe that has no registers needs a kernel with CONFIG_STACKTRACE"
#endif
#ifndef CONFIG_KALLSYMS_ALL
#define TVM_WHY_NO_ADDRESS \
	"the variable's module is not loaded, or its variables are hidden by the lack of CONFIG_KALLSYMS_ALL"
#endif

/* In the kernel's memory model, this orders the loads whose addresses depend on it. */
#define tvm_load_consume(place)	READ_ONCE(*(place))
#define tvm_load_acquire	smp_load_acquire
#define tvm_store_release	smp_store_release

/* Fully ordered. Returns the old value. */
static inline u32 tvm_fetch_add(u32 *place, u32 amount)
{
	return atomic_fetch_add(amount, (atomic_t *)place);
}

static inline s64 tvm_port_pid(void)
{
	return current->tgid;
}

static inline s64 tvm_port_tid(void)
{
	return current->pid;
}

static inline void tvm_port_task_name(char name[TASK_COMM_LEN])
{
	__builtin_memcpy(name, current->comm, TASK_COMM_LEN);
}

/* By enum tvm_fact. The kernel has them all. */
extern s64 (*const tapvm_facts[])(void);
#define tvm_port_fact(fact, value) ({ *(s64 *)(value) = tapvm_facts[fact](); true; })

static inline u64 tvm_port_local_ns(void)
{
	return local_clock();
}

/*
 * For spans of time on one CPU. Where the kernel distrusts its CPUs' clocks, local_clock() stands
 * still once interrupts have been off for a tick.
 */
static inline u64 tvm_port_stopwatch_ns(void)
{
	return sched_clock();
}

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Keeps a probe that has a part on each CPU in step with the CPUs that come online. */
#ifndef TAPVM_CPUS_H
#define TAPVM_CPUS_H

#include <linux/cpumask.h>
#include <linux/workqueue.h>

#include "kvm-module/probes/probes.h"

struct tapvm_cpu_watch;

/*
 * Starts the probe on a CPU, in place of whatever an earlier call left there. It may sleep, and
 * the CPU may be offline again by then. Returns 0 or an error number.
 */
typedef int tapvm_cpu_start_fn(struct tapvm_cpu_watch *watch, int cpu);

/* A kind's own record starts with this. */
struct tapvm_cpu_watch {
	struct tapvm_attachment attachment;
	tapvm_cpu_start_fn *start;
	struct hlist_node link;
	struct work_struct work;
	cpumask_var_t due;
};

/* Starts each CPU that is online, and later each that comes. A failure leaves no watch behind. */
int tapvm_watch_cpus(struct tapvm_cpu_watch *watch, tapvm_cpu_start_fn *start);
/* Once this returns, `start` is not running. */
void tapvm_unwatch_cpus(struct tapvm_cpu_watch *watch);

#endif

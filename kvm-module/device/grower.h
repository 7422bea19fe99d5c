/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The workers that give a session's arrays more room when a hit asks for it. */
#ifndef TAPVM_GROWER_H
#define TAPVM_GROWER_H

#include <linux/irq_work.h>
#include <linux/mutex.h>
#include <linux/workqueue.h>

struct tapvm_session;

struct tapvm_grower_cpu {
	struct irq_work soon;
	struct work_struct work;
	struct tapvm_session *session;
};

struct tapvm_grower {
	struct tapvm_grower_cpu __percpu *cpus;
	struct mutex lock;
	/* The loader's cgroup, which pays for the room. */
	struct mem_cgroup *payer;
};

/* If this fails there is nothing to release. */
bool tapvm_grower_init(struct tapvm_session *session);

/* Has the current task's cgroup pay, and bounds growth by that and by the session's memory limit. */
void tapvm_grower_set_payer(struct tapvm_session *session);

/* Once no hit can come. */
void tapvm_grower_stop(struct tapvm_grower *grower);
void tapvm_grower_release(struct tapvm_grower *grower);

#endif

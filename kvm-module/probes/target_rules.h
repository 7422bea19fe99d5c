/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One -x, --cgroup or --name, and whether a process meets it. The tests need RCU's read lock. */
#ifndef TAPVM_TARGET_RULES_H
#define TAPVM_TARGET_RULES_H

#include <linux/sched.h>

#include "kvm-module/tapvm.h"

struct tapvm_rule {
	struct tapvm_rule *next;
	/* One of these three is set. */
	struct pid *process;
	struct cgroup *cgroup;
	char name[];
};

/* An error pointer if there is no such process or cgroup. */
struct tapvm_rule *tapvm_make_rule(const struct tapvm_target *target);
/* Frees those that follow it too. */
void tapvm_free_rules(struct tapvm_rule *rules);

bool tapvm_is_named_by_id(const struct tapvm_rule *rules, struct task_struct *task);
bool tapvm_is_in_cgroups(const struct tapvm_rule *rules, struct task_struct *process);
/* `name` is the one that the process has or is taking. Its memory must not go meanwhile. */
bool tapvm_has_name(const struct tapvm_rule *rules, struct task_struct *process, const char *name);

#endif

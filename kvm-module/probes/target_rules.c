// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/cgroup.h>
#include <linux/fs.h>
#include <linux/mm_types.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "kvm-module/probes/target_rules.h"

#define NAME_SHOWN (TASK_COMM_LEN - 1)

#ifdef CONFIG_CGROUPS
static int hold_cgroup(struct tapvm_rule *rule, int descriptor)
{
	struct cgroup *cgroup = cgroup_get_from_fd(descriptor);

	if (IS_ERR(cgroup))
		return PTR_ERR(cgroup);
	rule->cgroup = cgroup;
	return 0;
}

static void drop_cgroup(struct tapvm_rule *rule)
{
	if (rule->cgroup)
		cgroup_put(rule->cgroup);
}

/* By path, since restarting a service removes its cgroup and makes another. None is ever renamed. */
static bool is_within(struct task_struct *task, struct cgroup *wanted)
{
	struct cgroup *own = cgroup_ancestor(task_dfl_cgroup(task), wanted->level);

	if (!own)
		return false;
	for (; wanted->level && own != wanted; own = cgroup_parent(own), wanted = cgroup_parent(wanted))
		if (strcmp(own->kn->name, wanted->kn->name))
			return false;
	return true;
}
#else
static int hold_cgroup(struct tapvm_rule *rule, int descriptor)
{
	return -EOPNOTSUPP;
}

static void drop_cgroup(struct tapvm_rule *rule)
{
}

static bool is_within(struct task_struct *task, struct cgroup *wanted)
{
	return false;
}
#endif

static int hold_process(struct tapvm_rule *rule, int id)
{
	struct task_struct *task;

	rcu_read_lock();
	task = pid_task(find_vpid(id), PIDTYPE_PID);
	rule->process = task ? get_task_pid(task, PIDTYPE_TGID) : NULL;
	rcu_read_unlock();
	return rule->process ? 0 : -ESRCH;
}

struct tapvm_rule *tapvm_make_rule(const struct tapvm_target *target)
{
	size_t length = strnlen(target->name, sizeof(target->name));
	struct tapvm_rule *rule = kzalloc(struct_size(rule, name, length + 1), GFP_KERNEL_ACCOUNT);
	int error = 0;

	if (!rule)
		return ERR_PTR(-ENOMEM);
	if (target->kind == TAPVM_TARGET_PROCESS)
		error = hold_process(rule, target->number);
	else if (target->kind == TAPVM_TARGET_CGROUP)
		error = hold_cgroup(rule, target->number);
	else
		memcpy(rule->name, target->name, length);
	if (!error)
		return rule;
	kfree(rule);
	return ERR_PTR(error);
}

void tapvm_free_rules(struct tapvm_rule *rules)
{
	while (rules) {
		struct tapvm_rule *rule = rules;

		rules = rule->next;
		put_pid(rule->process);
		drop_cgroup(rule);
		kfree(rule);
	}
}

bool tapvm_is_named_by_id(const struct tapvm_rule *rules, struct task_struct *task)
{
	while (rules && rules->process != task_tgid(task))
		rules = rules->next;
	return rules;
}

/* A thread that has exited is left behind when its process moves. */
bool tapvm_is_in_cgroups(const struct tapvm_rule *rules, struct task_struct *process)
{
	struct task_struct *thread;

	for (; rules; rules = rules->next)
		for_each_thread(process, thread)
			if (!(thread->flags & PF_EXITING) && is_within(thread, rules->cgroup))
				return true;
	return false;
}

/* The kernel cuts a name. If that came from the program's file, the file has the rest. */
static bool has_other_ending(const struct task_struct *process, const char *wanted)
{
	const struct file *file = process->mm ? rcu_dereference(process->mm->exe_file) : NULL;
	const char *whole = file ? (const char *)READ_ONCE(file->f_path.dentry->d_name.name) : "";

	return !strncmp(whole, wanted, NAME_SHOWN) && strcmp(whole, wanted);
}

bool tapvm_has_name(const struct tapvm_rule *rules, struct task_struct *process, const char *name)
{
	for (; rules; rules = rules->next)
		if (!strncmp(name, rules->name, NAME_SHOWN) &&
		    (strlen(rules->name) <= NAME_SHOWN || !has_other_ending(process, rules->name)))
			return true;
	return false;
}

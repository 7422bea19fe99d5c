// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/cred.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>

#include "bytecode/format/refusal.h"
#include "bytecode/runtime/state.h"
#include "kvm-module/probes/target_rules.h"
#include "kvm-module/probes/targets.h"
#include "kvm-module/probes/tracepoints.h"

unsigned long *tapvm_task_bits(struct tvm_machine *machine)
{
	struct tvm_refusal unused;

	return tvm_allocate(machine, BITS_TO_LONGS(PID_MAX_LIMIT) * sizeof(long), "probes", &unused);
}

static const struct tapvm_targets *targets_behind(const struct tvm_targets *answers)
{
	return container_of(answers, struct tapvm_targets, answers);
}

static s64 current_target(const struct tvm_targets *answers)
{
	const struct tapvm_targets *targets = targets_behind(answers);
	u32 id = current->tgid;

	if (tapvm_is_in_set(targets, TAPVM_TARGET_CGROUP, id) ||
	    tapvm_is_in_set(targets, TAPVM_TARGET_NAME, id) ||
	    (tapvm_is_in_set(targets, TAPVM_TARGET_PROCESS, id) &&
	     tapvm_is_named_by_id(targets->rules[TAPVM_TARGET_PROCESS], current)))
		return id;
	/* The first may have left, or its id may be another's by now. */
	return id == targets->first ? -1 : targets->first;
}

static bool has_target(const struct tvm_targets *answers, s64 id)
{
	return (u64)id < PID_MAX_LIMIT && tapvm_is_target(targets_behind(answers), id);
}

static s64 next_target(const struct tvm_targets *answers, s64 after)
{
	const struct tapvm_targets *targets = targets_behind(answers);
	unsigned long from = clamp_t(s64, after, 0, PID_MAX_LIMIT) + 1, least = PID_MAX_LIMIT;
	u32 kind;

	for (kind = 0; kind < TAPVM_TARGET_SETS; kind++)
		if (targets->sets[kind])
			least = find_next_bit(targets->sets[kind], least, from);
	return least == PID_MAX_LIMIT ? 0 : least;
}

void tapvm_targets_init(struct tapvm_targets *targets)
{
	raw_spin_lock_init(&targets->lock);
	targets->first = -1;
	targets->answers.current_one = current_target;
	targets->answers.has = has_target;
	targets->answers.next = next_target;
}

static void drop_viewpoint(struct tvm_targets *answers)
{
	put_pid(answers->viewpoint[TVM_VIEWPOINT_ID]);
	put_cred(answers->viewpoint[TVM_VIEWPOINT_CREDENTIALS]);
}

/* These two keep the task's PID and user namespaces, even once it has ended. */
static int take_viewpoint(struct tvm_targets *answers, struct pid *id)
{
	struct task_struct *task = get_pid_task(id, PIDTYPE_PID);

	if (!task)
		return -ESRCH;
	drop_viewpoint(answers);
	answers->viewpoint[TVM_VIEWPOINT_ID] = get_pid(id);
	answers->viewpoint[TVM_VIEWPOINT_CREDENTIALS] = (void *)get_task_cred(task);
	put_task_struct(task);
	return 0;
}

int tapvm_targets_add(struct tapvm_targets *targets, const struct tapvm_target *target)
{
	struct tapvm_rule *rule;

	if (target->kind == TAPVM_TARGET_NAMESPACES) {
		struct pid *id = find_get_pid(target->number);
		int error = take_viewpoint(&targets->answers, id);

		put_pid(id);
		return error;
	}
	if (target->kind >= TAPVM_TARGET_SETS)
		return -EINVAL;
	if (targets->rule_count == TAPVM_MAX_TARGETS)
		return -E2BIG;
	rule = tapvm_make_rule(target);
	if (IS_ERR(rule))
		return PTR_ERR(rule);
	rule->next = targets->rules[target->kind];
	targets->rules[target->kind] = rule;
	targets->rule_count++;
	return 0;
}

int tapvm_targets_settle(struct tapvm_targets *targets, struct tvm_parameters *parameters)
{
	const struct tapvm_target first = { TAPVM_TARGET_PROCESS, parameters->target_pid };
	int error = parameters->target_pid ? tapvm_targets_add(targets, &first) : 0;

	if (error)
		return error;
	if (parameters->target_pid) {
		targets->first = pid_nr(targets->rules[TAPVM_TARGET_PROCESS]->process);
		parameters->target_pid = targets->first;
	}
	targets->answers.are_several = targets->rule_count > !!parameters->target_pid;
	if (targets->answers.viewpoint[TVM_VIEWPOINT_ID])
		return 0;
	return take_viewpoint(&targets->answers, task_tgid(current));
}

/* For the time of one change. */
static unsigned long lock_targets(struct tapvm_targets *targets)
	__acquires(RCU) __acquires(&targets->lock)
{
	unsigned long flags;

	rcu_read_lock();
	raw_spin_lock_irqsave(&targets->lock, flags);
	return flags;
}

static void unlock_targets(struct tapvm_targets *targets, unsigned long flags)
	__releases(&targets->lock) __releases(RCU)
{
	raw_spin_unlock_irqrestore(&targets->lock, flags);
	rcu_read_unlock();
}

static void put_in_set(struct tapvm_targets *targets, u32 kind, u32 id, bool belongs)
{
	if (targets->sets[kind])
		assign_bit(id, targets->sets[kind], belongs);
}

static void judge(struct tapvm_targets *targets, struct task_struct *process, bool is_of_family)
{
	put_in_set(targets, TAPVM_TARGET_PROCESS, process->pid, is_of_family);
	put_in_set(targets, TAPVM_TARGET_CGROUP, process->pid,
		   tapvm_is_in_cgroups(targets->rules[TAPVM_TARGET_CGROUP], process));
	put_in_set(targets, TAPVM_TARGET_NAME, process->pid,
		   tapvm_has_name(targets->rules[TAPVM_TARGET_NAME], process, process->comm));
}

static void forget(struct tapvm_targets *targets, u32 id)
{
	u32 kind;

	for (kind = 0; kind < TAPVM_TARGET_SETS; kind++)
		put_in_set(targets, kind, id, false);
}

/* This precedes sched_process_fork, so probes on that find the child. An orphan stays in. */
static void on_new_task(void *targets, struct task_struct *task, TAPVM_CLONE_FLAGS clone_flags)
{
	unsigned long flags = lock_targets(targets);

	if (thread_group_leader(task))
		judge(targets, task, tapvm_is_in_set(targets, TAPVM_TARGET_PROCESS, current->tgid));
	else
		forget(targets, task->pid);
	unlock_targets(targets, flags);
}

/* Later than the exit, so that probes on that still find the process. */
static void on_freed_task(void *targets, struct task_struct *task)
{
	unsigned long flags;

	if (!tapvm_is_target(targets, task->pid))
		return;
	flags = lock_targets(targets);
	if (!pid_task(find_pid_ns(task->pid, &init_pid_ns), PIDTYPE_PID))
		forget(targets, task->pid);
	unlock_targets(targets, flags);
}

/* The task is locked, and still has its old name. */
static void on_rename(void *data, struct task_struct *task, const char *name)
{
	struct tapvm_targets *targets = data;
	unsigned long flags = lock_targets(targets);

	if (targets->had_name && thread_group_leader(task)) {
		assign_bit(task->pid, targets->had_name,
			   tapvm_is_in_set(targets, TAPVM_TARGET_NAME, task->pid));
		put_in_set(targets, TAPVM_TARGET_NAME, task->pid,
			   tapvm_has_name(targets->rules[TAPVM_TARGET_NAME], task, name));
	}
	unlock_targets(targets, flags);
}

static void __maybe_unused on_move(void *data, struct cgroup *to, const char *path,
				   struct task_struct *task, bool with_threads)
{
	struct tapvm_targets *targets = data;
	unsigned long flags = lock_targets(targets);

	put_in_set(targets, TAPVM_TARGET_CGROUP, task->tgid,
		   tapvm_is_in_cgroups(targets->rules[TAPVM_TARGET_CGROUP], task));
	unlock_targets(targets, flags);
}

static const struct tapvm_hook hooks[] = {
#ifdef CONFIG_CGROUPS
	{ "cgroup_attach_task", on_move },
#endif
	{ "task_rename", on_rename },
	{ "task_newtask", on_new_task },
	{ "sched_process_free", on_freed_task },
	{}
};

/* Families need only the last two. */
static const struct tapvm_hook *hooks_for(const struct tapvm_targets *targets)
{
	return tapvm_targets_are_open(targets) ? hooks : &hooks[ARRAY_SIZE(hooks) - 3];
}

/* The tracer is not its own target merely by having been started from one. */
static bool is_of_family(const struct tapvm_targets *targets, struct task_struct *process)
{
	return tapvm_is_in_set(targets, TAPVM_TARGET_PROCESS, process->pid) ||
	       tapvm_is_named_by_id(targets->rules[TAPVM_TARGET_PROCESS], process) ||
	       (!same_thread_group(process, current) &&
		tapvm_is_in_set(targets, TAPVM_TARGET_PROCESS,
				rcu_dereference(process->real_parent)->tgid));
}

/* The list is in order of birth, so a parent is judged before its children. */
static void judge_existing(struct tapvm_targets *targets)
{
	struct task_struct *process;
	unsigned long flags;

	rcu_read_lock();
	for_each_process(process) {
		task_lock(process);
		flags = lock_targets(targets);
		if (pid_alive(process))
			judge(targets, process, is_of_family(targets, process));
		unlock_targets(targets, flags);
		task_unlock(process);
		if (targets->first < 0 && tapvm_is_target(targets, process->pid))
			targets->first = process->pid;
	}
	rcu_read_unlock();
}

static bool has_use_for_targets(const struct tvm_machine *machine)
{
	u32 i;

	for (i = 0; i < machine->image.site_count; i++)
		if (machine->image.sites[i].flags & TVM_SITE_SELECTS)
			return true;
	return machine->asks_about_targets;
}

bool tapvm_targets_follow(struct tapvm_targets *targets, struct tvm_machine *machine,
			  struct tvm_refusal *refusal)
{
	int error = IS_ENABLED(CONFIG_TRACEPOINTS) ? 0 : -ENOENT;
	u32 kind;

	if (!targets->rule_count || !has_use_for_targets(machine))
		return true;
	for (kind = 0; kind < TAPVM_TARGET_SETS && !error; kind++) {
		targets->sets[kind] = targets->rules[kind] ? tapvm_task_bits(machine) : NULL;
		error = targets->rules[kind] && !targets->sets[kind] ? -ENOMEM : 0;
	}
	if (!error && targets->rules[TAPVM_TARGET_NAME]) {
		targets->had_name = tapvm_task_bits(machine);
		error = targets->had_name ? 0 : -ENOMEM;
	}
	if (IS_ENABLED(CONFIG_TRACEPOINTS) && !error)
		error = tapvm_hook(hooks_for(targets), targets);
	if (!error) {
		judge_existing(targets);
		return true;
	}
	memset(targets->sets, 0, sizeof(targets->sets));
	if (error == -ENOMEM)
		return tvm_refuse(refusal, TVM_RULE_MEMORY, "there is no memory to follow its targets");
	return tvm_refuse(refusal, TVM_RULE_UNSUPPORTED,
			  "following its targets needs a kernel with CONFIG_TRACEPOINTS");
}

void tapvm_targets_unfollow(struct tapvm_targets *targets)
{
	if (IS_ENABLED(CONFIG_TRACEPOINTS) && memchr_inv(targets->sets, 0, sizeof(targets->sets)))
		tapvm_unhook(hooks_for(targets), targets);
	memset(targets->sets, 0, sizeof(targets->sets));
}

void tapvm_targets_release(struct tapvm_targets *targets)
{
	u32 kind;

	for (kind = 0; kind < TAPVM_TARGET_SETS; kind++)
		tapvm_free_rules(targets->rules[kind]);
	drop_viewpoint(&targets->answers);
}

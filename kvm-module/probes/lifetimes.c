// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Probes on the beginnings and ends of processes and threads. A handler runs in the task that it
 * is about. No tracepoint fires as a new task first runs, so its beginning waits for its first
 * system call or uprobe. By its end a task has lost its program, so that is noted beforehand.
 */
#include <linux/binfmts.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>

#include "kvm-module/hits/hit.h"
#include "kvm-module/probes/lifetimes.h"
#include "kvm-module/probes/selection.h"
#include "kvm-module/probes/tracepoints.h"

#define BEGIN 0

struct lifetime_probe {
	struct tapvm_attachment attachment;
	struct lifetime_probe *next;
	struct tapvm_selector selector;
	/* A bit for each task whose handler has yet to run. */
	unsigned long *due;
	/* TVM_PROCESS_* */
	u32 event;
	/* Until the existing tasks are marked, one that had run could be marked again. */
	bool is_ready;
};

struct tapvm_lifetimes {
	struct lifetime_probe *first;
	bool sees_syscalls;
};

/* A probe is whole before the list names it, and reading it depends on these loads. */
#define for_each_probe(probe, lifetimes) \
	for ((probe) = READ_ONCE((lifetimes)->first); (probe); (probe) = READ_ONCE((probe)->next))

static bool has_open_targets(const struct lifetime_probe *probe)
{
	return probe->selector.targets && tapvm_targets_are_open(probe->selector.targets);
}

static bool is_target_by_now(const struct lifetime_probe *probe)
{
	if (!has_open_targets(probe))
		return true;
	/* What ends at an exec is the old program, under the old name. */
	if (probe->event & TVM_PROCESS_END && !(current->flags & PF_EXITING))
		return tapvm_was_target(probe->selector.targets, current->tgid);
	return tapvm_selects_id(&probe->selector, current);
}

static void run_due(const struct tapvm_lifetimes *lifetimes, u32 event, u32 id)
{
	const struct lifetime_probe *probe;

	for_each_probe(probe, lifetimes)
		if (probe->event == event && test_bit(id, probe->due) && READ_ONCE(probe->is_ready) &&
		    is_target_by_now(probe) && test_and_clear_bit(id, probe->due) &&
		    !tapvm_is_loader(probe->attachment.machine)) {
			tapvm_note_meeting(&probe->selector);
			tapvm_hit(probe->attachment.handler, task_pt_regs(current), NULL, NULL);
		}
}

void tapvm_announce_task(const struct tapvm_lifetimes *lifetimes)
{
	run_due(lifetimes, BEGIN, current->tgid);
	run_due(lifetimes, BEGIN | TVM_PROCESS_THREAD, current->pid);
}

static bool is_selected(const struct lifetime_probe *probe, struct task_struct *task)
{
	if (!task->mm || task->flags & PF_KTHREAD)
		return false;
	if (tapvm_selects(&probe->selector, task))
		return true;
	/* One that can join at any moment is marked in any case, and is judged when it is due. */
	return has_open_targets(probe) && tapvm_runs(&probe->selector, task->mm);
}

static bool is_about(const struct lifetime_probe *probe, struct task_struct *task)
{
	return is_selected(probe, task) &&
	       thread_group_leader(task) == !(probe->event & TVM_PROCESS_THREAD);
}

static void on_birth(void *lifetimes, struct task_struct *parent, struct task_struct *child)
{
	const struct lifetime_probe *probe;

	for_each_probe(probe, (struct tapvm_lifetimes *)lifetimes)
		assign_bit(child->pid, probe->due, is_about(probe, child));
}

/* One program ends, and another begins. A thread that does this takes over its leader's id. */
static void on_exec(void *lifetimes, struct task_struct *task, pid_t old_id,
		    struct linux_binprm *unused)
{
	run_due(lifetimes, TVM_PROCESS_END | TVM_PROCESS_THREAD, old_id);
	run_due(lifetimes, TVM_PROCESS_END, task->tgid);
	on_birth(lifetimes, task, task);
	tapvm_announce_task(lifetimes);
}

static void on_death(void *lifetimes, TAPVM_EXITING(task))
{
	tapvm_announce_task(lifetimes);
	run_due(lifetimes, TVM_PROCESS_END | TVM_PROCESS_THREAD, task->pid);
	if (!atomic_read(&task->signal->live))
		run_due(lifetimes, TVM_PROCESS_END, task->tgid);
}

static void on_syscall(void *lifetimes, struct pt_regs *regs, long unused)
{
	tapvm_announce_task(lifetimes);
}

static const struct tapvm_hook task_hooks[] = {
	{ "sched_process_fork", on_birth },
	{ "sched_process_exec", on_exec },
	{ "sched_process_exit", on_death },
	{}
};

static const struct tapvm_hook syscall_hooks[] = {
	{ "sys_enter", on_syscall },
	{ "sys_exit", on_syscall },
	{}
};

/* Until its exec, the command of -c is only a copy of the loader. */
static bool is_held_command(const struct task_struct *task)
{
	return task->flags & PF_FORKNOEXEC &&
	       same_thread_group(rcu_dereference(task->real_parent), current);
}

/* Any thread speaks for its process, whose first thread may have exited. */
static void mark_existing(const struct lifetime_probe *probe)
{
	struct task_struct *process, *task;

	rcu_read_lock();
	for_each_process_thread(process, task) {
		task_lock(task);
		if (is_selected(probe, task) && !is_held_command(task)) {
			if (!(probe->event & TVM_PROCESS_THREAD))
				set_bit(task->tgid, probe->due);
			else if (!thread_group_leader(task))
				set_bit(task->pid, probe->due);
		}
		task_unlock(task);
	}
	rcu_read_unlock();
}

static void release_lifetimes(struct tapvm_probes *probes)
{
	struct tapvm_lifetimes *lifetimes = probes->lifetimes;

	WRITE_ONCE(probes->lifetimes, NULL);
	if (lifetimes->sees_syscalls)
		tapvm_unhook(syscall_hooks, lifetimes);
	tapvm_unhook(task_hooks, lifetimes);
}

/* The memory lasts as long as the machine, since uprobes may be looking at it. */
static int start_lifetimes(struct tapvm_probes *probes)
{
	struct tapvm_lifetimes *lifetimes;
	struct tvm_refusal unused;
	int error;

	lifetimes = tvm_allocate(probes->machine, sizeof(*lifetimes), "probes", &unused);
	error = lifetimes ? tapvm_hook(task_hooks, lifetimes) : -ENOMEM;
	if (error)
		return error;
	/* Uprobes may already be running. */
	smp_store_release(&probes->lifetimes, lifetimes);
	return 0;
}

static int attach_lifetime(struct tapvm_attachment *attachment)
{
	struct lifetime_probe *probe = container_of(attachment, typeof(*probe), attachment);
	struct tapvm_probes *probes = attachment->probes;
	struct lifetime_probe **link;
	int error;

	probe->event = attachment->site->amount;
	probe->due = tapvm_task_bits(attachment->machine);
	error = probe->due ? tapvm_select(attachment, &probe->selector) : -ENOMEM;
	if (!error && !probes->lifetimes)
		error = start_lifetimes(probes);
	if (error)
		return error;
	if (!(probe->event & TVM_PROCESS_END) && !probes->lifetimes->sees_syscalls) {
		error = tapvm_hook(syscall_hooks, probes->lifetimes);
		probes->lifetimes->sees_syscalls = !error;
	}
	if (error) {
		if (!probes->lifetimes->first)
			release_lifetimes(probes);
		return error;
	}
	for (link = &probes->lifetimes->first; *link; link = &(*link)->next)
		;
	/* Hits may be walking the list. */
	smp_store_release(link, probe);
	mark_existing(probe);
	WRITE_ONCE(probe->is_ready, true);
	return 0;
}

static void count_unannounced(const struct lifetime_probe *probe)
{
	const struct tapvm_attachment *attachment = &probe->attachment;
	struct task_struct *process, *task;

	rcu_read_lock();
	for_each_process_thread(process, task) {
		u32 id = probe->event & TVM_PROCESS_THREAD ? task->pid : task->tgid;

		if (!test_bit(id, probe->due) || same_thread_group(task, current))
			continue;
		task_lock(task);
		if (task->mm && tapvm_selects(&probe->selector, task) &&
		    test_and_clear_bit(id, probe->due))
			tvm_machine_skip(attachment->machine, attachment->index, TVM_SKIP_BEGINNING, 1);
		task_unlock(task);
	}
	rcu_read_unlock();
}

static void detach_lifetimes(struct tapvm_attachment **attachments, u32 count)
{
	const struct tapvm_lifetimes *lifetimes = attachments[0]->probes->lifetimes;
	const struct lifetime_probe *probe;

	release_lifetimes(attachments[0]->probes);
	for_each_probe(probe, lifetimes)
		if (!(probe->event & TVM_PROCESS_END))
			count_unannounced(probe);
}

const struct tapvm_probe_kind tapvm_process_kind = {
	.size = sizeof(struct lifetime_probe),
	.attach = attach_lifetime,
	.detach = detach_lifetimes,
};

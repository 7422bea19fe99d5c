// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/fs.h>
#include <linux/mm_types.h>
#include <linux/sched/signal.h>

#include "kvm-module/probes/files.h"
#include "kvm-module/probes/selection.h"
#include "kvm-module/probes/tracepoints.h"

unsigned long *tapvm_task_bits(struct tvm_machine *machine)
{
	struct tvm_refusal unused;

	return tvm_allocate(machine, BITS_TO_LONGS(PID_MAX_LIMIT) * sizeof(long), "probes", &unused);
}

bool tapvm_runs(const struct mm_struct *mm, const struct inode *program)
{
	const struct file *file;
	bool runs;

	rcu_read_lock();
	file = mm ? rcu_dereference(mm->exe_file) : NULL;
	runs = file && file_inode(file) == program;
	rcu_read_unlock();
	return runs;
}

/* Every birth sets or clears its id's bit, so an exit has nothing to do, and orphans stay in. */
static void inherit(void *family, struct task_struct *parent, struct task_struct *child)
{
	assign_bit(child->pid, family, thread_group_leader(child) && test_bit(parent->tgid, family));
}

static const struct tapvm_hook family_hooks[] = { { "sched_process_fork", inherit }, {} };

static bool descends_from(const struct task_struct *task, u32 ancestor)
{
	while (task->pid && task->tgid != ancestor)
		task = rcu_dereference(task->real_parent);
	return task->pid;
}

static int follow_family(struct tapvm_probes *probes)
{
	unsigned long *family = tapvm_task_bits(probes->machine);
	struct task_struct *task;
	int error = family ? tapvm_hook(family_hooks, family) : -ENOMEM;

	if (error)
		return error;
	probes->family = family;
	rcu_read_lock();
	for_each_process(task)
		if (descends_from(task, probes->machine->parameters.target_pid))
			set_bit(task->tgid, family);
	rcu_read_unlock();
	return 0;
}

/* The loader may be in a pid namespace. */
static int select_one(struct tvm_bytes digits, struct tapvm_selector *selector)
{
	char text[12];
	int local;

	if (digits.size >= sizeof(text))
		return -EINVAL;
	snprintf(text, sizeof(text), "%.*s", (int)digits.size, digits.data);
	if (kstrtoint(text, 10, &local))
		return -EINVAL;
	rcu_read_lock();
	selector->pid = pid_nr(find_vpid(local));
	rcu_read_unlock();
	return selector->pid ? 0 : -ESRCH;
}

int tapvm_select(struct tapvm_attachment *attachment, struct tapvm_selector *selector)
{
	struct tvm_bytes name = attachment->machine->image.strings[attachment->site->module];
	struct tapvm_probes *probes = attachment->probes;
	int error = 0;

	if (!(attachment->site->flags & TVM_SITE_SELECTS))
		return 0;
	/* Even for a site that has no use for it: a child must be in it before other hooks look. */
	if (probes->machine->parameters.target_pid && !probes->family)
		error = follow_family(probes);
	if (error)
		return error;
	if (tvm_is_path(name)) {
		const struct tapvm_file *file = tapvm_get_file(probes, attachment->site->module);

		if (IS_ERR(file))
			return PTR_ERR(file);
		selector->program = d_inode(file->path.dentry);
	} else if (name.size) {
		return select_one(name, selector);
	}
	selector->family = probes->family;
	return 0;
}

void tapvm_release_selection(struct tapvm_probes *probes)
{
	if (probes->family)
		tapvm_unhook(family_hooks, probes->family);
	probes->family = NULL;
}

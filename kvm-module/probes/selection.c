// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/fs.h>
#include <linux/mm_types.h>
#include <linux/sched/signal.h>

#include "kvm-module/probes/files.h"
#include "kvm-module/probes/hit.h"
#include "kvm-module/probes/selection.h"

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

/* The one process that uses some memory, where the kernel keeps track of that; else NULL. */
static struct task_struct *sole_user(struct mm_struct *mm)
{
#ifdef CONFIG_MEMCG
	struct task_struct *owner = rcu_dereference(mm->owner);

	/* One more user is whoever asks. A new task has yet to be judged. */
	if (owner && READ_ONCE(owner->__state) != TASK_NEW &&
	    atomic_read(&mm->mm_users) <= atomic_read(&owner->signal->live) + 1)
		return owner;
#endif
	return NULL;
}

static bool selects_a_user(const struct tapvm_selector *selector, struct mm_struct *mm)
{
	struct task_struct *process, *task = sole_user(mm);
	bool is_used = false;

	if (task)
		return tapvm_selects_id(selector, task->tgid);
	for_each_process_thread(process, task) {
		if (READ_ONCE(task->mm) != mm || READ_ONCE(task->__state) == TASK_NEW)
			continue;
		if (tapvm_selects_id(selector, task->tgid))
			return true;
		is_used = true;
	}
	/* It is a child's that is still being forked. */
	return !is_used;
}

bool tapvm_wants_breakpoint(const struct tapvm_selector *selector, struct mm_struct *mm)
{
	bool is_selected;

	if (selector->program && !tapvm_runs(mm, selector->program))
		return false;
	if (mm == current->mm && tapvm_is_loader(selector->attachment->machine))
		return false;
	if (!selector->pid && !selector->targets)
		return true;
	rcu_read_lock();
	is_selected = mm == current->mm ? tapvm_selects_id(selector, current->tgid) :
					  selects_a_user(selector, mm);
	rcu_read_unlock();
	if (is_selected)
		tapvm_note_meeting(selector);
	/* A breakpoint cannot be placed at the moment that a process joins, so it must be there. */
	return is_selected || (selector->targets && tapvm_targets_are_open(selector->targets));
}

/* The loader may be in a pid namespace. A thread stands for its process. */
static int select_one(struct tvm_bytes digits, struct tapvm_selector *selector)
{
	struct task_struct *task;
	char text[12];
	int local;

	if (digits.size >= sizeof(text))
		return -EINVAL;
	snprintf(text, sizeof(text), "%.*s", (int)digits.size, digits.data);
	if (kstrtoint(text, 10, &local))
		return -EINVAL;
	rcu_read_lock();
	task = pid_task(find_vpid(local), PIDTYPE_PID);
	selector->pid = task ? task->tgid : 0;
	rcu_read_unlock();
	return selector->pid ? 0 : -ESRCH;
}

bool tapvm_repeats_a_site(const struct tapvm_attachment *attachment, const struct tapvm_file *file)
{
	const struct tvm_site *site = attachment->site, *other;

	if (!file->has_other_names || !tvm_site_origin(site))
		return false;
	for (other = attachment->machine->image.sites; other < site; other++) {
		const struct tapvm_file *others;

		if (other->offset != site->offset || other->kind != site->kind ||
		    other->flags != site->flags || other->module != site->module ||
		    other->symbol == site->symbol)
			continue;
		others = tapvm_get_file(attachment->probes, other->symbol);
		if (!IS_ERR(others) && others->inode == file->inode)
			return true;
	}
	return false;
}

int tapvm_select(struct tapvm_attachment *attachment, struct tapvm_selector *selector)
{
	const struct tvm_site *site = attachment->site;
	struct tvm_bytes name = attachment->machine->image.strings[site->module];
	struct tapvm_probes *probes = attachment->probes;
	int error = 0;

	selector->attachment = attachment;
	if (!(site->flags & TVM_SITE_SELECTS))
		return 0;
	if (tvm_is_path(name)) {
		const struct tapvm_file *file = tapvm_get_file(probes, site->module);

		if (IS_ERR(file))
			return PTR_ERR(file);
		selector->program = d_inode(file->path.dentry);
	} else if (name.size) {
		error = select_one(name, selector);
	}
	if (!selector->pid && probes->targets.rule_count)
		selector->targets = &probes->targets;
	attachment->awaits_target = (selector->pid || selector->targets) &&
				    tvm_is_path(attachment->machine->image.strings[site->symbol]);
	return error;
}

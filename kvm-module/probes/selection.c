// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/fs.h>
#include <linux/magic.h>
#include <linux/mm_types.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "kvm-module/hits/hit.h"
#include "kvm-module/platform/compat.h"
#include "kvm-module/probes/files.h"
#include "kvm-module/probes/other_copies.h"
#include "kvm-module/probes/selection.h"
#include "kvm-module/probes/target_rules.h"

#define peek(to, from) (!copy_from_kernel_nofault(&(to), &(from), sizeof(to)))

/*
 * An overlay keeps the layer's file as its private data, or from Linux 6.13 on a structure that
 * starts with a pointer to it. No header says which, but a file never starts with a pointer.
 */
static const struct file *file_in_layer(const struct file *file)
{
	const struct file *const *kept, *first;
	const struct inode *inode;

	if (!peek(kept, file->private_data) || !peek(first, *kept))
		return NULL;
	return (unsigned long)first >= PAGE_OFFSET && peek(inode, first->f_inode) ?
	       first : (const struct file *)kept;
}

/*
 * The inode that mapping an overlay's file gives, only to compare. d_real_inode() can sleep from 6.5
 * on, and would follow a copy-up that the process has not. The reads are guarded, as prctl() can
 * replace a process's file meanwhile.
 */
static const struct inode *inode_in_layer(const struct file *file)
{
	const struct file_operations *overlay = file->f_op, *kind = overlay;
	const struct inode *inode;
	const struct file *layer;
	int depth;

	for (depth = 0; depth < FILESYSTEM_MAX_STACK_DEPTH && kind == overlay; depth++) {
		layer = file_in_layer(file);
		if (!layer || !peek(kind, layer->f_op))
			return NULL;
		file = layer;
	}
	return peek(inode, file->f_inode) ? inode : NULL;
}

static bool is_program(const struct file *file, const struct tapvm_file *program)
{
	const struct inode *inode = READ_ONCE(file->f_inode);
	const struct tapvm_file *twin = program;

	if (inode == program->inode)
		return true;
	/* Where it was named, it stays the program even once an overlay has copied it up. */
	do {
		if (inode == d_inode(twin->path.dentry))
			return true;
		twin = READ_ONCE(twin->twin);
	} while (twin != program);
	return inode && inode->i_sb->s_magic == OVERLAYFS_SUPER_MAGIC &&
	       inode_in_layer(file) == program->inode;
}

bool tapvm_runs(const struct tapvm_selector *selector, const struct mm_struct *mm)
{
	const struct file *file;
	bool runs;

	if (!selector->program)
		return true;
	rcu_read_lock();
	file = mm && !selector->is_repeat ? rcu_dereference(mm->exe_file) : NULL;
	runs = file && is_program(file, selector->program);
	rcu_read_unlock();
	return runs;
}

/* The one process that uses some memory, where the kernel keeps track of that; else NULL. */
static struct task_struct *sole_user(struct mm_struct *mm)
{
#ifdef CONFIG_MEMCG
	struct task_struct *owner = rcu_dereference(mm->owner);

	/* One more user is whoever asks. A new task has yet to be judged. */
	if (owner && tapvm_task_state(owner) != TASK_NEW &&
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
		return tapvm_selects_id(selector, task);
	for_each_process_thread(process, task) {
		if (READ_ONCE(task->mm) != mm || tapvm_task_state(task) == TASK_NEW)
			continue;
		if (tapvm_selects_id(selector, task))
			return true;
		is_used = true;
	}
	/* It is a child's that is still being forked. */
	return !is_used;
}

bool tapvm_wants_breakpoint(const struct tapvm_selector *selector, struct mm_struct *mm)
{
	bool is_selected;

	if (!tapvm_runs(selector, mm))
		return false;
	if (mm == current->mm && tapvm_is_loader(selector->attachment->machine))
		return false;
	if (!selector->pid && !selector->targets)
		return true;
	rcu_read_lock();
	is_selected = mm == current->mm ? tapvm_selects_id(selector, current) :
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
	struct tapvm_rule **held = &selector->attachment->probes->named_processes, *rule;
	struct tapvm_target target = { TAPVM_TARGET_PROCESS };
	char text[12];

	if (digits.size >= sizeof(text))
		return -EINVAL;
	snprintf(text, sizeof(text), "%.*s", (int)digits.size, digits.data);
	if (kstrtoint(text, 10, &target.number))
		return -EINVAL;
	rule = tapvm_make_rule(&target);
	if (IS_ERR(rule))
		return PTR_ERR(rule);
	selector->pid = rule->process;
	/* The sites of one point follow each other, and one hold does for them all. */
	if (*held && (*held)->process == rule->process) {
		tapvm_free_rules(rule);
		return 0;
	}
	rule->next = *held;
	*held = rule;
	return 0;
}

static bool has_twins(const struct tapvm_file *file)
{
	return !IS_ERR_OR_NULL(file) && file->twin != file;
}

/* Whether that string of the program is the given one, or another name for its file. */
static bool is_name_for(u32 name, u32 given, const struct tapvm_file *file)
{
	const struct tapvm_file *twin;

	if (name == given || !has_twins(file))
		return name == given;
	for (twin = file->twin; twin != file; twin = twin->twin)
		if (twin->name == name)
			return true;
	return false;
}

bool tapvm_repeats_a_site(const struct tapvm_attachment *attachment, const struct tapvm_file *file)
{
	const struct tvm_site *site = attachment->site, *other;
	const struct tapvm_file *program = NULL;

	if (!tvm_site_origin(site))
		return false;
	if (tvm_is_path(attachment->machine->image.strings[site->module]))
		program = tapvm_get_file(attachment->probes, site->module);
	if (!has_twins(file) && !has_twins(program))
		return false;
	for (other = attachment->machine->image.sites; other < site; other++) {
		if (other->offset != site->offset || other->kind != site->kind ||
		    other->flags != site->flags ||
		    (other->module == site->module && other->symbol == site->symbol))
			continue;
		if (is_name_for(other->module, site->module, program) &&
		    is_name_for(other->symbol, site->symbol, file))
			return true;
	}
	return false;
}

/* A target that runs the program has been met, even if it sleeps through the trace. */
static void meet_existing(const struct tapvm_selector *selector)
{
	struct task_struct *process, *task;

	rcu_read_lock();
	for_each_process_thread(process, task) {
		if (!tapvm_selects_id(selector, task))
			continue;
		task_lock(task);
		if (tapvm_runs(selector, task->mm))
			tapvm_note_meeting(selector);
		task_unlock(task);
	}
	rcu_read_unlock();
}

int tapvm_select(struct tapvm_attachment *attachment, struct tapvm_selector *selector)
{
	const struct tvm_site *site = attachment->site;
	struct tvm_bytes name = attachment->machine->image.strings[site->module];
	struct tapvm_probes *probes = attachment->probes;
	int error = 0;
	bool is_event;

	selector->attachment = attachment;
	if (!(site->flags & TVM_SITE_SELECTS))
		return 0;
	if (tvm_is_path(name)) {
		const struct tapvm_file *file = tapvm_get_file(probes, site->module);

		if (IS_ERR(file))
			return PTR_ERR(file);
		selector->program = file;
	} else if (name.size) {
		error = select_one(name, selector);
	}
	if (!selector->pid && probes->targets.rule_count)
		selector->targets = &probes->targets;
	is_event = !tvm_is_path(attachment->machine->image.strings[site->symbol]);
	selector->is_repeat = is_event && tapvm_repeats_a_site(attachment, NULL);
	attachment->awaits_target = (selector->pid || selector->targets) &&
				    (!is_event || selector->program);
	if (is_event && attachment->awaits_target && !selector->is_repeat)
		meet_existing(selector);
	return error ?: tapvm_watch_for_copies(selector);
}

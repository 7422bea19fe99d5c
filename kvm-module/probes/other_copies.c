// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/fs.h>
#include <linux/kprobes.h>
#include <linux/mm.h>
#include <linux/pid_namespace.h>
#include <linux/sched/mm.h>

#include "kvm-module/hits/growth.h"
#include "kvm-module/listeners/listener.h"
#include "kvm-module/platform/arch.h"
#include "kvm-module/platform/compat.h"
#include "kvm-module/platform/symbols.h"
#include "kvm-module/probes/files.h"
#include "kvm-module/probes/other_copies.h"

#define NAME_SIZE 128
/* Each new mapping of a file is its first argument. */
#define MAPPING_FUNCTION \
	(IS_ENABLED(CONFIG_PERF_EVENTS) ? "perf_event_mmap" : "vma_interval_tree_insert")

struct name {
	char file[NAME_SIZE];
	char with_folder[NAME_SIZE];
};

struct watch {
	struct watch *next;
	const struct tapvm_selector *selector;
	const struct tapvm_file *file;
	struct name name;
};

struct tapvm_copies {
	struct watch *first;
	/* The kernel has no tracepoint for a new mapping. */
	struct kprobe on_mapping;
	bool is_registered;
};

static void get_name(struct name *name, const struct dentry *entry)
{
	snprintf(name->file, NAME_SIZE, "%pd", entry);
	snprintf(name->with_folder, NAME_SIZE, "%pd2", entry);
}

/* A library may be of any version and in any folder. Roots differ, so no whole path is compared. */
static bool are_namesakes(const struct name *one, const struct name *other)
{
	const char *version = strstr(one->file, ".so.");

	if (version)
		return !strncmp(one->file, other->file, version - one->file + strlen(".so."));
	return !strcmp(one->with_folder, other->with_folder);
}

/* A site for all processes is for one path, so only what has come to be there stands for its file. */
static bool replaces(const struct watch *watch, const struct dentry *entry, const struct name *name)
{
	const struct dentry *own = watch->file->path.dentry;

	return READ_ONCE(own->d_parent) == READ_ONCE(entry->d_parent) &&
	       (!strcmp(watch->name.file, name->file) || d_unlinked(own) || d_unlinked(entry));
}

static bool is_meant(const struct watch *watch, const struct task_struct *task,
		     const struct vm_area_struct *area, const struct name *name)
{
	const struct tapvm_selector *selector = watch->selector;

	if (!are_namesakes(&watch->name, name))
		return false;
	if (watch->file != selector->program && !tapvm_runs(selector, area->vm_mm))
		return false;
	if (selector->pid || selector->targets)
		return tapvm_selects_id(selector, task);
	/* A program's libraries are wherever it finds them. */
	return (selector->program && watch->file != selector->program) ||
	       replaces(watch, tapvm_path_as_opened(area->vm_file)->dentry, name);
}

static void judge(const struct tapvm_copies *copies, const struct task_struct *task,
		  const struct vm_area_struct *area)
{
	const struct watch *watch;
	struct name name;

	if (!area->vm_file || !(area->vm_flags & VM_EXEC))
		return;
	for (watch = copies->first; watch; watch = watch->next)
		if (watch->file->inode == file_inode(area->vm_file))
			return;
	get_name(&name, tapvm_path_as_opened(area->vm_file)->dentry);
	for (watch = copies->first; watch; watch = watch->next) {
		if (is_meant(watch, task, area, &name)) {
			WRITE_ONCE(watch->selector->attachment->other_copy_of, watch->file->name + 1);
			return;
		}
	}
}

static int judge_new_mapping(struct kprobe *kprobe, struct pt_regs *regs)
{
	const struct vm_area_struct *area = (void *)tapvm_first_argument(regs);

	if (area->vm_mm == current->mm)
		judge(container_of(kprobe, struct tapvm_copies, on_mapping), current, area);
	return 0;
}

static bool can_mean(const struct tapvm_copies *copies, const struct task_struct *task)
{
	const struct watch *watch = copies->first;

	while (watch && !tapvm_selects_id(watch->selector, task))
		watch = watch->next;
	return watch;
}

/* Any thread's, since the first may have exited. */
static struct mm_struct *memory_of(struct task_struct *process)
{
	struct mm_struct *mm = NULL;
	struct task_struct *task;

	for_each_thread(process, task) {
		mm = get_task_mm(task);
		if (mm)
			break;
	}
	return mm;
}

static void judge_mappings(const struct tapvm_copies *copies, const struct task_struct *process,
			   struct mm_struct *mm)
{
	const struct vm_area_struct *area;

	/* The script must end even if a process is stuck with its lock. */
	if (!mmap_read_trylock(mm))
		return;
	for (area = find_vma(mm, 0); area; area = find_vma(mm, area->vm_end))
		judge(copies, process, area);
	mmap_read_unlock(mm);
}

/* These may have mapped a file before the trace, or before they became targets. */
static void judge_living(const struct tapvm_copies *copies)
{
	pid_t id;

	for (id = 0; ; id++) {
		struct task_struct *process;
		struct mm_struct *mm = NULL;

		rcu_read_lock();
		id = tapvm_id_from(id);
		process = id ? get_pid_task(find_pid_ns(id, &init_pid_ns), PIDTYPE_TGID) : NULL;
		if (process && pid_alive(process) && can_mean(copies, process))
			mm = memory_of(process);
		rcu_read_unlock();
		if (!id)
			return;
		if (mm) {
			judge_mappings(copies, process, mm);
			mmput(mm);
		}
		if (process)
			put_task_struct(process);
		cond_resched();
	}
}

static int add_watch(const struct tapvm_selector *selector, const struct tapvm_file *file)
{
	struct tapvm_probes *probes = selector->attachment->probes;
	struct watch *watch;

	if (!probes->copies)
		probes->copies = tvm_port_alloc(sizeof(*probes->copies));
	if (!probes->copies)
		return -ENOMEM;
	for (watch = probes->copies->first; watch; watch = watch->next)
		if (watch->file == file &&
		    watch->selector->attachment->site->module == selector->attachment->site->module)
			return 0;
	watch = tapvm_allocate_claimed(&probes->room, sizeof(*watch));
	if (!watch)
		return -ENOMEM;
	*watch = (struct watch){ probes->copies->first, selector, file };
	get_name(&watch->name, file->path.dentry);
	probes->copies->first = watch;
	return 0;
}

int tapvm_watch_for_copies(const struct tapvm_selector *selector)
{
	const struct tapvm_attachment *attachment = selector->attachment;
	int error = selector->program ? add_watch(selector, selector->program) : 0;
	const struct tapvm_file *file;

	if (error || !tvm_is_path(attachment->machine->image.strings[attachment->site->symbol]))
		return error;
	file = tapvm_get_file(attachment->probes, attachment->site->symbol);
	return IS_ERR(file) ? PTR_ERR(file) : add_watch(selector, file);
}

static unsigned long mapping_function __maybe_unused;

void tapvm_copies_start(struct tapvm_probes *probes)
{
	struct tapvm_copies *copies = probes->copies;

	if (!copies)
		return;
	copies->on_mapping.symbol_name = MAPPING_FUNCTION;
#ifdef TAPVM_FTRACE_SITE_SIZE
	if (tapvm_is_ftrace_site(tapvm_find_symbol(MAPPING_FUNCTION, &mapping_function)))
		copies->on_mapping.offset = TAPVM_FTRACE_SITE_SIZE;
#endif
	copies->on_mapping.pre_handler = judge_new_mapping;
	/* Should the kernel refuse, the processes that outlive the script are still judged. */
	copies->is_registered = !register_kprobe(&copies->on_mapping);
}

void tapvm_copies_finish(struct tapvm_probes *probes)
{
	struct tapvm_copies *copies = probes->copies;

	if (!copies)
		return;
	if (copies->is_registered)
		unregister_kprobe(&copies->on_mapping);
	judge_living(copies);
	while (copies->first) {
		struct watch *watch = copies->first;

		copies->first = watch->next;
		tapvm_free_claimed(&probes->room, watch, sizeof(*watch));
	}
	tvm_port_free(copies);
	probes->copies = NULL;
}

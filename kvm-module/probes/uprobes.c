// SPDX-License-Identifier: GPL-2.0-or-later
/* Probes on the instructions of programs and libraries, and on the returns of their functions. */
#include <linux/fs.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>

#include "kvm-module/platform/compat.h"
#include "kvm-module/probes/files.h"
#include "kvm-module/probes/hit.h"
#include "kvm-module/probes/lifetimes.h"
#include "kvm-module/probes/selection.h"
#include "kvm-module/probes/thumb_returns.h"
#include "kvm-module/probes/user_calls.h"

struct user_probe {
	struct tapvm_attachment attachment;
	struct tapvm_selector selector;
	struct tapvm_uprobe uprobe;
	/* Of a return probe that has something to do at the entry too; else NULL. */
	struct tapvm_calls *calls;
	const struct tapvm_file *file;
	bool has_thumb_callers;
};

static struct user_probe *probe_behind(struct uprobe_consumer *consumer)
{
	return container_of(consumer, struct user_probe, uprobe.consumer);
}

/* Breakpoints are shared with other sites and tracers, and a fork copies them. */
static __always_inline bool is_wanted(const struct user_probe *probe)
{
	return tapvm_selects(&probe->selector, current) && !tapvm_is_loader(probe->attachment.machine);
}

static __always_inline bool run(const struct user_probe *probe, const struct tvm_probe *handler,
				struct pt_regs *regs, unsigned long address, char *slots)
{
	const struct tapvm_lifetimes *lifetimes = READ_ONCE(probe->attachment.probes->lifetimes);
	struct tvm_user_hit hit = {
		.file = (unsigned long)probe->uprobe.inode,
		.base = address - (unsigned long)probe->attachment.site->spread,
		.address = address,
	};

	if (IS_ENABLED(CONFIG_HAVE_SYSCALL_TRACEPOINTS) && unlikely(lifetimes))
		tapvm_announce_task(lifetimes);
	return tapvm_hit(handler, regs, slots, &hit);
}

static int on_user_instruction(struct uprobe_consumer *consumer, struct pt_regs *regs)
{
	const struct user_probe *probe = probe_behind(consumer);

	if (is_wanted(probe))
		run(probe, probe->attachment.handler, regs, instruction_pointer(regs), NULL);
	return 0;
}

static noinline bool run_with_slots(const struct user_probe *probe, const struct tvm_probe *handler,
				    struct pt_regs *regs, unsigned long address, char *slots)
{
	return run(probe, handler, regs, address, slots);
}

static int on_user_entry(struct uprobe_consumer *consumer, struct pt_regs *regs)
{
	struct user_probe *probe = probe_behind(consumer);
	struct tvm_machine *machine = probe->attachment.machine;
	u32 site = probe->attachment.index;
	const struct tvm_probe *saver = &machine->sites[site].entry_handler;
	bool is_too_deep = current->utask->depth >= MAX_URETPROBE_DEPTH;
	struct tapvm_call *call = NULL;

	if (tapvm_is_called_from_thumb(regs))
		probe->has_thumb_callers = true;
	if ((!probe->calls && !is_too_deep) || !is_wanted(probe))
		return 0;
	if (!is_too_deep)
		call = tapvm_call_begin(probe->calls, site, user_stack_pointer(regs));
	if (!call) {
		tvm_machine_skip(machine, site, TVM_SKIP_RETURN, 1);
		return 0;
	}
	tvm_clear_entry_slots(machine, site, call->slots);
	if (saver->code && !run_with_slots(probe, saver, regs, instruction_pointer(regs), call->slots))
		tapvm_call_end(probe->calls, call);
	return 0;
}

/*
 * The kernel is about to return to the caller of a call that longjmp() abandoned. Going back to its
 * trampoline, at the start of its own mapping, has it try the next call instead.
 */
static void retry_return(struct pt_regs *regs)
{
#ifdef CONFIG_ARM
	VMA_ITERATOR(areas, current->mm, 0);
	struct vm_area_struct *area;

	mmap_read_lock(current->mm);
	for_each_vma(areas, area) {
		const char *name = area->vm_ops && area->vm_ops->name ? area->vm_ops->name(area) : NULL;

		if (name && !strcmp(name, "[uprobes]")) {
			regs->ARM_pc = area->vm_start;
			regs->ARM_cpsr &= ~PSR_T_BIT;
		}
	}
	mmap_read_unlock(current->mm);
#endif
}

static int on_user_return(struct uprobe_consumer *consumer, unsigned long function,
			  struct pt_regs *regs)
{
	const struct user_probe *probe = probe_behind(consumer);
	struct tapvm_call *call = NULL;

	tapvm_mend_thumb_return(regs);
	if (probe->calls) {
		call = tapvm_call_returning(probe->calls, probe->attachment.index,
					    user_stack_pointer(regs));
		/* It began before the script did, or has been counted as missed. */
		if (!call)
			return 0;
	}
	if (TAPVM_ABANDONED_CALLS_RETURN && call && call->stack < user_stack_pointer(regs))
		retry_return(regs);
	else if (is_wanted(probe))
		run_with_slots(probe, probe->attachment.handler, regs, function,
			       call ? call->slots : NULL);
	if (call)
		tapvm_call_end(probe->calls, call);
	return 0;
}

/* Decides which processes get the breakpoint, so that the others run at full speed. */
static TAPVM_UPROBE_FILTER(wants_breakpoint, consumer, mm)
{
	const struct user_probe *probe = probe_behind(consumer);
	const struct tapvm_selector *selector = &probe->selector;
	struct task_struct *process, *task;
	bool is_selected = false, is_owned = false;

	if (mm == current->mm)
		return is_wanted(probe);
	if (selector->program && !tapvm_runs(mm, selector->program))
		return false;
	if (!selector->pid && !selector->family)
		return true;
	rcu_read_lock();
	for_each_process_thread(process, task) {
		if (READ_ONCE(task->mm) != mm)
			continue;
		is_owned = true;
		is_selected |= tapvm_selects_id(selector, task->tgid);
	}
	rcu_read_unlock();
	/* A child that is still being forked is in no list. */
	return is_selected || !is_owned;
}

static int attach_uprobe(struct tapvm_attachment *attachment)
{
	struct user_probe *probe = container_of(attachment, typeof(*probe), attachment);
	struct uprobe_consumer *consumer = &probe->uprobe.consumer;
	const struct tvm_site *site = attachment->site;
	const struct tapvm_file *file = tapvm_get_file(attachment->probes, site->symbol);
	bool saves = site->kind == TVM_PROBE_URETPROBE &&
		     (TAPVM_ABANDONED_CALLS_RETURN || site->entry_handler ||
		      tvm_entry_slots_size(attachment->machine, attachment->index));
	int error = IS_ERR(file) ? PTR_ERR(file) : tapvm_select(attachment, &probe->selector);

	if (!error && saves)
		error = tapvm_calls_prepare(attachment->probes);
	if (error)
		return error;
	if (site->offset >= i_size_read(file->inode) || site->amount >= i_size_read(file->inode))
		return -EINVAL;
	probe->calls = saves ? attachment->probes->calls : NULL;
	probe->file = file;
	probe->uprobe.inode = file->inode;
	probe->uprobe.offset = site->offset;
	consumer->filter = wants_breakpoint;
	consumer->handler = site->kind == TVM_PROBE_UPROBE ? on_user_instruction : on_user_entry;
	consumer->ret_handler = site->kind == TVM_PROBE_UPROBE ? NULL : on_user_return;
	return tapvm_uprobe_add(&probe->uprobe, site->amount);
}

static void detach_uprobes(struct tapvm_attachment **attachments, u32 count)
{
	while (count--) {
		struct user_probe *probe = container_of(attachments[count], typeof(*probe), attachment);

		if (IS_ENABLED(CONFIG_ARM) && probe->has_thumb_callers)
			tapvm_keep_thumb_returns(probe->file, probe->uprobe.offset);
		tapvm_uprobe_remove(&probe->uprobe);
		cond_resched();
	}
	tapvm_uprobes_sync();
}

const struct tapvm_probe_kind tapvm_uprobe_kind = {
	.size = sizeof(struct user_probe),
	.attach = attach_uprobe,
	.detach = detach_uprobes,
	.runs_newest_first = true,
};

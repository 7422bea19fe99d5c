// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/completion.h>
#include <linux/file.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>

#include "kvm-module/hits/growth.h"
#include "kvm-module/platform/compat.h"
#include "kvm-module/platform/user_call_sites.h"
#include "kvm-module/platform/user_words.h"
#include "kvm-module/probes/user_callers.h"
#include "kvm-module/probes/user_returns.h"
#include "kvm-module/probes/user_sites.h"

/* The kernel may make the worker wait for the very hit that waits for it. */
#define PATIENCE (2 * HZ)

struct caller {
	struct rb_node node;
	/* Of the return address. */
	loff_t offset;
	/* It may be past some padding. */
	struct tapvm_uprobe arrival;
	/* On the call, whose next run shows that the last one will not come back. It may be unused. */
	struct tapvm_uprobe departure;
	/* The first that needed it. It serves all that select alike. */
	const struct tapvm_user_site *site;
	struct file *file;
	struct work_struct work;
	struct completion tried;
	u8 call_size;
	bool is_64_bit;
	bool is_signal_return;
	int error;
};

struct tapvm_callers {
	/* Guards the tree, from which nothing is removed while there are hits. */
	struct mutex lock;
	struct rb_root tree;
};

/* Has `step` see the task at the return address. */
static int visit(const struct caller *caller, const struct tapvm_uprobe *at, struct pt_regs *regs,
		 void (*step)(const struct tapvm_user_site *site, struct pt_regs *regs))
{
	unsigned long address = instruction_pointer(regs);

	instruction_pointer_set(regs, address - (at->offset - caller->offset));
	step(caller->site, regs);
	instruction_pointer_set(regs, address);
	return 0;
}

#define caller_behind(self, member) container_of(self, struct caller, member.consumer)

static TAPVM_UPROBE_HANDLER(on_arrival, consumer, regs)
{
	const struct caller *caller = caller_behind(consumer, arrival);

	return visit(caller, &caller->arrival, regs, tapvm_arrive_in_caller);
}

static TAPVM_UPROBE_HANDLER(on_departure, consumer, regs)
{
	const struct caller *caller = caller_behind(consumer, departure);

	return visit(caller, &caller->departure, regs, tapvm_leave_caller);
}

static TAPVM_UPROBE_FILTER(wants_arrival, consumer, mm)
{
	return tapvm_wants_breakpoint(&caller_behind(consumer, arrival)->site->selector, mm);
}

static TAPVM_UPROBE_FILTER(wants_departure, consumer, mm)
{
	return tapvm_wants_breakpoint(&caller_behind(consumer, departure)->site->selector, mm);
}

/* A breakpoint amid an instruction would change it, so where the call starts must be certain. */
static int place_departure(struct caller *caller, const u8 *code)
{
	u32 sizes = tapvm_call_sizes(code, caller->is_64_bit);

	if (hweight32(sizes) > 1)
		sizes &= BIT(caller->call_size);
	if (!sizes)
		return -EINVAL;
	caller->departure.inode = caller->arrival.inode;
	caller->departure.offset = caller->offset - __ffs(sizes);
	return 0;
}

/* The address came from the program's stack. The process's copy of the code has breakpoints in it. */
static int find_places(struct caller *caller)
{
	loff_t offset = caller->offset, start = max_t(loff_t, offset - TAPVM_CODE_AROUND, 0);
	u8 *around = tvm_port_alloc(2 * TAPVM_CODE_AROUND), *code = around + TAPVM_CODE_AROUND;
	size_t before = offset - start;
	int distance = -EINVAL;

	if (around && kernel_read(caller->file, code - before, before + TAPVM_CODE_AROUND, &start) > 0 &&
	    start > offset && (caller->is_signal_return || !place_departure(caller, code)))
		distance = tapvm_room_for_breakpoint(code);
	tvm_port_free(around);
	caller->arrival.offset = offset + distance;
	return min(distance, 0);
}

static void remove_departure(struct caller *caller)
{
	if (caller->departure.inode)
		tapvm_uprobe_remove(&caller->departure);
}

static int add_breakpoints(struct caller *caller)
{
	int error = caller->departure.inode ? tapvm_uprobe_add(&caller->departure, 0) : 0;

	if (error)
		return error;
	error = tapvm_uprobe_add(&caller->arrival, 0);
	if (error)
		remove_departure(caller);
	return error;
}

/* A hit holds a lock of its own uprobe, so it cannot register another. */
static void register_caller(struct work_struct *work)
{
	struct caller *caller = container_of(work, typeof(*caller), work);

	caller->error = find_places(caller) ?: add_breakpoints(caller);
	complete_all(&caller->tried);
}

static int compare_callers(const void *key, const struct rb_node *node)
{
	const struct caller *one = key, *other = rb_entry(node, struct caller, node);

	if (one->arrival.inode != other->arrival.inode)
		return one->arrival.inode < other->arrival.inode ? -1 : 1;
	if (one->offset != other->offset)
		return one->offset < other->offset ? -1 : 1;
	if (one->site->goroutine != other->site->goroutine)
		return one->site->goroutine < other->site->goroutine ? -1 : 1;
	if (tapvm_sites_select_alike(one->site, other->site))
		return 0;
	return one->site->attachment.site->module < other->site->attachment.site->module ? -1 : 1;
}

static bool is_before(struct rb_node *node, const struct rb_node *other)
{
	return compare_callers(rb_entry(node, struct caller, node), other) < 0;
}

/* A signal's handler returns to code that never called it. */
static bool is_signal_return(unsigned long address)
{
	const struct sighand_struct *handlers = rcu_dereference_protected(current->sighand, true);
	u32 i;

	for (i = 0; i < ARRAY_SIZE(handlers->action); i++)
		if (address == tapvm_restorer_of(&handlers->action[i]))
			return true;
	return false;
}

static struct caller *add_caller(struct tapvm_callers *callers, const struct caller *key,
				 unsigned long address)
{
	struct caller *caller = tapvm_allocate_claimed(&key->site->attachment.probes->room, sizeof(*caller));

	if (!caller)
		return NULL;
	*caller = *key;
	get_file(caller->file);
	caller->error = -EAGAIN;
	caller->arrival.consumer.handler = on_arrival;
	caller->arrival.consumer.filter = wants_arrival;
	caller->departure.consumer.handler = on_departure;
	caller->departure.consumer.filter = wants_departure;
	caller->is_64_bit = word_size(current_pt_regs()) == 8;
	caller->is_signal_return = is_signal_return(address);
	init_completion(&caller->tried);
	INIT_WORK(&caller->work, register_caller);
	rb_add(&caller->node, &callers->tree, is_before);
	queue_work(system_dfl_wq, &caller->work);
	return caller;
}

/* The kernel sets breakpoints only in code that is a private copy of a file. Holds the file. */
static bool locate(struct caller *key, unsigned long address)
{
	struct vm_area_struct *area;

	mmap_read_lock(current->mm);
	area = vma_lookup(current->mm, address);
	if (area && area->vm_file &&
	    (area->vm_flags & (VM_EXEC | VM_WRITE | VM_MAYSHARE | VM_HUGETLB)) == VM_EXEC) {
		key->file = get_file(area->vm_file);
		key->arrival.inode = file_inode(key->file);
		key->offset = ((loff_t)area->vm_pgoff << PAGE_SHIFT) + (address - area->vm_start);
	}
	mmap_read_unlock(current->mm);
	return key->file;
}

bool tapvm_watch_caller(const struct tapvm_call *call, u8 call_size)
{
	struct tapvm_callers *callers = call->site->attachment.probes->callers;
	struct caller key = { .site = call->site, .call_size = call_size }, *caller;

	if (call->has_thumb_caller || !tapvm_can_probe_calls() || !locate(&key, call->return_address))
		return false;
	mutex_lock(&callers->lock);
	caller = rb_entry_safe(rb_find(&key, &callers->tree, compare_callers), struct caller, node) ?:
		 add_caller(callers, &key, call->return_address);
	mutex_unlock(&callers->lock);
	fput(key.file);
	return caller && wait_for_completion_killable_timeout(&caller->tried, PATIENCE) > 0 &&
	       (!caller->error || caller->error == -ENOENT);
}

int tapvm_callers_prepare(struct tapvm_probes *probes)
{
	if (probes->callers)
		return 0;
	probes->callers = tvm_port_alloc(sizeof(*probes->callers));
	if (!probes->callers)
		return -ENOMEM;
	mutex_init(&probes->callers->lock);
	return 0;
}

void tapvm_callers_release(struct tapvm_probes *probes)
{
	struct caller *caller, *next;

	if (!probes->callers)
		return;
	rbtree_postorder_for_each_entry_safe(caller, next, &probes->callers->tree, node) {
		cancel_work_sync(&caller->work);
		if (!caller->error) {
			tapvm_uprobe_remove(&caller->arrival);
			remove_departure(caller);
		}
		cond_resched();
	}
	tapvm_uprobes_sync();
	rbtree_postorder_for_each_entry_safe(caller, next, &probes->callers->tree, node) {
		fput(caller->file);
		tapvm_free_claimed(&probes->room, caller, sizeof(*caller));
	}
	tvm_port_free(probes->callers);
	probes->callers = NULL;
}

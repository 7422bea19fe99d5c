// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/binfmts.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/sizes.h>

#include "kvm-module/hits/growth.h"
#include "kvm-module/platform/compat.h"
#include "kvm-module/probes/tracepoints.h"
#include "kvm-module/probes/user_calls.h"
#include "kvm-module/probes/user_sites.h"

struct tapvm_calls {
	/* Never taken by a handler or in an interrupt. */
	raw_spinlock_t lock;
	unsigned long holder_flags;
	/* The first call of each list. A process's lie together. */
	struct rb_root frames;
	struct tapvm_call *spare;
	u32 in_use;
	u32 size;
	struct tapvm_growth growth;
	char *tiers[TAPVM_MOST_TIERS];
};

/* A signal's frame holds the registers, of which some CPUs have many. */
#define LEAST_SIGNAL_FRAME	SZ_256
#define LARGEST_SIGNAL_FRAME	SZ_32K

#define call_at(tree_node) rb_entry_safe(tree_node, struct tapvm_call, node)

static int compare_processes(const void *key, const struct rb_node *node)
{
	unsigned long one = *(const unsigned long *)key, other = call_at(node)->frame.process;

	return one < other ? -1 : one > other;
}

static __always_inline int compare_frames(const void *key, const struct rb_node *node)
{
	const struct tapvm_frame *one = key, *other = &rb_entry(node, struct tapvm_call, node)->frame;

	if (one->process != other->process)
		return one->process < other->process ? -1 : 1;
	if (one->goroutine != other->goroutine)
		return one->goroutine < other->goroutine ? -1 : 1;
	return one->position < other->position ? -1 : one->position > other->position;
}

static __always_inline bool is_before(struct rb_node *node, const struct rb_node *other)
{
	return compare_frames(&rb_entry(node, struct tapvm_call, node)->frame, other) < 0;
}

/* A signal's delivery takes this inside the task's siglock, which an interrupt here could want. */
static void lock_calls(struct tapvm_calls *calls) __acquires(&calls->lock)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&calls->lock, flags);
	calls->holder_flags = flags;
}

static void unlock_calls(struct tapvm_calls *calls) __releases(&calls->lock)
{
	raw_spin_unlock_irqrestore(&calls->lock, calls->holder_flags);
}

/* These two need the lock. */
static struct tapvm_call *take_spare(struct tapvm_calls *calls)
{
	struct tapvm_call *call = calls->spare;

	if (call) {
		calls->spare = call->next;
		calls->in_use++;
	}
	if (calls->in_use > calls->growth.items / 2)
		tapvm_growth_note(&calls->growth, tapvm_tiers_ready(&calls->growth) - 1);
	return call;
}

static struct tapvm_call *take_list(struct tapvm_calls *calls, struct rb_node *node)
{
	if (node)
		rb_erase(node, &calls->frames);
	return call_at(node);
}

struct tapvm_call *tapvm_calls_take(struct tapvm_calls *calls, const struct tapvm_frame *frame)
{
	struct tapvm_call *list;

	lock_calls(calls);
	list = take_list(calls, rb_find(frame, &calls->frames, compare_frames));
	unlock_calls(calls);
	return list;
}

void tapvm_calls_put(struct tapvm_calls *calls, const struct tapvm_frame *frame,
		     struct tapvm_call *list)
{
	if (!list)
		return;
	list->frame = *frame;
	list->thread = current->pid;
	lock_calls(calls);
	rb_add(&list->node, &calls->frames, is_before);
	unlock_calls(calls);
}

struct tapvm_call *tapvm_call_add(struct tapvm_calls *calls, struct tapvm_call **link,
				  const struct tapvm_user_site *site, enum tapvm_call_state state)
{
	struct tapvm_call *call;

	if (unlikely(!READ_ONCE(calls->spare)))
		tapvm_growth_wait(&calls->growth);
	lock_calls(calls);
	call = take_spare(calls);
	unlock_calls(calls);
	if (call) {
		*call = (struct tapvm_call){ .next = *link, .site = site, .state = state };
		*link = call;
	}
	return call;
}

void tapvm_count_missed(const struct tapvm_user_site *site)
{
	tvm_machine_skip(site->attachment.machine, site->attachment.index, TVM_SKIP_RETURN, 1);
}

void tapvm_call_drop(struct tapvm_calls *calls, struct tapvm_call **link)
{
	struct tapvm_call *call = *link;

	if (call->is_out_of_sight)
		tapvm_count_missed(call->site);
	*link = call->next;
	lock_calls(calls);
	call->next = calls->spare;
	calls->spare = call;
	calls->in_use--;
	unlock_calls(calls);
}

/* That of the process, or with NULL of any. Returns whether there was one. */
static bool drop_a_frame(struct tapvm_calls *calls, const unsigned long *process)
{
	struct tapvm_call *list;

	lock_calls(calls);
	list = take_list(calls, process ? rb_find(process, &calls->frames, compare_processes) :
					  calls->frames.rb_node);
	unlock_calls(calls);
	if (!list)
		return false;
	while (list)
		tapvm_call_drop(calls, &list);
	return true;
}

static void forget_program(void *calls, struct task_struct *task, pid_t old_id,
			   struct linux_binprm *unused)
{
	unsigned long process = task->tgid;

	while (drop_a_frame(calls, &process))
		;
}

/* The calls that a thread began may go on in another. */
static void forget_ended_process(void *calls, TAPVM_EXITING(task))
{
	if (!atomic_read(&task->signal->live))
		forget_program(calls, task, 0, NULL);
}

static struct tapvm_call *copy_list(struct tapvm_calls *calls, const struct tapvm_call *call)
{
	struct tapvm_call *list = NULL, **link = &list;

	for (; call; call = call->next) {
		struct tapvm_call *copy = take_spare(calls);

		if (!copy) {
			tapvm_count_missed(call->site);
			continue;
		}
		memcpy(copy, call, calls->size);
		copy->next = NULL;
		*link = copy;
		link = &copy->next;
	}
	return list;
}

/* The process's next list after that frame, or NULL. It needs the lock. */
static struct tapvm_call *list_after(struct tapvm_calls *calls, const struct tapvm_frame *frame)
{
	struct rb_node *node = calls->frames.rb_node;
	struct tapvm_call *next = NULL;

	while (node) {
		if (compare_frames(frame, node) < 0) {
			next = call_at(node);
			node = node->rb_left;
		} else {
			node = node->rb_right;
		}
	}
	return next && next->frame.process == frame->process ? next : NULL;
}

/* The child of a fork returns from all that the forking thread was in. Other hits go on meanwhile. */
static void copy_calls(void *data, struct task_struct *parent, struct task_struct *child)
{
	struct tapvm_frame frame = { .process = parent->tgid };
	struct tapvm_calls *calls = data;
	struct tapvm_call *list, *copy;

	if (same_thread_group(parent, child))
		return;
	do {
		lock_calls(calls);
		list = list_after(calls, &frame);
		if (list)
			frame = list->frame;
		copy = list && list->thread == parent->pid ? copy_list(calls, list) : NULL;
		if (copy) {
			copy->frame = (struct tapvm_frame){ child->tgid, frame.goroutine, frame.position };
			copy->thread = child->pid;
			rb_add(&copy->node, &calls->frames, is_before);
		}
		unlock_calls(calls);
	} while (list);
}

void tapvm_calls_overtake(struct tapvm_call *list, unsigned long return_address)
{
	/* The buried calls may be many, and those that follow a marked one are marked. */
	for (; list && !(list->is_overtaken && list->state == TAPVM_CALL_BURIED); list = list->next)
		list->is_overtaken |= list->return_address == return_address;
}

/* No instruction calls a signal's handler. Its frame comes a little below the top of its stack. */
static void overtake_handlers(void *data, int signal, struct kernel_siginfo *unused,
			      struct k_sigaction *action)
{
	unsigned long top = user_stack_pointer(current_pt_regs());
	struct tapvm_frame frame = { .process = current->tgid };
	struct tapvm_calls *calls = data;
	struct tapvm_call *list;

	if (action->sa.sa_flags & SA_ONSTACK && !sas_ss_flags(top))
		top = current->sas_ss_sp + current->sas_ss_size;
	frame.position = top - min_t(unsigned long, top, LARGEST_SIGNAL_FRAME);
	lock_calls(calls);
	while ((list = list_after(calls, &frame)) && !list->frame.goroutine &&
	       list->frame.position + LEAST_SIGNAL_FRAME < top) {
		if (list->thread == current->pid)
			tapvm_calls_overtake(list, tapvm_restorer_of(action));
		frame = list->frame;
	}
	unlock_calls(calls);
}

static const struct tapvm_hook call_hooks[] = {
	{ "sched_process_exit", forget_ended_process },
	{ "sched_process_exec", forget_program },
	{ "sched_process_fork", copy_calls },
	{ "signal_deliver", overtake_handlers },
	{}
};

static int add_tier(struct tapvm_growth *growth, u32 count)
{
	struct tapvm_calls *calls = container_of(growth, typeof(*calls), growth);
	char *tier = tvm_port_alloc(array_size(count, calls->size));
	struct tapvm_call *last = (struct tapvm_call *)tier, *call = last;

	if (!tier)
		return -ENOMEM;
	calls->tiers[growth->tiers] = tier;
	while (--count) {
		tier += calls->size;
		((struct tapvm_call *)tier)->next = call;
		call = (struct tapvm_call *)tier;
	}
	lock_calls(calls);
	last->next = calls->spare;
	calls->spare = call;
	unlock_calls(calls);
	return 0;
}

static void free_calls(struct tapvm_calls *calls)
{
	u32 tier;

	while (drop_a_frame(calls, NULL))
		cond_resched();
	tapvm_growth_end(&calls->growth);
	for (tier = 0; tier < calls->growth.tiers; tier++)
		tvm_port_free(calls->tiers[tier]);
	tvm_port_free(calls);
}

int tapvm_calls_prepare(struct tapvm_probes *probes)
{
	const struct tvm_machine *machine = probes->machine;
	struct tapvm_calls *calls;
	u32 size = 0, i;
	int error;

	if (probes->calls)
		return 0;
	for (i = 0; i < machine->image.site_count; i++)
		if (machine->image.sites[i].kind == TVM_PROBE_URETPROBE)
			size = max(size, tvm_entry_slots_size(machine, i));
	calls = tvm_port_alloc(sizeof(*calls));
	if (!calls)
		return -ENOMEM;
	raw_spin_lock_init(&calls->lock);
	calls->size = sizeof(struct tapvm_call) + ALIGN(size, sizeof(s64));
	error = tapvm_growth_start(&calls->growth, &probes->room, calls->size, add_tier) ?:
		tapvm_hook(call_hooks, calls);
	if (error)
		free_calls(calls);
	else
		probes->calls = calls;
	return error;
}

void tapvm_calls_release(struct tapvm_probes *probes)
{
	if (!probes->calls)
		return;
	tapvm_unhook(call_hooks, probes->calls);
	free_calls(probes->calls);
	probes->calls = NULL;
}

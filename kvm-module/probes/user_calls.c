// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/binfmts.h>
#include <linux/mm.h>
#include <linux/uprobes.h>

#include "bytecode/session/hit.h"
#include "kvm-module/probes/task_slots.h"
#include "kvm-module/probes/tracepoints.h"
#include "kvm-module/probes/user_calls.h"

struct tapvm_calls {
	struct tvm_machine *machine;
	/* For each task with calls in flight, its innermost. */
	struct tapvm_task_slots tasks;
	/* Never taken by a handler or in an interrupt. */
	raw_spinlock_t lock;
	struct tapvm_call *spare;
	u32 in_use;
	u32 size;
	struct tapvm_growth growth;
	char *tiers[TAPVM_MOST_TIERS];
};

/* The current task's, or NULL. */
static struct tapvm_call **find_list(struct tapvm_calls *calls)
{
	return tapvm_task_slots_find(&calls->tasks, 0);
}

static struct tapvm_call *take_spare(struct tapvm_calls *calls)
{
	struct tapvm_call *call;

	raw_spin_lock(&calls->lock);
	call = calls->spare;
	if (call) {
		calls->spare = call->outer;
		calls->in_use++;
	}
	if (calls->in_use > calls->growth.items / 2)
		tapvm_growth_note(&calls->growth, tapvm_tiers_ready(&calls->growth) - 1);
	raw_spin_unlock(&calls->lock);
	return call;
}

static void drop(struct tapvm_calls *calls, struct tapvm_call **link)
{
	struct tapvm_call *call = *link;

	*link = call->outer;
	raw_spin_lock(&calls->lock);
	call->outer = calls->spare;
	calls->spare = call;
	calls->in_use--;
	raw_spin_unlock(&calls->lock);
}

static struct tapvm_call **start_list(struct tapvm_calls *calls, struct task_struct *task)
{
	struct tapvm_call **list = tapvm_task_slots_claim_for(&calls->tasks, task, 0);

	if (list)
		*list = NULL;
	return list;
}

/* One at the same place on the stack may instead have made a tail call, which adds to the depth. */
static bool is_abandoned(const struct tapvm_call *call, const struct tapvm_call *next)
{
	return call->stack < next->stack ||
	       (call->stack == next->stack && call->site == next->site && call->depth >= next->depth);
}

struct tapvm_call *tapvm_call_begin(struct tapvm_calls *calls, u32 site, unsigned long stack)
{
	const struct tapvm_call begun = { .stack = stack, .site = site, .depth = current->utask->depth };
	struct tapvm_call **list = find_list(calls) ?: start_list(calls, current);
	struct tapvm_call **link, *call;

	if (!list)
		return NULL;
	for (link = list; !TAPVM_ABANDONED_CALLS_RETURN && *link && (*link)->stack <= stack;) {
		if (is_abandoned(*link, &begun))
			drop(calls, link);
		else
			link = &(*link)->outer;
	}
	call = take_spare(calls);
	if (call) {
		*call = begun;
		call->outer = *list;
		*list = call;
	}
	return call;
}

struct tapvm_call *tapvm_call_returning(struct tapvm_calls *calls, u32 site, unsigned long stack)
{
	/* On x86 a return takes at least its address off the stack. */
	unsigned long highest = stack - IS_ENABLED(CONFIG_X86);
	struct tapvm_call **list = find_list(calls), *call, *found = NULL;

	if (!list)
		return NULL;
	for (call = *list; call && call->stack <= highest; call = call->outer) {
		if (call->site == site && (!found || call->stack > found->stack))
			found = call;
		if (found && TAPVM_ABANDONED_CALLS_RETURN)
			break;
	}
	return found;
}

void tapvm_call_end(struct tapvm_calls *calls, struct tapvm_call *call)
{
	struct tapvm_call **list = find_list(calls), **link = list;

	while (*link != call)
		link = &(*link)->outer;
	drop(calls, link);
	if (!*list)
		tapvm_task_slots_free(list);
}

static void forget_task(void *data, struct task_struct *task)
{
	struct tapvm_calls *calls = data;
	struct tapvm_call **list = find_list(calls);

	if (!list)
		return;
	while (*list)
		drop(calls, list);
	tapvm_task_slots_free(list);
}

static void forget_program(void *calls, struct task_struct *task, pid_t old_id,
			   struct linux_binprm *unused)
{
	forget_task(calls, task);
}

/* The child of a fork returns from all that its parent was in. */
static void copy_calls(void *data, struct task_struct *parent, struct task_struct *child)
{
	struct tapvm_calls *calls = data;
	struct tapvm_call **from = child->utask ? find_list(calls) : NULL;
	struct tapvm_call **link, *call;

	if (!from)
		return;
	link = start_list(calls, child);
	for (call = *from; call; call = call->outer) {
		struct tapvm_call *copy = link ? take_spare(calls) : NULL;

		if (!copy) {
			tvm_machine_skip(calls->machine, call->site, TVM_SKIP_RETURN, 1);
			continue;
		}
		memcpy(copy, call, calls->size);
		copy->outer = NULL;
		*link = copy;
		link = &copy->outer;
	}
}

static const struct tapvm_hook call_hooks[] = {
	{ "sched_process_exit", forget_task },
	{ "sched_process_exec", forget_program },
	{ "sched_process_fork", copy_calls },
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
		((struct tapvm_call *)tier)->outer = call;
		call = (struct tapvm_call *)tier;
	}
	raw_spin_lock(&calls->lock);
	last->outer = calls->spare;
	calls->spare = call;
	raw_spin_unlock(&calls->lock);
	return 0;
}

static void free_calls(struct tapvm_calls *calls)
{
	u32 tier;

	tapvm_task_slots_release(&calls->tasks);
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
	calls->machine = probes->machine;
	calls->size = sizeof(struct tapvm_call) + ALIGN(size, sizeof(s64));
	error = tapvm_growth_start(&calls->growth, probes, calls->size, add_tier) ?:
		tapvm_task_slots_init(&calls->tasks, probes, sizeof(s64)) ?:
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

// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/binfmts.h>
#include <linux/mm.h>
#include <linux/uprobes.h>

#include "bytecode/session/hit.h"
#include "kvm-module/probes/task_slots.h"
#include "kvm-module/probes/tracepoints.h"
#include "kvm-module/probes/user_calls.h"

#define FEWEST_CALLS	256
#define MOST_CALLS	16384

struct tapvm_calls {
	struct tvm_machine *machine;
	/* For each task with calls in flight, its innermost. */
	struct tapvm_task_slots tasks;
	/* Never taken by a handler or in an interrupt. */
	raw_spinlock_t lock;
	struct tapvm_call *spare;
	u32 size;
	char pool[] __aligned(sizeof(s64));
};

static struct tapvm_call **list_at(struct tapvm_calls *calls, int record)
{
	return (struct tapvm_call **)tapvm_task_slots_at(&calls->tasks, record);
}

static struct tapvm_call *take_spare(struct tapvm_calls *calls)
{
	struct tapvm_call *call;

	raw_spin_lock(&calls->lock);
	call = calls->spare;
	if (call)
		calls->spare = call->outer;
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
	raw_spin_unlock(&calls->lock);
}

static int start_list(struct tapvm_calls *calls, struct task_struct *task)
{
	int record = tapvm_task_slots_claim_for(&calls->tasks, task, 0);

	if (record >= 0)
		*list_at(calls, record) = NULL;
	return record;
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
	int record = tapvm_task_slots_find(&calls->tasks, 0);
	struct tapvm_call **list, **link, *call;

	if (record < 0)
		record = start_list(calls, current);
	if (record < 0)
		return NULL;
	list = list_at(calls, record);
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
	int record = tapvm_task_slots_find(&calls->tasks, 0);
	struct tapvm_call *call, *found = NULL;

	if (record < 0)
		return NULL;
	for (call = *list_at(calls, record); call && call->stack <= highest; call = call->outer) {
		if (call->site == site && (!found || call->stack > found->stack))
			found = call;
		if (found && TAPVM_ABANDONED_CALLS_RETURN)
			break;
	}
	return found;
}

void tapvm_call_end(struct tapvm_calls *calls, struct tapvm_call *call)
{
	int record = tapvm_task_slots_find(&calls->tasks, 0);
	struct tapvm_call **link = list_at(calls, record);

	while (*link != call)
		link = &(*link)->outer;
	drop(calls, link);
	if (!*list_at(calls, record))
		tapvm_task_slots_free(&calls->tasks, record);
}

static void forget_task(void *data, struct task_struct *task)
{
	struct tapvm_calls *calls = data;
	int record = tapvm_task_slots_find(&calls->tasks, 0);

	if (record < 0)
		return;
	while (*list_at(calls, record))
		drop(calls, list_at(calls, record));
	tapvm_task_slots_free(&calls->tasks, record);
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
	int from = child->utask ? tapvm_task_slots_find(&calls->tasks, 0) : -1;
	int to = from < 0 ? -1 : start_list(calls, child);
	struct tapvm_call **link, *call;

	if (from < 0)
		return;
	link = to < 0 ? NULL : list_at(calls, to);
	for (call = *list_at(calls, from); call; call = call->outer) {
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

static void free_calls(struct tapvm_calls *calls)
{
	tapvm_task_slots_release(&calls->tasks);
	tvm_port_free(calls);
}

int tapvm_calls_prepare(struct tapvm_probes *probes)
{
	const struct tvm_machine *machine = probes->machine;
	u64 memory = (u64)si_mem_available() * PAGE_SIZE / 256;
	struct tapvm_calls *calls;
	u32 size = 0, count, i;
	int error;

	if (probes->calls)
		return 0;
	for (i = 0; i < machine->image.site_count; i++)
		if (machine->image.sites[i].kind == TVM_PROBE_URETPROBE)
			size = max(size, tvm_entry_slots_size(machine, i));
	size = sizeof(struct tapvm_call) + ALIGN(size, sizeof(s64));
	count = clamp_t(u64, div_u64(memory, size), FEWEST_CALLS, MOST_CALLS);
	if ((u64)count * size > 64 * memory)
		return -ENOMEM;
	calls = tvm_port_alloc(sizeof(*calls) + (size_t)count * size);
	if (!calls)
		return -ENOMEM;
	raw_spin_lock_init(&calls->lock);
	calls->machine = probes->machine;
	calls->size = size;
	for (i = 0; i < count; i++) {
		struct tapvm_call *call = (struct tapvm_call *)(calls->pool + (size_t)i * size);

		call->outer = calls->spare;
		calls->spare = call;
	}
	error = tapvm_task_slots_init(&calls->tasks, sizeof(s64)) ?: tapvm_hook(call_hooks, calls);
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

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A call can sleep under a trampoline for ever, and must not keep this module loaded. So as the
 * module goes, each wrap on a task's stack is overwritten with the address of a bare return
 * instruction in the kernel. The body then returns down that slide to its caller.
 */
#include <linux/ftrace.h>
#include <linux/rethook.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/stop_machine.h>

#include "kvm-module/listeners/direct.h"
#include "kvm-module/platform/arch/x86_trampolines.h"

#define WRAP_WORDS	(sizeof(struct tapvm_wrap) / sizeof(long))
#define RETURN_ADDRESS	((unsigned long)tapvm_wrap_return)

/* The caller's frame pointer was replaced by the record's address, which the body has saved. */
static __no_sanitize_address void restore_frame_pointer(unsigned long *word,
							const struct tapvm_wrap *wrap)
{
	for (; word < (const unsigned long *)wrap; word++)
		if (*word == (unsigned long)wrap->record)
			*word = *wrap->record;
}

static unsigned long *kept_by_kretprobe(struct task_struct *task, const unsigned long *word)
{
#ifdef CONFIG_RETHOOK
	struct rethook_node *hook;

	llist_for_each_entry(hook, task->rethooks.first, llist)
		if (hook->frame == (unsigned long)word && hook->ret_addr == RETURN_ADDRESS)
			return &hook->ret_addr;
#endif
	return NULL;
}

/* Its stack is an array of entries, or from Linux 6.11 on one of words with entries among them. */
static unsigned long *kept_by_graph_tracer(struct task_struct *task, const unsigned long *word)
{
#ifdef CONFIG_FUNCTION_GRAPH_TRACER
	bool holds_words = sizeof(*task->ret_stack) == sizeof(long);
	int i;

	for (i = 0; task->ret_stack && i < task->curr_ret_stack + !holds_words; i++) {
		struct ftrace_ret_stack *entry = (void *)&task->ret_stack[i];

		if (entry->ret == RETURN_ADDRESS && entry->retp == word)
			return &entry->ret;
	}
#endif
	return NULL;
}

/*
 * Where the address is that leads from this word into the module, or NULL if it is no live wrap's.
 * If the body has made a tail call, whoever waits for that function's return has moved it.
 */
static __no_sanitize_address unsigned long *way_back(struct task_struct *task, unsigned long *word)
{
	if (((struct tapvm_wrap *)(word + 1))->ticket >> TAPVM_TICKET_SHIFT != TAPVM_TICKET_MARK)
		return NULL;
	if (*word == RETURN_ADDRESS)
		return word;
	return kept_by_kretprobe(task, word) ?: kept_by_graph_tracer(task, word);
}

/* From the outside in, so that a record is mended before those that have copied its address. */
static __no_sanitize_address void unwrap_task(struct task_struct *task)
{
	unsigned long *bottom = task_stack_page(task), *top = (unsigned long *)task_pt_regs(task);
	unsigned long *word, *slide;

	for (word = top - WRAP_WORDS - 1; word >= bottom; word--) {
		struct tapvm_wrap *wrap = (struct tapvm_wrap *)(word + 1);
		unsigned long *address = way_back(task, word);

		if (!address)
			continue;
		if (TAPVM_WRAP_RECORD)
			restore_frame_pointer(bottom, wrap);
		WRITE_ONCE(*address, (unsigned long)__fentry__);
		for (slide = word + 1; slide <= &wrap->body; slide++)
			WRITE_ONCE(*slide, (unsigned long)__fentry__);
	}
}

static int unwrap_tasks(void *unused)
{
	struct task_struct *process, *task;

	rcu_read_lock();
	for_each_process_thread(process, task)
		if (refcount_read(&task->stack_refcount))
			unwrap_task(task);
	rcu_read_unlock();
	return 0;
}

void tapvm_unwrap_all(void)
{
	/* First for tasks that were preempted on their way into a body, then for those on the way out. */
	synchronize_rcu_tasks();
	stop_machine(unwrap_tasks, NULL, NULL);
	synchronize_rcu_tasks();
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/hashtable.h>
#include <linux/perf_event.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "kvm-module/probes/counters.h"

struct counted_thread {
	struct hlist_node link;
	struct task_struct *task;
	struct perf_event *events[TVM_MAX_COUNTERS];
	/* What earlier events had counted when the kernel ended them. */
	u64 earlier[TVM_MAX_COUNTERS];
	struct tvm_counts counts;
};

struct tapvm_counters {
	u32 count;
	u32 names[TVM_MAX_COUNTERS];
	struct perf_event_attr *attributes[TVM_MAX_COUNTERS];
	/* Guards the table. Only its own thread uses an entry, until that has exited. */
	struct mutex lock;
	DECLARE_HASHTABLE(threads, 6);
};

static struct perf_event *count_own(struct perf_event_attr *attributes)
{
	return perf_event_create_kernel_counter(attributes, -1, current, NULL, NULL);
}

int tapvm_add_counter(struct tapvm_attachment *attachment, struct perf_event_attr *attributes)
{
	struct tapvm_counters *counters = attachment->probes->counters;
	struct perf_event *trial = count_own(attributes);

	if (IS_ERR(trial))
		return PTR_ERR(trial);
	perf_event_release_kernel(trial);
	if (!counters) {
		counters = kzalloc(sizeof(*counters), GFP_KERNEL);
		if (!counters)
			return -ENOMEM;
		mutex_init(&counters->lock);
		attachment->probes->counters = counters;
	}
	if (counters->count == TVM_MAX_COUNTERS)
		return -ENOSPC;
	counters->names[counters->count] = attachment->site->function_name;
	counters->attributes[counters->count++] = attributes;
	return 0;
}

static void forget(struct counted_thread *thread)
{
	u32 i;

	for (i = 0; i < TVM_MAX_COUNTERS; i++)
		if (!IS_ERR_OR_NULL(thread->events[i]))
			perf_event_release_kernel(thread->events[i]);
	hash_del(&thread->link);
	put_task_struct(thread->task);
	kfree(thread);
}

/* Each search also clears its bucket of threads that have exited, so they do not pile up. */
static struct counted_thread *find_own(struct tapvm_counters *counters)
{
	struct counted_thread *thread;
	struct hlist_node *next;

	hash_for_each_possible_safe(counters->threads, thread, next, link, (unsigned long)current) {
		if (thread->task == current)
			return thread;
		if (READ_ONCE(thread->task->exit_state))
			forget(thread);
	}
	thread = kzalloc(sizeof(*thread), GFP_KERNEL_ACCOUNT);
	if (thread) {
		thread->task = get_task_struct(current);
		hash_add(counters->threads, &thread->link, (unsigned long)current);
	}
	return thread;
}

const struct tvm_counts *tapvm_read_counters(struct tapvm_counters *counters)
{
	struct counted_thread *thread;
	struct tvm_counts *counts;
	u64 enabled, running;
	u32 i;

	mutex_lock(&counters->lock);
	thread = find_own(counters);
	mutex_unlock(&counters->lock);
	if (!thread)
		return NULL;
	counts = &thread->counts;
	counts->count = 0;
	for (i = 0; i < counters->count; i++) {
		struct perf_event *event = thread->events[i];

		/* The kernel ends a thread's events when it executes a set-id program. */
		if (!IS_ERR_OR_NULL(event) && READ_ONCE(event->state) <= PERF_EVENT_STATE_EXIT) {
			thread->earlier[i] += perf_event_read_value(event, &enabled, &running);
			perf_event_release_kernel(event);
			event = NULL;
		}
		event = event ?: count_own(counters->attributes[i]);
		thread->events[i] = event;
		if (IS_ERR(event))
			continue;
		counts->names[counts->count] = counters->names[i];
		counts->values[counts->count] =
			thread->earlier[i] + perf_event_read_value(event, &enabled, &running);
		/* One that had to take turns on the processor has missed events. */
		counts->count += running == enabled;
	}
	return counts;
}

void tapvm_release_counters(struct tapvm_probes *probes)
{
	struct counted_thread *thread;
	struct hlist_node *next;
	u32 bucket;

	if (!probes->counters)
		return;
	hash_for_each_safe(probes->counters->threads, bucket, next, thread, link)
		forget(thread);
	kfree(probes->counters);
	probes->counters = NULL;
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Before Linux 5.16, the unwinder does not look up an address that a return probe has replaced. */
#include <linux/hash.h>
#include <linux/kprobes.h>

#include "bytecode/platform/port.h"
#include "kvm-module/platform/arch/x86_unwind.h"
#include "kvm-module/platform/mappings.h"
#include "kvm-module/platform/symbols.h"

static unsigned long trampoline __ro_after_init;

#if TAPVM_HAS(LOCKLESS_RETURNS)
static unsigned long replaced_address(struct task_struct *task, const void *slot)
{
	const struct kretprobe_instance *instance;

	llist_for_each_entry(instance, task->kretprobe_instances.first, llist)
		if (instance->fp == slot && (unsigned long)instance->ret_addr != trampoline)
			return (unsigned long)instance->ret_addr;
	return 0;
}
#else
/* As in kernel/kprobes.c. */
#define BUCKET_BITS	6
#define LONGEST_BUCKET	4096

static unsigned long buckets __ro_after_init;

/* Other tasks share the bucket, and change it under a lock that the probed code may hold. */
static unsigned long replaced_address(struct task_struct *task, const void *slot)
{
	const struct hlist_head *bucket = (struct hlist_head *)buckets + hash_ptr(task, BUCKET_BITS);
	struct kretprobe_instance instance;
	u32 left = LONGEST_BUCKET;

	if (!buckets || !tapvm_peek(instance.hlist.next, bucket->first))
		return 0;
	while (left-- && instance.hlist.next &&
	       tapvm_peek(instance, *hlist_entry(instance.hlist.next, typeof(instance), hlist)))
		if (instance.task == task && instance.fp == slot &&
		    (unsigned long)instance.ret_addr != trampoline)
			return (unsigned long)instance.ret_addr;
	return 0;
}
#endif

void tapvm_init_old_returns(void)
{
	tapvm_find_symbol("kretprobe_trampoline", &trampoline);
#if !TAPVM_HAS(LOCKLESS_RETURNS)
	tapvm_find_symbol("kretprobe_inst_table", &buckets);
#endif
}

bool tapvm_next_frame(struct unwind_state *state)
{
	if (!unwind_next_frame(state))
		return false;
	if (state->ip == trampoline && !state->regs)
		state->ip = replaced_address(state->task, (unsigned long *)state->sp - 1) ?: trampoline;
	return true;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/kprobes.h>
#include <asm/stacktrace.h>

#include "bytecode/platform/port.h"
#include "kvm-module/listeners/listener.h"
#include "kvm-module/platform/arch.h"
#include "kvm-module/platform/compat.h"

#define LAST_SAVED_ON_RETURN	11
#define SP			13
#define PC			15

/* What a return probe puts in place of a return address. ARM's unwinder stops at it. */
static unsigned long trampoline __ro_after_init;

void tapvm_arch_init(void)
{
	tapvm_find_symbol("__kretprobe_trampoline", &trampoline);
}

int tvm_port_register_offset(s64 number, bool returning)
{
	if (number == PC)
		return TVM_REGISTER_PC;
	if ((number >= 0 && number <= LAST_SAVED_ON_RETURN) || number == SP)
		return number * sizeof(long);
	if (returning)
		return TVM_REGISTER_MISSING;
	if (number > LAST_SAVED_ON_RETURN && number < PC)
		return number * sizeof(long);
	if (number == TAPVM_REGISTER_SYSCALL)
		return offsetof(struct pt_regs, ARM_ORIG_r0);
	if (number == TAPVM_REGISTER_STATUS)
		return offsetof(struct pt_regs, ARM_cpsr);
	return TVM_REGISTER_MISSING;
}

struct walk {
	struct stackframe frame;
	/* The task's pending return probes, innermost first. */
	struct llist_node *pending;
	unsigned long *frames;
	u32 count;
	u32 room;
};

/* The address that the next pending return probe replaced, or 0. */
static unsigned long take_return_address(struct walk *walk)
{
	while (walk->pending) {
		struct kretprobe_instance *instance = llist_entry(walk->pending, typeof(*instance), llist);

		walk->pending = walk->pending->next;
		/* Further probes on one call find the trampoline already in place. */
		if ((unsigned long)instance->ret_addr != trampoline)
			return (unsigned long)instance->ret_addr;
	}
	return 0;
}

static bool visit(struct walk *walk)
{
	if (walk->frame.pc == trampoline)
		walk->frame.pc = take_return_address(walk);
	if (walk->frame.pc < MODULES_VADDR)
		return false;
	walk->frames[walk->count++] = walk->frame.pc;
	return walk->count < walk->room;
}

TAPVM_DEFINE_FRAME_VISITOR(visit_frame, visit)

int tapvm_walk_stack(struct pt_regs *regs, unsigned long start, bool returning,
		     unsigned long *frames, u32 room)
{
	struct walk walk = {
		.pending = current->kretprobe_instances.first,
		.frames = frames,
		.room = room,
	};

	arm_get_current_stackframe(regs, &walk.frame);
	walk.frame.pc = start;
	if (returning) {
		walk.frame.lr = start;
		/* The call that is returning is still listed. */
		take_return_address(&walk);
	}
	walk_stackframe(&walk.frame, visit_frame, &walk);
	return walk.count;
}

u32 tapvm_walk_sleeper(struct task_struct *task, unsigned long *frames, u32 room)
{
	struct walk walk = {
		.frame = {
			.fp = thread_saved_fp(task),
			.sp = thread_saved_sp(task),
			.pc = thread_saved_pc(task),
			.tsk = task,
		},
		.pending = task->kretprobe_instances.first,
		.frames = frames,
		.room = room,
	};

	walk_stackframe(&walk.frame, visit_frame, &walk);
	return walk.count;
}

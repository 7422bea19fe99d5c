// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/kprobes.h>
#include <linux/sched/task_stack.h>
#include <asm/stacktrace.h>

#include "bytecode/platform/port.h"
#include "kvm-module/platform/arch.h"
#include "kvm-module/platform/compat.h"
#include "kvm-module/platform/symbols.h"

#define LAST_SAVED_ON_RETURN	11
#define SP			13
#define PC			15
/* A system call's fifth and sixth arguments lie below the user's registers. */
#define SYSCALL_PUSHES		8
/* The first idle task began in start-up code, whose tables are gone. */
#define START_UP_FRAMES		256

/* What a return probe puts in place of a return address. ARM's unwinder stops at it. */
static unsigned long trampoline __ro_after_init;

void tapvm_arch_init(void)
{
	tapvm_find_symbol(TAPVM_HAS(RETURN_FRAMES) ? "__kretprobe_trampoline" : "kretprobe_trampoline",
			  &trampoline);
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
	/* NULL if only the end is wanted. */
	unsigned long *frames;
	u32 count;
	u32 room;
};

#if TAPVM_HAS(RETURN_FRAMES)
static void start_walk(struct walk *walk, struct task_struct *task)
{
	walk->frame.tsk = task;
	walk->pending = task->kretprobe_instances.first;
}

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
#else
/* The kernel keeps its pending return probes to itself, so a walk is lost at the first. */
#define start_walk(walk, task)	((void)0)
#define take_return_address(walk) ({ 0; })
#endif

static bool visit(struct walk *walk)
{
	/* A return address in Thumb code is odd. */
	if ((walk->frame.pc | 1) == (trampoline | 1))
		walk->frame.pc = take_return_address(walk);
	if (walk->frame.pc < MODULES_VADDR)
		return false;
	if (!walk->frames)
		return true;
	walk->frames[walk->count++] = walk->frame.pc;
	return walk->count < walk->room;
}

TAPVM_DEFINE_FRAME_VISITOR(visit_frame, visit)

/* The unwinder ends every walk as a failure, so a whole one is known by how much stack is left. */
static bool walk_is_lost(struct walk *walk, struct task_struct *task)
{
	unsigned long top = (unsigned long)task_pt_regs(task);

	walk_stackframe(&walk->frame, visit_frame, walk);
	return walk->frame.sp < top - (is_idle_task(task) ? START_UP_FRAMES : SYSCALL_PUSHES) ||
	       walk->frame.sp > (unsigned long)task_stack_page(task) + THREAD_SIZE;
}

static u32 collect(struct walk *walk, struct task_struct *task)
{
	bool is_lost = walk_is_lost(walk, task);

	return tapvm_end_walk(walk->frames, walk->count, walk->room, is_lost);
}

bool tapvm_callers_are_lost(void)
{
	struct walk walk = {
		.frame = {
			.fp = (unsigned long)__builtin_frame_address(0),
			.sp = current_stack_pointer,
		},
	};

	start_walk(&walk, current);
	/* Unlike a label, this cannot be moved ahead of the prologue. */
	asm volatile("mov %0, pc" : "=r"(walk.frame.pc));
	return walk_is_lost(&walk, current);
}

/* An old kernel's unwinder takes a function's frame to be there from its first instruction on. */
static bool is_unpushed_entry(unsigned long address)
{
	unsigned long start, size;

	return !TAPVM_HAS(RETURN_FRAMES) && tapvm_find_function(address, &start, &size) &&
	       address - start <= 1;
}

int tapvm_walk_stack(struct pt_regs *regs, unsigned long start, bool returning,
		     unsigned long *frames, u32 room)
{
	struct walk walk = { .frames = frames, .room = room };

	start_walk(&walk, current);
	arm_get_current_stackframe(regs, &walk.frame);
	walk.frame.pc = start;
	if (returning) {
		walk.frame.lr = start;
		/* The call that is returning is still listed. */
		take_return_address(&walk);
	} else if (is_unpushed_entry(start) && visit(&walk)) {
		walk.frame.pc = walk.frame.lr;
	}
	if (walk.count == room)
		return room;
	return collect(&walk, current);
}

u32 tapvm_walk_sleeper(struct task_struct *task, unsigned long *frames, u32 room)
{
	struct walk walk = {
		.frame = {
			.fp = thread_saved_fp(task),
			.sp = thread_saved_sp(task),
			.pc = thread_saved_pc(task),
		},
		.frames = frames,
		.room = room,
	};

	start_walk(&walk, task);
	return collect(&walk, task);
}

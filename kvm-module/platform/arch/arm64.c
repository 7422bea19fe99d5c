// SPDX-License-Identifier: GPL-2.0-or-later
/* arm64 exports no unwinder, so this follows the chain of frame records itself. */
#include <linux/kprobes.h>
#include <linux/sched/task_stack.h>
#include <asm/insn.h>

#include "bytecode/platform/port.h"
#include "kvm-module/platform/arch.h"
#include "kvm-module/platform/compat.h"
#include "kvm-module/platform/mappings.h"
#include "kvm-module/platform/symbols.h"

#define FP	29
#define LR	30
#define SP	31
#define PC	32

/* What x29 points to. The kernel's entry code makes one for an interrupted instruction too. */
struct frame_link {
	unsigned long fp;
	unsigned long lr;
};

static unsigned long trampoline __ro_after_init;

void tapvm_arch_init(void)
{
	if (!TAPVM_HAS(RETURN_FRAMES))
		tapvm_find_symbol("kretprobe_trampoline", &trampoline);
}

int tvm_port_register_offset(s64 number, bool returning)
{
	if (number == PC)
		return TVM_REGISTER_PC;
	if (number == SP)
		return offsetof(struct pt_regs, sp);
	if (number == TAPVM_REGISTER_STATUS)
		return offsetof(struct pt_regs, pstate);
	if (number >= 0 && number < LR)
		return offsetof(struct pt_regs, regs) + number * sizeof(long);
	/* At a return, x30 holds the trampoline's address, and the slots past pstate are unwritten. */
	if (returning)
		return number == LR ? TVM_REGISTER_PC : TVM_REGISTER_MISSING;
	if (number == LR)
		return offsetof(struct pt_regs, regs[LR]);
	if (number == TAPVM_REGISTER_SYSCALL)
		return offsetof(struct pt_regs, orig_x0);
	return TVM_REGISTER_MISSING;
}

/* Where a call made from the frame `fp` returns to, given the link register that it has or saved. */
static unsigned long true_return(struct task_struct *task, unsigned long fp, unsigned long lr)
{
#if TAPVM_HAS(RETURN_FRAMES)
	struct kretprobe_instance *instance;

	/* Of the return probes on one call, only the earliest, listed last, saw the true address. */
	llist_for_each_entry(instance, task->kretprobe_instances.first, llist)
		if ((unsigned long)instance->fp == fp)
			lr = (unsigned long)instance->ret_addr;
#endif
	/* The high bits may hold a signature. */
	lr = lr & BIT(55) ? lr | GENMASK(63, VA_BITS_MIN) : 0;
	/* An older kernel does not say which frame a return probe is for, so the walk is lost. */
	return lr == trampoline ? 0 : lr;
}

/* Later kernels leave an exception's record empty, and mark it as lying among saved registers. */
static bool read_link(unsigned long fp, struct frame_link *link)
{
	if (!IS_ALIGNED(fp, sizeof(long)) || !tvm_port_read(link, fp, sizeof(*link), false))
		return false;
#if TAPVM_HAS(ARM64_FRAME_TYPES)
	if (!link->fp && !link->lr) {
		const struct pt_regs *regs = (void *)(fp - offsetof(struct pt_regs, stackframe));
		u64 type;

		return tapvm_peek(type, regs->stackframe.type) && type == FRAME_META_TYPE_PT_REGS &&
		       tapvm_peek(link->fp, regs->regs[FP]) && tapvm_peek(link->lr, regs->pc);
	}
#endif
	return true;
}

static bool follow(struct task_struct *task, unsigned long fp, struct frame_link *link)
{
	if (!read_link(fp, link))
		return false;
	link->lr = true_return(task, link->fp, link->lr);
	return link->lr;
}

static bool follows_call(unsigned long address)
{
	u32 code;

	return tvm_port_read(&code, address - sizeof(code), sizeof(code), false) &&
	       (aarch64_insn_is_bl(code) || aarch64_insn_is_blr(code));
}

/*
 * The caller of a function that has no frame record at `pc`: a leaf, or one in its prologue or
 * epilogue. Otherwise 0, and x30 is a copy of the record's, left from a call, or a scratch register.
 */
static unsigned long unrecorded_caller(const struct pt_regs *regs, unsigned long pc)
{
	unsigned long caller = true_return(current, regs->regs[FP], regs->regs[LR]);
	unsigned long start, size;
	struct frame_link link;

	if (!caller || !tapvm_find_function(pc, &start, &size))
		return 0;
	if (pc == start)
		return caller;
	if (caller - start <= size ||
	    (follow(current, regs->regs[FP], &link) && link.lr == caller))
		return 0;
	return follows_call(caller) ? caller : 0;
}

static bool is_last_record(struct task_struct *task, unsigned long fp)
{
	return fp == (unsigned long)&task_pt_regs(task)->stackframe;
}

static u32 add_callers(struct task_struct *task, unsigned long fp, unsigned long *frames, u32 count,
		       u32 room)
{
	struct frame_link link;

	for (; count < room && follow(task, fp, &link); fp = link.fp)
		frames[count++] = link.lr;
	return tapvm_end_walk(frames, count, room, !is_last_record(task, fp));
}

bool tapvm_callers_are_lost(void)
{
	unsigned long fp = (unsigned long)__builtin_frame_address(0);
	u32 left = THREAD_SIZE / sizeof(struct frame_link);
	struct frame_link link;

	while (left-- && follow(current, fp, &link))
		fp = link.fp;
	return !is_last_record(current, fp);
}

int tapvm_walk_stack(struct pt_regs *regs, unsigned long start, bool returning,
		     unsigned long *frames, u32 room)
{
	unsigned long caller = returning ? 0 : unrecorded_caller(regs, start);
	u32 count = 0;

	frames[count++] = start;
	if (caller && count < room)
		frames[count++] = caller;
	return add_callers(current, regs->regs[FP], frames, count, room);
}

u32 tapvm_walk_sleeper(struct task_struct *task, unsigned long *frames, u32 room)
{
	frames[0] = thread_saved_pc(task);
	return add_callers(task, thread_saved_fp(task), frames, 1, room);
}

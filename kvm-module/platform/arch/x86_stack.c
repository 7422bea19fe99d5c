// SPDX-License-Identifier: GPL-2.0-or-later
/* Kernel backtraces on x86. */
#include <linux/module.h>
#include <asm/unwind.h>

#include "kvm-module/platform/arch.h"
#include "kvm-module/platform/arch/x86_trampolines.h"
#include "kvm-module/platform/arch/x86_unwind.h"

struct trace {
	unsigned long *frames;
	u32 count;
	u32 room;
};

/* False if no more frames are wanted. An address of 0 is the end of the stack. */
static __always_inline bool add_frame(struct trace *trace, unsigned long address)
{
	if (!address)
		return false;
	if (!TAPVM_HAS_DIRECT_CALLS || likely(address != (unsigned long)tapvm_wrap_return))
		trace->frames[trace->count++] = address;
	return trace->count < trace->room;
}

static __always_inline u32 end_trace(const struct trace *trace, bool is_lost)
{
	return tapvm_end_walk(trace->frames, trace->count, trace->room, is_lost);
}

static u32 add_unwound(struct trace *trace, struct unwind_state *state)
{
	while (add_frame(trace, unwind_get_return_address(state)))
		tapvm_next_frame(state);
	return end_trace(trace, tapvm_stopped_short(state));
}

#ifdef CONFIG_UNWINDER_ORC
#include "kvm-module/platform/arch/x86_orc.h"

void tapvm_arch_init(void)
{
	tapvm_init_unwinder();
	tapvm_init_old_returns();
}

static __always_inline u32 add_callers(struct trace *trace, struct pt_regs *regs,
				       unsigned long start, bool returning)
{
	struct tapvm_unwinder unwinder;

	tapvm_unwind_from(&unwinder, regs, start, regs->sp, regs->bp);
	while (add_frame(trace, tapvm_unwind(&unwinder)))
		;
	return end_trace(trace, unwinder.is_lost);
}

int tapvm_walk_callers(unsigned long *frames, u32 room)
{
	unsigned long first[TAPVM_FRAMES_LOOKED_AT], ip, sp, bp, address;
	struct trace trace = { frames, 0, room };
	struct tapvm_unwinder unwinder;
	u32 count = 0, i;

	asm volatile("lea 0(%%rip), %0; mov %%rsp, %1; mov %%rbp, %2"
		     : "=a"(ip), "=c"(sp), "=d"(bp));
	tapvm_unwind_from(&unwinder, NULL, ip, sp, bp);
	do {
		address = tapvm_unwind(&unwinder);
		first[count++] = address;
		if (within_module_core(address, THIS_MODULE))
			count = 0;
	} while (address && count < ARRAY_SIZE(first));
	for (i = 0; i < count; i++)
		if (!add_frame(&trace, first[i]))
			return end_trace(&trace, unwinder.is_lost);
	while (add_frame(&trace, tapvm_unwind(&unwinder)))
		;
	return end_trace(&trace, unwinder.is_lost);
}
#else
void tapvm_arch_init(void)
{
}

/* The size of the mark with which a function may start. */
#define LANDING_PAD	4

/* What the instruction before a return address called, or 0 if that is no direct call. */
static unsigned long callee_before(unsigned long address)
{
	struct { u8 opcode; s32 distance; } __packed call;

	return tvm_port_read(&call, address - sizeof(call), sizeof(call), false) && call.opcode == 0xe8 ?
	       address + call.distance : 0;
}

/*
 * The chain of frame pointers lacks the caller of a function that has no frame at `pc`: at its entry,
 * in a leaf, or in an epilogue. Gives that caller, which is on top of the stack, or else 0.
 */
static unsigned long unrecorded_caller(const struct pt_regs *regs, unsigned long pc)
{
	unsigned long slot = regs->sp, caller, start, size;

	if (!tvm_port_read(&caller, slot, sizeof(caller), false))
		return 0;
	/* Between the push of the frame pointer and its move. */
	if (caller == regs->bp)
		slot += sizeof(long);
	if (!tvm_port_read(&caller, slot, sizeof(caller), false) || caller < __START_KERNEL_map)
		return 0;
	caller = tapvm_true_return(slot, caller);
	/* Finding the function takes thousands of instructions. */
	if (slot == regs->sp && pc - callee_before(caller) <= LANDING_PAD)
		return caller;
	if (!tapvm_find_function(pc, &start, &size))
		return 0;
	return pc - start <= LANDING_PAD || callee_before(caller) - start <= LANDING_PAD ? caller : 0;
}

static u32 add_callers(struct trace *trace, struct pt_regs *regs, unsigned long start, bool returning)
{
	unsigned long ip = regs->ip, caller = returning ? 0 : unrecorded_caller(regs, start);
	struct unwind_state state;
	u32 count;

	if (caller && !add_frame(trace, caller))
		return trace->count;
	regs->ip = start;
	unwind_start(&state, current, regs, NULL);
	count = add_unwound(trace, &state);
	regs->ip = ip;
	return count;
}

bool tapvm_callers_are_lost(void)
{
	struct unwind_state state;

	unwind_start(&state, current, NULL, NULL);
	while (unwind_get_return_address(&state))
		unwind_next_frame(&state);
	return tapvm_stopped_short(&state);
}
#endif

int tapvm_walk_stack(struct pt_regs *regs, unsigned long start, bool returning,
		     unsigned long *frames, u32 room)
{
	struct trace trace = { frames, 1, room };

	/* Not the registers' ip: a kprobe's is past its breakpoint, where other rules may hold. */
	frames[0] = start;
	return room > 1 ? add_callers(&trace, regs, start, returning) : 1;
}

u32 tapvm_walk_sleeper(struct task_struct *task, unsigned long *frames, u32 room)
{
	struct trace trace = { frames, 0, room };
	struct unwind_state state;

	unwind_start(&state, task, NULL, NULL);
	return add_unwound(&trace, &state);
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Kernel backtraces on x86. */
#include <linux/module.h>
#include <asm/unwind.h>

#include "kvm-module/listeners/trampolines.h"
#include "kvm-module/listeners/ways.h"
#include "kvm-module/platform/arch.h"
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
				       unsigned long start)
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

static u32 add_callers(struct trace *trace, struct pt_regs *regs, unsigned long start)
{
	unsigned long ip = regs->ip;
	struct unwind_state state;
	u32 count;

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
	return room > 1 ? add_callers(&trace, regs, start) : 1;
}

u32 tapvm_walk_sleeper(struct task_struct *task, unsigned long *frames, u32 room)
{
	struct trace trace = { frames, 0, room };
	struct unwind_state state;

	unwind_start(&state, task, NULL, NULL);
	return add_unwound(&trace, &state);
}

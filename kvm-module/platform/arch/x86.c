// SPDX-License-Identifier: GPL-2.0-or-later
#include <asm/unwind.h>

#include "bytecode/platform/port.h"
#include "kvm-module/listeners/trampolines.h"
#include "kvm-module/listeners/ways.h"
#include "kvm-module/platform/arch.h"

#ifndef CONFIG_X86_64
#error "tapvm supports only 64-bit x86 kernels"
#endif

#define AT(field) offsetof(struct pt_regs, field)

void tapvm_arch_init(void)
{
}

int tvm_port_register_offset(s64 number, bool returning)
{
	static const u8 general[] = {
		AT(ax), AT(dx), AT(cx), AT(bx), AT(si), AT(di), AT(bp), AT(sp),
		AT(r8), AT(r9), AT(r10), AT(r11), AT(r12), AT(r13), AT(r14), AT(r15),
	};

	switch (number) {
	case 0 ... ARRAY_SIZE(general) - 1:
		return general[number];
	case 16:
		return TVM_REGISTER_PC;
	case 49:
		return AT(flags);
	case 51:
		return AT(cs);
	case 52:
		return AT(ss);
	case TAPVM_REGISTER_SYSCALL:
		return AT(orig_ax);
	default:
		return TVM_REGISTER_MISSING;
	}
}

int tapvm_walk_stack(struct pt_regs *regs, unsigned long start, bool returning,
		     unsigned long *frames, u32 room)
{
	unsigned long ip = regs->ip;
	struct unwind_state state;
	u32 count = 0;

	/* A kprobe's ip is past its breakpoint, where other unwind rules may hold. */
	regs->ip = start;
	frames[count++] = start;
	for (unwind_start(&state, current, regs, NULL); count < room && !unwind_done(&state);
	     unwind_next_frame(&state)) {
		frames[count] = unwind_get_return_address(&state);
		if (!frames[count])
			break;
		if (!TAPVM_HAS_DIRECT_CALLS || frames[count] != (unsigned long)tapvm_wrap_return)
			count++;
	}
	regs->ip = ip;
	return count;
}

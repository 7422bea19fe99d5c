// SPDX-License-Identifier: GPL-2.0-or-later
/* The part of the port's registers and stacks that is the same on every architecture. */
#include <linux/stacktrace.h>

#include "bytecode/platform/port.h"
#include "kvm-module/platform/arch.h"

unsigned long tvm_port_instruction_pointer(void *registers)
{
	return instruction_pointer((struct pt_regs *)registers);
}

bool tvm_port_user_mode(void *registers)
{
	return user_mode((struct pt_regs *)registers);
}

int tvm_port_backtrace(void *registers, unsigned long start, bool returning, unsigned long *frames,
		       u32 room)
{
	/* There is no kernel stack to speak of above user mode. */
	if (registers && !returning && tvm_port_user_mode(registers))
		return 0;
	if (registers)
		return tapvm_walk_stack(registers, start, returning, frames, room);
#ifdef CONFIG_STACKTRACE
	return stack_trace_save(frames, room, 1);
#else
	return -1;
#endif
}

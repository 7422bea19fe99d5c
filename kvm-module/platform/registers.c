// SPDX-License-Identifier: GPL-2.0-or-later
/* The part of the port's registers and stacks that is the same on every architecture. */
#include <linux/module.h>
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

#ifdef CONFIG_STACKTRACE
/* A native handler's frames lie between this module's, though never so many in a row. */
#define FRAMES_LOOKED_AT 4

/* Leaves out the tracer's own frames. */
static noinline int save_callers(unsigned long *frames, u32 room)
{
	unsigned long next[FRAMES_LOOKED_AT];
	u32 skipped = 0, ours;

	do {
		ours = stack_trace_save(next, ARRAY_SIZE(next), skipped);
		while (ours && !within_module(next[ours - 1], THIS_MODULE))
			ours--;
		skipped += ours;
	} while (ours);
	ours = stack_trace_save(frames, room, skipped);
	/* A tail call would have one frame fewer to skip. */
	barrier();
	return ours;
}
#endif

int tvm_port_backtrace(void *registers, unsigned long start, bool returning, unsigned long *frames,
		       u32 room)
{
	/* There is no kernel stack to speak of above user mode. */
	if (registers && !returning && tvm_port_user_mode(registers))
		return 0;
	if (registers)
		return tapvm_walk_stack(registers, start, returning, frames, room);
#ifdef CONFIG_STACKTRACE
	return save_callers(frames, room);
#else
	return -1;
#endif
}

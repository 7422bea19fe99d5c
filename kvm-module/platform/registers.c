// SPDX-License-Identifier: GPL-2.0-or-later
/* The part of the port's registers and stacks that is the same on every architecture. */
#include <linux/kallsyms.h>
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

/* The kernel exports the bounds only as text. */
bool tapvm_find_function(unsigned long address, unsigned long *start, unsigned long *size)
{
	char text[KSYM_SYMBOL_LEN] = "";
	unsigned long offset;
	const char *place;

	sprint_symbol(text, address);
	place = strchr(text, '+');
	if (!place || sscanf(place, "+%lx/%lx", &offset, size) != 2)
		return false;
	*start = address - offset;
	return true;
}

#if !TAPVM_WALKS_CALLERS
int tapvm_walk_callers(unsigned long *frames, u32 room)
{
#ifdef CONFIG_STACKTRACE
	unsigned long next[TAPVM_FRAMES_LOOKED_AT];
	u32 skipped = 0, ours;

	do {
		ours = stack_trace_save(next, ARRAY_SIZE(next), skipped);
		while (ours && !within_module(next[ours - 1], THIS_MODULE))
			ours--;
		skipped += ours;
	} while (ours);
	ours = stack_trace_save(frames, room, skipped);
	return tapvm_end_walk(frames, ours, room, ours < room && tapvm_callers_are_lost());
#else
	return -1;
#endif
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
	return tapvm_walk_callers(frames, room);
}

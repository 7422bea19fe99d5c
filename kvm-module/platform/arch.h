/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the module needs from each architecture's file, beyond bytecode/platform/port.h. */
#ifndef TAPVM_ARCH_H
#define TAPVM_ARCH_H

#include <linux/ptrace.h>

/* Numbers for registers that DWARF has none for. */
#define TAPVM_REGISTER_SYSCALL	256
#define TAPVM_REGISTER_STATUS	257

void tapvm_arch_init(void);

/* Collects the frames from the registers on. Negative if the kernel offers no way to. */
int tapvm_walk_stack(struct pt_regs *regs, unsigned long start, bool returning,
		     unsigned long *frames, u32 room);

/* Where the next variadic argument on the stack lies. Sparse cannot see into the list. */
#if defined(__CHECKER__)
#define tapvm_next_on_stack(arguments) ((void *)&(arguments))
#elif defined(CONFIG_X86)
#define tapvm_next_on_stack(arguments) ((arguments)->overflow_arg_area)
#elif defined(CONFIG_ARM64)
#define tapvm_next_on_stack(arguments) ((arguments).__stack)
#else
#define tapvm_next_on_stack(arguments) ((arguments).__ap)
#endif

static inline void tapvm_mend_return_registers(struct pt_regs *regs)
{
#ifdef CONFIG_ARM
	/* The trampoline leaves this slot unwritten. The stack was just past the slots. */
	regs->ARM_sp = (unsigned long)&regs->ARM_cpsr;
#endif
}

#endif

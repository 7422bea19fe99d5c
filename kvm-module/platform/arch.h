/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the module needs from each architecture's file, beyond bytecode/platform/port.h. */
#ifndef TAPVM_ARCH_H
#define TAPVM_ARCH_H

#include <linux/compat.h>
#include <linux/ptrace.h>

/* Numbers for registers that DWARF has none for. */
#define TAPVM_REGISTER_SYSCALL	256
#define TAPVM_REGISTER_STATUS	257

void tapvm_arch_init(void);

/*
 * Has the kernel write the current task's floating-point registers to memory, where
 * tvm_port_float_word() reads them until the task is back in user space. Interrupts must be on.
 */
void tapvm_save_floats(void);

/* With CONFIG_X86_X32_ABI, the kernel's own test also holds for a task that is in no call at all. */
static inline bool tapvm_in_compat_syscall(void)
{
#ifdef CONFIG_X86
	return in_ia32_syscall();
#else
	return in_compat_syscall();
#endif
}

/* Ends a walk, and gives its count. One that stopped short of the stack's end gets a last frame of 0. */
static inline u32 tapvm_end_walk(unsigned long *frames, u32 count, u32 room, bool is_lost)
{
	if (is_lost && count < room)
		frames[count++] = 0;
	return count;
}

/* Whether the current stack cannot be followed to its end, which stack_trace_save() does not tell. */
bool tapvm_callers_are_lost(void);

/* Collects the frames from the registers on. Negative if the kernel offers no way to. */
int tapvm_walk_stack(struct pt_regs *regs, unsigned long start, bool returning,
		     unsigned long *frames, u32 room);

/* Collects the frames of a task that is asleep, and cannot be woken meanwhile. */
u32 tapvm_walk_sleeper(struct task_struct *task, unsigned long *frames, u32 room);

/* A native handler's frames lie between this module's, though never so many in a row. */
#define TAPVM_FRAMES_LOOKED_AT 4

/* Collects the frames from the tracer's caller on. Negative if the kernel offers no way to. */
int tapvm_walk_callers(unsigned long *frames, u32 room);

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

/* At the entry of one of the kernel's functions. */
static inline unsigned long tapvm_first_argument(struct pt_regs *regs)
{
#ifdef CONFIG_ARM
	return regs->ARM_r0;
#else
	return regs_get_kernel_argument(regs, 0);
#endif
}

static inline void tapvm_mend_return_registers(struct pt_regs *regs)
{
#if defined(CONFIG_ARM) && defined(TAPVM_HAS_RETURN_FRAMES)
	/* The trampoline leaves this slot unwritten. The stack was just past the slots. */
	regs->ARM_sp = (unsigned long)&regs->ARM_cpsr;
#endif
}

#endif

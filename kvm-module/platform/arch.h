/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the module needs from each architecture's files, beyond bytecode/platform/port.h. */
#ifndef TAPVM_ARCH_H
#define TAPVM_ARCH_H

#include <linux/compat.h>
#include <linux/mm.h>
#include <linux/ptrace.h>
#include <linux/sched/task_stack.h>

#include "bytecode/platform/port.h"
#include "kvm-module/platform/compat.h"

/* Registers are given by DWARF number. */
struct tapvm_user_abi {
	u8 stack_pointer;
	u8 frame_pointer;
	/* The bits of a return address that are no part of it. */
	unsigned long tag;
	/* See struct tvm_user_registers. */
	u8 words_below;
	bool record_tops_frame;
};

/*
 * Kbuild names arch/ARCH.h, which gives:
 *
 * TAPVM_ARCHITECTURE		SystemTap's name for it
 * tapvm_first_argument		at the entry of one of the kernel's functions
 * tapvm_stack_register		the stack pointer's place among the registers
 * tapvm_variadic_stack		where a va_list has its next argument on the stack
 * tapvm_mend_return_registers	fills in what a kretprobe's trampoline leaves out
 * tapvm_in_compat_syscall, tapvm_has_32_bit_user_space
 * tapvm_compat_changes_number	whether such a task's call is an exec or a sigreturn
 * tapvm_is_narrow		whether registers are of a 32-bit task on a wider kernel
 * TAPVM_NATIVE_ABI, TAPVM_NARROW_ABI
 * TAPVM_NARROW_REGISTERS	the native register that holds each of such a task's
 * TAPVM_CALL_PUSHES		how far a call moves the stack pointer
 * TAPVM_CALLS_VARY		whether calls come in several sizes that can be confused
 * TAPVM_CODE_AROUND		see user_call_sites.h
 * tapvm_leave_helper		the caller of kernel-given code that a 32-bit task is in, or 0
 * TAPVM_FTRACE_SITE_SIZE, tapvm_is_ftrace_site, tapvm_has_jump_to
 *				only if a function can start with code where kprobes are refused
 * tapvm_can_step		false for an instruction on which the kernel allows a kprobe, but
 *				would then never get past
 * tapvm_untagged		a user's pointer without the top bits that the CPU ignores
 * tapvm_jit_entry		where to call the code that the eBPF JIT has put at an address
 * TAPVM_WALKS_CALLERS		whether it has its own tapvm_walk_callers()
 * tapvm_is_among_modules	whether an address is in their area
 * TAPVM_LEGACY_RANGE_END	where memory starts in the linear map
 * is_linear_memory, is_mapped_memory, is_user_memory
 *				whether a valid address of the linear map, a valid page in vmalloc
 *				space and a user's page table entry lead to memory, not to a device
 */
#include TAPVM_ARCH_HEADER

/* Numbers for registers that DWARF has none for. */
#define TAPVM_REGISTER_SYSCALL	256
#define TAPVM_REGISTER_STATUS	257

void tapvm_arch_init(void);

/*
 * Has the kernel write the current task's floating-point registers to memory, where
 * tvm_port_float_word() reads them until the task is back in user space. Interrupts must be on.
 */
void tapvm_save_floats(void);

/*
 * What to register with a tracepoint so that it calls `callback`, whatever their types, or an error.
 * A kernel with CFI needs the architecture's NAME_cfi.c for that.
 */
#ifdef TAPVM_TYPES_CALLBACKS
struct tracepoint;
void *tapvm_typed_callback(struct tracepoint *tracepoint, void *callback);
#elif defined(TAPVM_CFI)
#define tapvm_typed_callback(tracepoint, callback) ERR_PTR(-EOPNOTSUPP)
#else
#define tapvm_typed_callback(tracepoint, callback) (callback)
#endif

/* The bounds of the kernel's function that holds an address. */
bool tapvm_find_function(unsigned long address, unsigned long *start, unsigned long *size);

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
#else
#define tapvm_next_on_stack tapvm_variadic_stack
#endif

#endif

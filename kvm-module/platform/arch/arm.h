/* SPDX-License-Identifier: GPL-2.0-or-later */
/* checkpatch-ignore: MACRO_ARG_REUSE */
/* 32-bit ARM, as platform/arch.h lists what is needed. */
#ifndef TAPVM_ARCH_ARM_H
#define TAPVM_ARCH_ARM_H

#include "kvm-module/platform/arch/arm_helpers.h"

#define TAPVM_ARCHITECTURE		"arm"
#define tapvm_first_argument(regs)	((regs)->ARM_r0)
#define tapvm_stack_register(regs)	((regs)->ARM_sp)
#define tapvm_variadic_stack(arguments)	((arguments).__ap)

static inline void tapvm_mend_return_registers(struct pt_regs *regs)
{
#if TAPVM_HAS(RETURN_FRAMES)
	/* The trampoline leaves this slot unwritten. The stack was just past the slots. */
	regs->ARM_sp = (unsigned long)&regs->ARM_cpsr;
#endif
}

#define tapvm_in_compat_syscall()	false
#define tapvm_has_32_bit_user_space()	true
#define tapvm_compat_changes_number(number) false

#define tapvm_is_narrow(regs)		false
#define TAPVM_NATIVE_ABI		{ 13, 11, 1, 1, true }
#define TAPVM_NARROW_ABI		TAPVM_NATIVE_ABI
#define TAPVM_NARROW_REGISTERS		{ 0 }
#define TAPVM_CALL_PUSHES(word_size)	0
#define TAPVM_CALLS_VARY		0
/* An instruction can read a constant that lies this far away. */
#define TAPVM_CODE_AROUND		4104

#define tapvm_can_step(address)		true
#define tapvm_untagged(address)		(address)
#define tapvm_jit_entry(code)		(code)
#define TAPVM_WALKS_CALLERS		0

#define tapvm_is_among_modules(address)	((address) - MODULES_VADDR < MODULES_END - MODULES_VADDR)

#define TAPVM_LEGACY_RANGE_END 0

static inline bool is_linear_memory(unsigned long address)
{
	return true;
}

static inline bool is_mapped_memory(unsigned long address, struct page *page)
{
	return !PageReserved(page);
}

static inline bool is_user_memory(pte_t entry)
{
	return !((pte_val(entry) ^ pgprot_val(pgprot_user)) & L_PTE_MT_MASK);
}

#endif

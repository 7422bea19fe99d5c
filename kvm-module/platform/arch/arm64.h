/* SPDX-License-Identifier: GPL-2.0-or-later */
/* checkpatch-ignore: MACRO_ARG_REUSE */
/* arm64, as platform/arch.h lists what is needed. */
#ifndef TAPVM_ARCH_ARM64_H
#define TAPVM_ARCH_ARM64_H

#include "kvm-module/platform/arch/arm_helpers.h"

#define TAPVM_ARCHITECTURE		"arm64"
#define tapvm_first_argument(frame)	((frame)->regs[0])
#define tapvm_stack_register(regs)	((regs)->sp)
#define tapvm_variadic_stack(arguments)	((arguments).__stack)
#define tapvm_mend_return_registers(regs) ((void)0)

#define tapvm_in_compat_syscall()	in_compat_syscall()
#define tapvm_has_32_bit_user_space()	is_compat_task()
/* execve, sigreturn, rt_sigreturn and execveat */
#define tapvm_compat_changes_number(number) \
	((number) == 11 || (number) == 119 || (number) == 173 || (number) == 387)

#define tapvm_is_narrow(regs)		compat_user_mode(regs)
/* Pointer authentication signs the bits above the address. */
#define TAPVM_NATIVE_ABI		{ 31, 29, ~0UL << VA_BITS_MIN, 0, false }
#define TAPVM_NARROW_ABI		{ 13, 11, 1, 1, true }
#define TAPVM_NARROW_REGISTERS		{ 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14 }
#define TAPVM_CALL_PUSHES(word_size)	0
#define TAPVM_CALLS_VARY		0
#define TAPVM_CODE_AROUND		64

#define tapvm_can_step(address)		true
#define tapvm_untagged(address)		untagged_addr(address)
#define tapvm_jit_entry(code)		(code)
#define TAPVM_WALKS_CALLERS		0

#define tapvm_is_among_modules(address)	((address) - MODULES_VADDR < MODULES_END - MODULES_VADDR)

#define TAPVM_LEGACY_RANGE_END 0

static inline bool is_linear_memory(unsigned long address)
{
	return true;
}

#if !TAPVM_HAS(ARM64_MAP_MEMORY)
#define pfn_is_map_memory pfn_valid
#endif

static inline bool is_mapped_memory(unsigned long address, struct page *page)
{
	return !PageReserved(page) || pfn_is_map_memory(page_to_pfn(page));
}

static inline bool is_user_memory(pte_t entry)
{
	pteval_t type = pte_val(entry) & PTE_ATTRINDX_MASK;

	return type == PTE_ATTRINDX(MT_NORMAL) || type == PTE_ATTRINDX(MT_NORMAL_TAGGED);
}

#endif

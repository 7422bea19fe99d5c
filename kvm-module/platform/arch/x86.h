/* SPDX-License-Identifier: GPL-2.0-or-later */
/* checkpatch-ignore: MACRO_ARG_REUSE */
/* x86-64, as platform/arch.h lists what is needed. */
#ifndef TAPVM_ARCH_X86_H
#define TAPVM_ARCH_X86_H

#include <asm/e820/types.h>

#define TAPVM_ARCHITECTURE		"x86_64"
#define tapvm_first_argument(regs)	((regs)->di)
#define tapvm_stack_register(regs)	((regs)->sp)
#define tapvm_variadic_stack(arguments)	((arguments)->overflow_arg_area)
#define tapvm_mend_return_registers(regs) ((void)0)

/* With CONFIG_X86_X32_ABI, the kernel's own test also holds for a task that is in no call at all. */
#define tapvm_in_compat_syscall()	in_ia32_syscall()
#define tapvm_has_32_bit_user_space()	(test_thread_flag(TIF_ADDR32) || in_ia32_syscall())
/* execve, sigreturn, rt_sigreturn and execveat */
#define tapvm_compat_changes_number(number) \
	((number) == 11 || (number) == 119 || (number) == 173 || (number) == 358)

#define tapvm_is_narrow(regs)		(!user_64bit_mode(regs))
#define TAPVM_NATIVE_ABI		{ 7, 6, 0, 0, true }
#define TAPVM_NARROW_ABI		{ 4, 5, 0, 0, true }
#define TAPVM_NARROW_REGISTERS		{ 0, 2, 1, 3, 7, 6, 4, 5 }
#define TAPVM_CALL_PUSHES(word_size)	(word_size)
#define TAPVM_CALLS_VARY		1
#define TAPVM_CODE_AROUND		64

unsigned long tapvm_leave_helper(const struct tvm_thread *thread,
				 struct tvm_user_registers *registers);

void *tapvm_jit_entry(void *code);

#define tapvm_untagged(address)		(address)
#define tapvm_can_step(address)		true
#define TAPVM_WALKS_CALLERS		IS_ENABLED(CONFIG_UNWINDER_ORC)

#define tapvm_is_among_modules(address)	((address) - MODULES_VADDR < MODULES_END - MODULES_VADDR)

#define TAPVM_LEGACY_RANGE_END ISA_END_ADDRESS

/* The legacy video and ROM range is always mapped, and as if it were memory. */
static inline bool is_legacy_range(phys_addr_t address)
{
	return address - ISA_START_ADDRESS < ISA_END_ADDRESS - ISA_START_ADDRESS;
}

static inline bool is_linear_memory(unsigned long address)
{
	return !is_legacy_range(address - PAGE_OFFSET);
}

static inline bool is_cached(pte_t entry)
{
	return !(pte_flags(entry) & (_PAGE_PCD | _PAGE_PWT));
}

/* Interrupt stacks are reserved pages too. */
static inline bool is_mapped_memory(unsigned long address, struct page *page)
{
	unsigned int level;
	pte_t *entry;

	if (!PageReserved(page))
		return true;
	entry = lookup_address(address, &level);
	return entry && is_cached(ptep_get(entry)) &&
	       !is_legacy_range(PFN_PHYS(page_to_pfn(page)));
}

/* The firmware's memory types overrule an entry that says cached. */
static inline bool is_user_memory(pte_t entry)
{
	return is_cached(entry) &&
	       (!pte_special(entry) ||
		(pfn_valid(pte_pfn(entry)) && !is_legacy_range(PFN_PHYS(pte_pfn(entry)))));
}

#endif

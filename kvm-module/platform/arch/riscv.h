/* SPDX-License-Identifier: GPL-2.0-or-later */
/* checkpatch-ignore: MACRO_ARG_REUSE */
/* riscv64, as platform/arch.h lists what is needed. */
#ifndef TAPVM_ARCH_RISCV_H
#define TAPVM_ARCH_RISCV_H

#ifndef CONFIG_64BIT
#error "tapvm does not support 32-bit RISC-V kernels"
#endif

#define TAPVM_ARCHITECTURE		"riscv64"
#define tapvm_first_argument(frame)	((frame)->a0)
#define tapvm_stack_register(regs)	((regs)->sp)
#define tapvm_variadic_stack(arguments)	((void *)(arguments))
/* The trampoline leaves the slots past the general registers unwritten. */
#define tapvm_mend_return_registers(regs) ((regs)->status = SR_PP)

#define tapvm_in_compat_syscall()	in_compat_syscall()
#define tapvm_has_32_bit_user_space()	in_compat_syscall()
#define tapvm_compat_changes_number(number) \
	((number) == __NR_execve || (number) == __NR_execveat || (number) == __NR_rt_sigreturn)

#define tapvm_is_narrow(regs) \
	(IS_ENABLED(CONFIG_COMPAT) && ((regs)->status >> 32 & 3) == 1)
#define TAPVM_NATIVE_ABI		{ 2, 8, 0, 2, true }
#define TAPVM_NARROW_ABI		{ 2, 8, 0, 2, true }
#define TAPVM_NARROW_REGISTERS		{ 0, 1, 2, 3, 4, 5, 6, 7, 8 }
#define TAPVM_CALL_PUSHES(word_size)	0
#define TAPVM_CALLS_VARY		1
#define TAPVM_CODE_AROUND		64
#define tapvm_leave_helper(thread, registers) 0

bool tapvm_can_step(unsigned long address);

/* How many bits a tag has is up to each process. */
#define tapvm_untagged(address)		(current->mm ? untagged_addr(address) : (address))
#define tapvm_jit_entry(code)		(code)
#define TAPVM_WALKS_CALLERS		1
#define TAPVM_LEGACY_RANGE_END 0

/* MODULES_VADDR is made of symbols that are not exported. */
#define tapvm_is_among_modules(address)	(kernel_map.virt_addr - (address) - 1 < SZ_2G)

#if defined(CONFIG_DYNAMIC_FTRACE) && !defined(CONFIG_KPROBES_ON_FTRACE)
#define TAPVM_FTRACE_SITE_SIZE 8

bool tapvm_has_jump_to(unsigned long target, unsigned long start, unsigned long size);

/* Two long no-ops, or while ftrace is in use auipc t0 and jalr t0. */
static inline bool tapvm_is_ftrace_site(unsigned long address)
{
	u32 words[2];

	return tvm_port_read(words, address, sizeof(words), false) &&
	       ((words[0] == 0x13 && words[1] == 0x13) ||
		((words[0] & 0xfff) == 0x297 && (words[1] & 0xfffff) == 0x282e7));
}
#endif

/* The kernel's own go through functions that are not exported. */
#if CONFIG_PGTABLE_LEVELS == 5
#undef p4d_offset_lockless
#define p4d_offset_lockless(pgdp, pgd, address) \
	(mm_p4d_folded(NULL) ? (p4d_t *)(pgdp) : pgd_pgtable(pgd) + p4d_index(address))
#undef pud_offset_lockless
#define pud_offset_lockless(p4dp, p4d, address) \
	(mm_pud_folded(NULL) ? (pud_t *)(p4dp) : p4d_pgtable(p4d) + pud_index(address))
#endif

static inline bool is_linear_memory(unsigned long address)
{
	return true;
}

static inline bool is_mapped_memory(unsigned long address, struct page *page)
{
	return true;
}

/* Unless the CPU has page-based memory types, only the address tells a device. */
static inline bool is_user_memory(pte_t entry)
{
#ifdef _PAGE_IO
	if (_PAGE_MTMASK && (pte_val(entry) & _PAGE_MTMASK) == _PAGE_IO)
		return false;
#endif
	return pfn_valid(pte_pfn(entry));
}

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads that need no look at the page tables. */
#ifndef TAPVM_PEEK_H
#define TAPVM_PEEK_H

#include <linux/uaccess.h>

/* The part of the kernel's linear map in which any word is memory, or is not mapped at all. */
extern struct tapvm_range {
	unsigned long start;
	unsigned long size;
} tapvm_linear_memory;

/* A load whose fault is caught. The size is a constant: 1, 2, 4 or 8. */
static __always_inline bool tapvm_load(void *to, unsigned long address, u32 size)
{
#ifndef __get_kernel_nofault
	return !copy_from_kernel_nofault(to, (const void *)address, size);
#else
	if (!IS_ENABLED(CONFIG_HAVE_EFFICIENT_UNALIGNED_ACCESS) && address & (size - 1))
		return false;
	/* x86 never looks in the task's mappings for one of the kernel's addresses. */
	if (!IS_ENABLED(CONFIG_X86))
		pagefault_disable();
	if (size == 8)
		__get_kernel_nofault((u64 *)to, (u64 *)address, u64, fault);
	else if (size == 4)
		__get_kernel_nofault((u32 *)to, (u32 *)address, u32, fault);
	else if (size == 2)
		__get_kernel_nofault((u16 *)to, (u16 *)address, u16, fault);
	else
		__get_kernel_nofault((u8 *)to, (u8 *)address, u8, fault);
	if (!IS_ENABLED(CONFIG_X86))
		pagefault_enable();
	return true;
fault:
	if (!IS_ENABLED(CONFIG_X86))
		pagefault_enable();
	return false;
#endif
}

/* On a 32-bit machine an address may have come through a signed type or an unsigned one. */
static __always_inline bool tapvm_is_address(s64 address)
{
	return address == (unsigned long)address || address == (long)address;
}

static __always_inline bool tvm_port_peek(void *to, s64 address, u32 size)
{
	return likely(tapvm_is_address(address) &&
		      (unsigned long)address - tapvm_linear_memory.start < tapvm_linear_memory.size) &&
	       tapvm_load(to, address, size);
}

int tvm_port_peek_user_string(char *to, s64 address, u32 room);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Scripts are compiled for x86-64 and i386, so an x32 call is put in the terms of one of those. */
#ifndef TAPVM_SYSCALLS_X32_H
#define TAPVM_SYSCALLS_X32_H

#include <linux/kernel.h>
#include <linux/nospec.h>

#define TAPVM_X32_BIT		0x40000000
/* From here on, x32 has calls of its own, whose structures are laid out as i386's. */
#define TAPVM_X32_FIRST_OWN	(TAPVM_X32_BIT + 512)
#define TAPVM_X32_SIGRETURN	(TAPVM_X32_BIT + 513)
#define TAPVM_X32_EXECVE	(TAPVM_X32_BIT + 520)
#define TAPVM_X32_PREADV	(TAPVM_X32_BIT + 534)
#define TAPVM_X32_PWRITEV	(TAPVM_X32_BIT + 535)
#define TAPVM_X32_EXECVEAT	(TAPVM_X32_BIT + 545)
#define TAPVM_X32_PREADV2	(TAPVM_X32_BIT + 546)
#define TAPVM_X32_PWRITEV2	(TAPVM_X32_BIT + 547)

static __always_inline bool tapvm_is_x32_call(long number)
{
	return IS_ENABLED(CONFIG_X86_X32_ABI) && number >= TAPVM_X32_BIT && number <= TAPVM_X32_PWRITEV2;
}

/* Replaces the arguments with those of the call that does the same, and gives its number and ABI. */
static inline long tapvm_from_x32(long number, unsigned long *arguments, bool *is_i386)
{
	/* In the order of the kernel's syscall_64.tbl. */
	static const u16 i386_numbers[] = {
		174, 173, 54, 145, 146, 371, 370, 372, 11, 26, 176, 421, 178, 186, 259, 281, 283, 284,
		311, 312, 316, 317, 333, 334, 335, 417, 345, 347, 348, 366, 365, 245, 248, 358, 378, 379,
	};

	*is_i386 = number >= TAPVM_X32_FIRST_OWN;
	if (!*is_i386)
		return number - TAPVM_X32_BIT;
	/* i386 takes a position in two halves. */
	if (number == TAPVM_X32_PREADV || number == TAPVM_X32_PWRITEV || number >= TAPVM_X32_PREADV2) {
		arguments[5] = arguments[4];
		arguments[4] = (u64)arguments[3] >> 32;
		arguments[3] = (u32)arguments[3];
	}
	return i386_numbers[array_index_nospec(number - TAPVM_X32_FIRST_OWN, ARRAY_SIZE(i386_numbers))];
}

#endif

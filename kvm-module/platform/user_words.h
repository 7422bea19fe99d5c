/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading the memory of the current task, from one of its uprobes. */
#ifndef TAPVM_USER_WORDS_H
#define TAPVM_USER_WORDS_H

#include <linux/hash.h>
#include <linux/irqflags.h>
#include <linux/uaccess.h>

#include "bytecode/platform/port.h"
#include "kvm-module/platform/arch.h"

#define word_size(regs)	(tapvm_is_narrow(regs) ? 4U : (u32)sizeof(long))

static inline unsigned long word_at(struct pt_regs *regs, unsigned long address)
{
	unsigned long word = 0;

	return copy_from_user(&word, (void __user *)address, word_size(regs)) ? 0 : word;
}

static inline unsigned long hash_words(const void *start, u32 count)
{
	const unsigned long *words = start;
	unsigned long hash = 0;

	while (count--)
		hash = (hash ^ *words++) * GOLDEN_RATIO_PRIME;
	return hash;
}

/* For what may be no address at all, so that no page is brought in and no device is read. */
static inline bool look_at(void *to, unsigned long address, u32 size)
{
	unsigned long flags;
	bool is_read;

	local_irq_save(flags);
	is_read = tvm_port_read(to, address, size, true);
	local_irq_restore(flags);
	return is_read;
}

#endif

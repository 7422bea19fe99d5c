/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading the memory of the current task, from one of its uprobes. */
#ifndef TAPVM_USER_WORDS_H
#define TAPVM_USER_WORDS_H

#include <linux/irqflags.h>
#include <linux/ptrace.h>

#include "bytecode/platform/port.h"

#ifdef CONFIG_X86
#define word_size(regs)	(user_64bit_mode(regs) ? 8U : 4U)
#else
#define word_size(regs)	sizeof(long)
#endif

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

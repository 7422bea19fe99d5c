/* SPDX-License-Identifier: GPL-2.0-or-later */
/* After a return probe, the kernel jumps back to a Thumb caller without switching to Thumb. */
#ifndef TAPVM_THUMB_RETURNS_H
#define TAPVM_THUMB_RETURNS_H

#include <linux/ptrace.h>

struct tapvm_file;

static inline bool tapvm_is_called_from_thumb(const struct pt_regs *regs)
{
#ifdef CONFIG_ARM
	return regs->ARM_lr & 1;
#else
	return false;
#endif
}

static inline void tapvm_mend_thumb_return(struct pt_regs *regs)
{
#ifdef CONFIG_ARM
	if (regs->ARM_pc & 1) {
		regs->ARM_pc--;
		regs->ARM_cpsr |= PSR_T_BIT;
	}
#endif
}

/* Calls in flight outlast a session, so their returns are mended until the module unloads. */
void tapvm_keep_thumb_returns(const struct tapvm_file *file, loff_t offset);
void tapvm_thumb_returns_exit(void);

#endif

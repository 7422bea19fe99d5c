/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Scripts are compiled for ARM's EABI, so a call of the old ABI is put in its terms. */
#ifndef TAPVM_SYSCALLS_OLD_ABI_H
#define TAPVM_SYSCALLS_OLD_ABI_H

#include <asm/syscall.h>

#if defined(CONFIG_ARM) && !defined(CONFIG_AEABI)
#error "tapvm needs an ARM kernel with CONFIG_AEABI, which can run programs of the old ABI too"
#endif

#ifdef CONFIG_OABI_COMPAT
#define tapvm_in_old_abi_syscall()	in_oabi_syscall()
#define tapvm_seventh_argument(regs)	((regs)->ARM_r6)
#else
#define tapvm_in_old_abi_syscall()	false
#define tapvm_seventh_argument(regs)	0
#endif

/* Replaces the six arguments with those of the EABI call that does the same, and gives its number. */
long tapvm_from_old_abi(long number, unsigned long *arguments, unsigned long seventh);

#endif

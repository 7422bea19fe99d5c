/* SPDX-License-Identifier: GPL-2.0-or-later */
/* i386 and ARM's old ABI reach many calls through two gates, as well as directly. */
#ifndef TAPVM_SYSCALLS_GATES_H
#define TAPVM_SYSCALLS_GATES_H

#define TAPVM_SOCKETCALL	102
#define TAPVM_IPC		117

/*
 * If such a call is a gate, rewrites its arguments as those of the call behind it, and returns
 * that call's code. Otherwise, or if they cannot be read, returns 0.
 */
#if defined(CONFIG_IA32_EMULATION) || defined(CONFIG_OABI_COMPAT)
unsigned int tapvm_pass_gate(long number, unsigned long *arguments);
#else
static inline unsigned int tapvm_pass_gate(long number, unsigned long *arguments)
{
	return 0;
}
#endif

#endif

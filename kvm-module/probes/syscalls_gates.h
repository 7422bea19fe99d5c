/* SPDX-License-Identifier: GPL-2.0-or-later */
/* i386 reaches many calls through two gates, socketcall and ipc, as well as directly. */
#ifndef TAPVM_SYSCALLS_GATES_H
#define TAPVM_SYSCALLS_GATES_H

/*
 * If a compat call is a gate, rewrites its arguments as those of the call behind it, and returns
 * that call's code. Otherwise, or if they cannot be read, returns 0.
 */
#ifdef CONFIG_IA32_EMULATION
unsigned int tapvm_pass_gate(long number, unsigned long *arguments);
#else
static inline unsigned int tapvm_pass_gate(long number, unsigned long *arguments)
{
	return 0;
}
#endif

#endif

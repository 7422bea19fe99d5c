/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The differences between kernels in ftrace's interface. */
#ifndef TAPVM_FTRACE_COMPAT_H
#define TAPVM_FTRACE_COMPAT_H

#include "kvm-module/platform/compat.h"

#if TAPVM_HAS(FTRACE_REGS)
#define TAPVM_FTRACE_UNGUARDED 0
#else
#define ftrace_regs		pt_regs
#define ftrace_get_regs(saved)	(saved)
/* Spares a callback the kernel's own guard against recursion, as later kernels do unasked. */
#define TAPVM_FTRACE_UNGUARDED	FTRACE_OPS_FL_RECURSION_SAFE
#endif

/* Adds to a filter that is not in use. */
static inline int tapvm_set_filter(struct ftrace_ops *ops, unsigned long *addresses, u32 count)
{
#if TAPVM_HAS(FILTER_IPS)
	return ftrace_set_filter_ips(ops, addresses, count, 0, 0);
#else
	int error = 0;

	while (!error && count--) {
		error = ftrace_set_filter_ip(ops, addresses[count], 0, 0);
		cond_resched();
	}
	return error;
#endif
}

static inline void tapvm_free_filter(struct ftrace_ops *ops)
{
#if TAPVM_HAS(FREE_FILTER)
	ftrace_free_filter(ops);
#else
	/* An empty filter takes no memory. */
	ftrace_set_filter(ops, NULL, 0, 1);
#endif
}

#if TAPVM_HAS(DIRECT_BY_OPS)
#define tapvm_register_direct		register_ftrace_direct
#define tapvm_modify_direct		modify_ftrace_direct
#define tapvm_unregister_direct(ops, trampoline) unregister_ftrace_direct(ops, trampoline, false)
#else
#define tapvm_register_direct		register_ftrace_direct_multi
#define tapvm_modify_direct		modify_ftrace_direct_multi
#define tapvm_unregister_direct		unregister_ftrace_direct_multi
#endif

#if TAPVM_HAS(DIRECT_SHARING_BY_ADDRESS)
#define TAPVM_SHARING_CALLBACK(name) \
	int name(struct ftrace_ops *ops, unsigned long address, enum ftrace_ops_cmd command)
#else
#define TAPVM_SHARING_CALLBACK(name) int name(struct ftrace_ops *ops, enum ftrace_ops_cmd command)
#endif

#endif

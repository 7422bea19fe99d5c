/* SPDX-License-Identifier: GPL-2.0-or-later */
/* checkpatch-ignore: MACRO_ARG_REUSE */
/* The code that ARM's and arm64's kernels give to a 32-bit task. */
#ifndef TAPVM_ARCH_ARM_HELPERS_H
#define TAPVM_ARCH_ARM_HELPERS_H

/* The helpers from here up are in no mapping, and leave the stack alone. */
#define tapvm_leave_helper(thread, registers) \
	((registers)->pc >= 0xffff0fa0 ? (registers)->values[14] : 0)

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A function becomes one eBPF program if it can, and otherwise several pieces. eBPF's jumps are
 * short, and on ARMv6 a program's code must lie within 4 KB of the constants that follow it.
 */
#ifndef TAPVM_JIT_PIECES_H
#define TAPVM_JIT_PIECES_H

#include "kvm-module/jit/jit.h"
#include "kvm-module/jit/translate.h"

/*
 * Compiles a function and makes that its engine. Returns 0, -ENOMEM, -EINTR, -E2BIG, or -EOPNOTSUPP
 * if the kernel's JIT is off.
 */
int tapvm_compile_function(struct tapvm_jit *jit, struct tvm_machine *machine,
			   struct tapvm_function *function);

#endif

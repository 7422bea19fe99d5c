/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Has the kernel's eBPF JIT make machine code of a program's functions. */
#ifndef TAPVM_JIT_H
#define TAPVM_JIT_H

#include "bytecode/format/refusal.h"
#include "bytecode/runtime/state.h"

struct tapvm_piece;

struct tapvm_jit {
	struct tapvm_piece *pieces;
};

#ifdef TAPVM_JIT
/*
 * Compiles what the machine's `engine` parameter calls for, before any hit. Fails only if that is
 * TVM_ENGINE_JIT. Release it whatever the result, once no handler can be running.
 */
bool tapvm_jit_compile(struct tapvm_jit *jit, struct tvm_machine *machine,
		       struct tvm_refusal *refusal);
void tapvm_jit_release(struct tapvm_jit *jit);
#else
static inline bool tapvm_jit_compile(struct tapvm_jit *jit, struct tvm_machine *machine,
				     struct tvm_refusal *refusal)
{
	return machine->parameters.engine != TVM_ENGINE_JIT ||
	       tvm_refuse(refusal, TVM_RULE_UNSUPPORTED,
			  "this module was built without the JIT, which needs TAPVM_JIT=ON and a kernel with CONFIG_BPF_JIT and no CFI");
}

static inline void tapvm_jit_release(struct tapvm_jit *jit)
{
}
#endif

#endif

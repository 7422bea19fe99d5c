// SPDX-License-Identifier: GPL-2.0-or-later
#include "bytecode/isa/isa.h"

const struct tvm_opcode_info tvm_opcodes[TVM_OPCODE_COUNT] = {
#define TVM_OPCODE(name, mnemonic, operands, flags, summary) { mnemonic, operands, flags },
#include "bytecode/isa/opcodes.def"
#undef TVM_OPCODE
};

const struct tvm_intrinsic_info tvm_intrinsics[TVM_INTRINSIC_COUNT] = {
#define TVM_INTRINSIC(name, result, arguments, flags, context, summary) \
	{ #name, result, arguments, flags, context },
#include "bytecode/isa/intrinsics.def"
#undef TVM_INTRINSIC
};

const struct tvm_probe_kind_info tvm_probe_kinds[TVM_PROBE_KIND_COUNT] = {
#define TVM_PROBE_KIND(kind, name, context, summary) { name, context },
#include "bytecode/isa/probe_kinds.def"
#undef TVM_PROBE_KIND
};

struct tvm_lock_set tvm_access_needs(u32 opcode_flags, u32 lock)
{
	u32 shares = lock == TVM_LOCK_PER_CPU ? TVM_OP_ADDS : TVM_OP_READS;
	struct tvm_lock_set needs = { 0, 0 };

	if (opcode_flags & shares)
		needs.reads = 1U << lock;
	else
		needs.writes = 1U << lock;
	return needs;
}

bool tvm_is_global_operand(char letter)
{
	const char *known;

	for (known = "GHAisah"; *known; known++)
		if (*known == letter)
			return true;
	return false;
}

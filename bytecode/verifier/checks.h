/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The verifier's stages. Each may rely on those before it. */
#ifndef TVM_CHECKS_H
#define TVM_CHECKS_H

#include "bytecode/format/refusal.h"
#include "bytecode/verifier/verifier.h"

/* The types that an instruction's list must have. */
struct tvm_signature {
	u64 strings;
	u32 count;
	bool known;
};

/* One function under examination. */
struct tvm_subject {
	const struct tvm_image *image;
	const struct tvm_function *function;
	/* Its first instruction, and the one being checked, from the program's start. */
	u32 first;
	u32 at;
	struct tvm_refusal *refusal;
	/* For each string, once used as a format. Parsing it at every use would take quadratic time. */
	struct tvm_signature *formats;
};

/* Everything but the instructions. */
bool tvm_check_declarations(const struct tvm_image *image, struct tvm_refusal *refusal);

/* The instruction `at`, on its own. */
bool tvm_check_instruction(const struct tvm_subject *subject);

/* The paths through the function. Leaves `at` on the instruction that it refuses. */
bool tvm_check_flow(struct tvm_subject *subject);

#endif

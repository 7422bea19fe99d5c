/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * From a verified function to eBPF. The kernel's verifier never sees the result, so it touches only
 * what the interpreter would, and leaves whatever can fail to the same operations.
 */
#ifndef TAPVM_JIT_TRANSLATE_H
#define TAPVM_JIT_TRANSLATE_H

#include "kvm-module/jit/assembler.h"

/* A piece returns an enum tvm_outcome, or one of these plus an instruction's number. */
#define TAPVM_GO_ON_AT		0x40000000U
#define TAPVM_RUN_FOR_ME	0x80000000U

/* The first and last instructions from which one is reached other than by falling into it. */
struct tapvm_sources {
	const struct tvm_code *first;
	const struct tvm_code *last;
};

struct tapvm_function {
	const struct tvm_machine *machine;
	struct tvm_routine *routine;
	const struct tvm_code *end;
	/* For each instruction. */
	struct tapvm_sources *sources;
	bool has_result;
	/* The program walks the kernel's stack, which cannot be done through eBPF's frames. */
	bool walks_stack;
};

static inline struct tapvm_sources *tapvm_sources_of(const struct tapvm_function *function,
						     const struct tvm_code *code)
{
	return &function->sources[code - function->routine->code];
}

/* arithmetic.c: instructions that need no call and cannot fail. */
bool tapvm_is_jump(const struct tvm_code *code);
/* False if it is no such instruction, or is a jump; else gives the registers that it names. */
bool tapvm_is_simple(const struct tvm_code *code, u32 *written, u32 read[2]);
void tapvm_emit_simple(struct tapvm_assembler *out, const struct tvm_code *code);
/* Goes to the label if the jump would be taken, or with `negated` if it would not. */
void tapvm_emit_test(struct tapvm_assembler *out, const struct tvm_code *jump, bool negated,
		     struct tapvm_label *label);

/* calls.c: all other instructions, but for the returns. */
bool tapvm_walks_stack(const struct tvm_code *code);
/* Whether the piece has whoever called it run this instruction. */
bool tapvm_is_handed_back(const struct tapvm_function *function, const struct tvm_code *code);
void tapvm_emit_operation(struct tapvm_assembler *out, const struct tvm_code *code);
/* Leaves the outcome in R_LEFT. */
void tapvm_emit_overdraft(struct tapvm_assembler *out, const struct tvm_code *jump);
/* The code at its LABEL_FAILURE, which likewise. */
void tapvm_emit_failure(struct tapvm_assembler *out, const struct tvm_code *code);

/* loops.c. The last instruction of a loop of simple ones that starts here, or NULL. */
const struct tvm_code *tapvm_tight_loop_at(const struct tapvm_function *function,
					   const struct tvm_code *head, const struct tvm_code *end);
/* Emits all of it but the last jump, which should follow as it would anywhere. */
void tapvm_emit_tight_loop(struct tapvm_assembler *out, const struct tapvm_function *function,
			   const struct tvm_code *head, const struct tvm_code *foot);

/* translate.c. Where an instruction's failure is caught, or NULL. */
const struct tvm_code *tapvm_catcher_of(const struct tvm_machine *machine,
					const struct tvm_code *code);
/* Fills in `sources`. Returns whether any instruction is handed back. */
bool tapvm_survey(struct tapvm_function *function);
/* A piece that is not `whole` starts at the context's `resume`. */
void tapvm_emit_piece(struct tapvm_assembler *out, const struct tapvm_function *function, bool whole);
void tapvm_emit_goto(struct tapvm_assembler *out, const struct tvm_code *target);

#endif

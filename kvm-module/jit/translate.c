// SPDX-License-Identifier: GPL-2.0-or-later
/* A piece's control flow: its entries, jumps, returns and guards. */
#include "kvm-module/jit/translate.h"

const struct tvm_code *tapvm_catcher_of(const struct tvm_machine *machine,
					const struct tvm_code *code)
{
	const struct tvm_guard *guard = tvm_guard_at(&machine->image, code - machine->code);

	return guard ? &machine->code[guard->target] : NULL;
}

static void note_source(struct tapvm_function *function, const struct tvm_code *target,
			const struct tvm_code *source)
{
	struct tapvm_sources *sources = tapvm_sources_of(function, target);

	if (!sources->first || source < sources->first)
		sources->first = source;
	sources->last = max(sources->last, source);
}

bool tapvm_survey(struct tapvm_function *function)
{
	const struct tvm_code *code, *catcher;
	bool hands_back = false;

	for (code = function->routine->code; code < function->end; code++) {
		if (tapvm_is_jump(code))
			note_source(function, code->target, code);
		catcher = tapvm_catcher_of(function->machine, code);
		if (catcher)
			note_source(function, catcher, code);
		if (tapvm_is_handed_back(function, code)) {
			/* As if from outside every piece. A function's last instruction stops. */
			note_source(function, code + 1, code);
			note_source(function, code + 1, function->end);
			if (catcher)
				note_source(function, catcher, function->end);
			hands_back = true;
		}
	}
	return hands_back;
}

static bool is_within(const struct tapvm_assembler *out, const struct tvm_code *code)
{
	return code >= out->first && code < out->end;
}

static void emit_exit(struct tapvm_assembler *out, u32 result)
{
	tapvm_emit(out, BPF_MOV32_IMM(R_LEFT, result));
	tapvm_emit(out, BPF_EXIT_INSN());
}

void tapvm_emit_goto(struct tapvm_assembler *out, const struct tvm_code *target)
{
	if (is_within(out, target))
		tapvm_emit_jump(out, BPF_JMP_A(0), tapvm_label(out, target, LABEL_START));
	else
		emit_exit(out, TAPVM_GO_ON_AT | (target - out->machine->code));
}

/* Leaves the piece with the outcome in R_LEFT, unless that is this one. */
static void emit_exit_unless(struct tapvm_assembler *out, enum tvm_outcome outcome)
{
	tapvm_emit(out, BPF_JMP32_IMM(BPF_JEQ, R_LEFT, outcome, 1));
	tapvm_emit(out, BPF_EXIT_INSN());
}

static void emit_payment(struct tapvm_assembler *out, const struct tvm_code *jump)
{
	struct tapvm_label *paid = tapvm_label(out, jump, LABEL_FAILURE);

	tapvm_emit(out, BPF_LDX_MEM(BPF_W, R_LEFT, R_CONTEXT, IN_CONTEXT(budget)));
	tapvm_emit(out, BPF_ALU32_IMM(BPF_SUB, R_LEFT, jump->c));
	tapvm_emit(out, BPF_STX_MEM(BPF_W, R_CONTEXT, R_LEFT, IN_CONTEXT(budget)));
	tapvm_emit_jump(out, BPF_JMP32_IMM(BPF_JSGE, R_LEFT, 0, 0),
			is_within(out, jump->target) ? tapvm_label(out, jump->target, LABEL_START) :
						       paid);
	/* No guard catches a spent budget. */
	tapvm_emit_overdraft(out, jump);
	emit_exit_unless(out, TVM_OK);
	tapvm_place(out, paid);
}

static void emit_jump(struct tapvm_assembler *out, const struct tvm_code *jump)
{
	struct tapvm_label *not_taken = tapvm_label(out, jump, LABEL_END);

	if (jump->target > jump && is_within(out, jump->target)) {
		tapvm_emit_test(out, jump, false, tapvm_label(out, jump->target, LABEL_START));
		return;
	}
	tapvm_emit_test(out, jump, true, not_taken);
	if (jump->target <= jump)
		emit_payment(out, jump);
	tapvm_emit_goto(out, jump->target);
	tapvm_place(out, not_taken);
}

static void emit_int_result(struct tapvm_assembler *out, const struct tvm_code *code)
{
	tapvm_emit(out, BPF_LDX_MEM(POINTER_SIZE, R_LEFT, R_FRAME, offsetof(struct tvm_frame, call)));
	tapvm_emit(out, BPF_LDX_MEM(BPF_W, R_LEFT, R_LEFT, offsetof(struct tvm_code, a)));
	tapvm_emit(out, BPF_LDX_MEM(POINTER_SIZE, R_RIGHT, R_FRAME, offsetof(struct tvm_frame, caller)));
	tapvm_emit(out, BPF_ALU64_REG(BPF_ADD, R_RIGHT, R_LEFT));
	tapvm_emit_load(out, R_LEFT, code->a);
	tapvm_emit(out, BPF_STX_MEM(BPF_DW, R_RIGHT, R_LEFT, 0));
}

static void emit_instruction(struct tapvm_assembler *out, const struct tapvm_function *function,
			     const struct tvm_code *code)
{
	u32 written, read[2];

	if (tapvm_is_simple(code, &written, read))
		tapvm_emit_simple(out, code);
	else if (tapvm_is_jump(code))
		emit_jump(out, code);
	else if (tapvm_is_handed_back(function, code))
		emit_exit(out, TAPVM_RUN_FOR_ME | (code - out->machine->code));
	else if (code->plain_form == TVM_FORM_RET_I)
		emit_int_result(out, code);
	else if (code->plain_form != TVM_FORM_RET)
		tapvm_emit_operation(out, code);
	BUILD_BUG_ON(TVM_FORM_RET != 0 || TVM_FORM_RET_I != 1 || TVM_FORM_RET_S != 2);
	if (code->plain_form <= TVM_FORM_RET_S)
		emit_exit(out, TVM_OK);
}

static void emit_entries(struct tapvm_assembler *out, const struct tapvm_function *function)
{
	const struct tvm_code *code;

	tapvm_emit(out, BPF_LDX_MEM(POINTER_SIZE, R_LEFT, R_CONTEXT, IN_CONTEXT(resume)));
	for (code = out->first + 1; code < out->end; code++) {
		const struct tapvm_sources *sources = tapvm_sources_of(function, code);

		/* The low halves of the addresses are enough to tell them apart. */
		if (sources->first && !(is_within(out, sources->first) && is_within(out, sources->last)))
			tapvm_emit_jump(out, BPF_JMP32_IMM(BPF_JEQ, R_LEFT, (unsigned long)code, 0),
					tapvm_label(out, code, LABEL_START));
	}
}

static void emit_failures(struct tapvm_assembler *out)
{
	const struct tvm_code *code, *catcher;

	for (code = out->first; code < out->end; code++) {
		struct tapvm_label *label = tapvm_label(out, code, LABEL_FAILURE);

		if (!label->used || tapvm_is_jump(code))
			continue;
		tapvm_place(out, label);
		tapvm_emit_failure(out, code);
		catcher = tapvm_catcher_of(out->machine, code);
		if (catcher) {
			emit_exit_unless(out, TVM_FAILED);
			tapvm_emit_goto(out, catcher);
		} else {
			tapvm_emit(out, BPF_EXIT_INSN());
		}
	}
}

/* Each register that a piece names costs it a save and a restore. */
static void emit_prologue(struct tapvm_assembler *out, const struct tapvm_function *function)
{
	const struct tvm_routine *routine = function->routine;
	u8 last = function->end[-1].plain_form;

	if (function->end == routine->code + 1 && last == TVM_FORM_RET)
		return;
	tapvm_emit(out, BPF_MOV64_REG(R_CONTEXT, BPF_REG_1));
	if (!out->has_first_frame)
		tapvm_emit(out, BPF_LDX_MEM(POINTER_SIZE, R_FRAME, BPF_REG_1, IN_CONTEXT(frame)));
}

void tapvm_emit_piece(struct tapvm_assembler *out, const struct tapvm_function *function, bool whole)
{
	const struct tvm_code *code, *foot;

	out->count = 0;
	out->in_left = 0;
	out->has_first_frame = PASSES_POINTERS && !function->routine->is_called && !function->has_result &&
			       function->routine->strings_offset + sizeof(struct tvm_context) <= S16_MAX;
	emit_prologue(out, function);
	if (!whole)
		emit_entries(out, function);
	for (code = out->first; code < out->end; code++) {
		if (tapvm_sources_of(function, code)->first)
			tapvm_place(out, tapvm_label(out, code, LABEL_START));
		foot = tapvm_tight_loop_at(function, code, out->end);
		if (foot) {
			tapvm_emit_tight_loop(out, function, code, foot);
			code = foot;
		}
		emit_instruction(out, function, code);
	}
	if (out->end < function->end)
		tapvm_emit_goto(out, out->end);
	emit_failures(out);
	/* Never reached, but a JIT may count on a program to end so. */
	tapvm_emit(out, BPF_EXIT_INSN());
	/* In a smaller piece, no jump can be too long. */
	out->failed |= out->count > S16_MAX;
}

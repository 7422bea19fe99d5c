// SPDX-License-Identifier: GPL-2.0-or-later
/* checkpatch-ignore: MACRO_WITH_FLOW_CONTROL */
/*
 * The instructions that call the runtime. Any can go through its operation. Those whose work is
 * small next to the decoding of their operands call what that would.
 */
#include "bytecode/interpreter/operations.h"
#include "kvm-module/jit/translate.h"

/*
 * On 32-bit ARM, an argument of eBPF's fills two of C's, with its low half first. So the context and
 * a second pointer share one.
 */
#define R_THIRD		(PASSES_POINTERS ? BPF_REG_3 : BPF_REG_2)

/* What a quick read gives when it declines. A true value that equals it is only read again. */
#define DECLINED	(-0x5ad0b17e)

/* eBPF fills a 32-bit value up with zeros, where RISC-V's C would expect its sign. */
static u64 locate(struct tvm_context *context, const struct tvm_code *code, u64 outcome)
{
	return tvm_locate(context, code, context->frame, outcome);
}

static u64 lock(struct tvm_context *context)
{
	return tvm_lock(context);
}

static u64 read_pid(void)
{
	return tvm_port_pid();
}

static u64 read_tid(void)
{
	return tvm_port_tid();
}

static void read_task_name(struct tvm_text *name)
{
	tvm_text_set_name(name, tvm_port_task_name);
}

static const void *reader_for(const struct tvm_code *code)
{
	switch (code->plain_form) {
	case TVM_FORM_PID:
		return read_pid;
	case TVM_FORM_TID:
		return read_tid;
	case TVM_FORM_FACT:
		return tapvm_facts[code->b];
	default:
		return NULL;
	}
}

/* The kernel catches a fault only in eBPF that its own verifier has passed, so the load is here. */
#define PEEK(type)						\
	static s64 peek_##type(s64 address)			\
	{							\
		type value;					\
								\
		if (!tvm_port_peek(&value, address, sizeof(value)))	\
			return DECLINED;			\
		return value;					\
	}
PEEK(u8) PEEK(s8) PEEK(u16) PEEK(s16) PEEK(u32) PEEK(s32) PEEK(s64)

static const void *peek_for(const struct tvm_code *code)
{
	static s64 (*const peeks[])(s64 address) = {
		peek_u8, peek_s8, peek_u16, peek_s16, peek_u32, peek_s32, peek_s64,
	};
	u32 which = code->plain_form - TVM_FORM_READ_U8;

	return which < ARRAY_SIZE(peeks) ? peeks[which] : NULL;
}

bool tapvm_walks_stack(const struct tvm_code *code)
{
	return (code->plain_form == TVM_FORM_INTR_I && code->intrinsic == tvm_intrinsic_stack_frame) ||
	       (code->plain_form == TVM_FORM_INTR_S && (code->intrinsic == tvm_intrinsic_backtrace ||
							code->intrinsic == tvm_intrinsic_packed_backtrace));
}

bool tapvm_is_handed_back(const struct tapvm_function *function, const struct tvm_code *code)
{
	return function->walks_stack &&
	       (tapvm_walks_stack(code) || tvm_operations[code->plain_form] == tvm_call);
}

static bool is_direct(const struct tvm_code *code)
{
	switch (code->plain_form) {
	case TVM_FORM_INTR_S:
		return PASSES_POINTERS && !code->c;
	case TVM_FORM_INTR:
	case TVM_FORM_INTR_I:
		return PASSES_POINTERS;
	case TVM_FORM_PRINT:
	case TVM_FORM_LOCK:
		return true;
	default:
		return false;
	}
}

/* Calls function(context, object, ...). */
static void emit_call_on(struct tapvm_assembler *out, const void *function, const void *object)
{
	BUILD_BUG_ON(!PASSES_POINTERS && !IS_ENABLED(CONFIG_ARM));
	if (PASSES_POINTERS) {
		tapvm_emit(out, BPF_MOV64_REG(BPF_REG_1, R_CONTEXT));
		if (object)
			tapvm_emit_pointer(out, BPF_REG_2, object);
	} else {
		tapvm_emit_number(out, BPF_REG_1, (u64)(unsigned long)object << 32);
		tapvm_emit(out, BPF_ALU64_REG(BPF_OR, BPF_REG_1, R_CONTEXT));
	}
	tapvm_emit_call(out, function);
}

static void emit_operation_call(struct tapvm_assembler *out, tvm_operation_fn *operation,
				const struct tvm_code *code)
{
	if (PASSES_POINTERS)
		tapvm_emit(out, BPF_LDX_MEM(BPF_DW, R_THIRD, R_CONTEXT, IN_CONTEXT(frame)));
	else
		tapvm_emit(out, BPF_MOV64_REG(R_THIRD, R_FRAME));
	emit_call_on(out, operation, code);
}

/* A test of the register against itself, since 32-bit ARM would load a 0 into two others. */
static void emit_outcome_check(struct tapvm_assembler *out, const struct tvm_code *code)
{
	tapvm_emit_jump(out, BPF_JMP32_REG(BPF_JSET, R_LEFT, R_LEFT, 0),
			tapvm_label(out, code, LABEL_FAILURE));
}

static void emit_gather(struct tapvm_assembler *out, const struct tvm_code *code)
{
	u32 i;

	for (i = 0; i < code->count; i++) {
		s16 offset = IN_CONTEXT(arguments) + i * sizeof(void *);

		tapvm_emit_address(out, R_RIGHT, code->list[i]);
		tapvm_emit(out, BPF_STX_MEM(POINTER_SIZE, R_CONTEXT, R_RIGHT, offset));
	}
}

static void emit_read(struct tapvm_assembler *out, const struct tvm_code *code)
{
	struct tapvm_label *done = tapvm_label(out, code, LABEL_END);

	tapvm_emit_load(out, BPF_REG_1, code->list[0]);
	tapvm_emit_call(out, peek_for(code));
	tapvm_emit_jump(out, BPF_JMP_IMM(BPF_JNE, R_LEFT, DECLINED, 0), done);
	emit_operation_call(out, tvm_run_INTR_I, code);
	emit_outcome_check(out, code);
	tapvm_emit_load(out, R_LEFT, code->a);
	tapvm_place(out, done);
	tapvm_emit_store(out, code->a, R_LEFT);
}

static void emit_word(struct tapvm_assembler *out, const struct tvm_code *code)
{
	struct tapvm_label *present = tapvm_label(out, code, LABEL_END);
	s16 offset = offsetof(struct tvm_words, words) + code->b * sizeof(long);

	tapvm_emit(out, BPF_LDX_MEM(POINTER_SIZE, R_RIGHT, R_CONTEXT, IN_CONTEXT(event)));
	tapvm_emit(out, BPF_LDX_MEM(POINTER_SIZE, R_LEFT, R_RIGHT, offsetof(struct tvm_words, count)));
	tapvm_emit_jump(out, BPF_JMP32_IMM(BPF_JGT, R_LEFT, code->b, 0), present);
	emit_operation_call(out, tvm_run_INTR_I, code);
	tapvm_emit_jump(out, BPF_JMP_A(0), tapvm_label(out, code, LABEL_FAILURE));
	tapvm_place(out, present);
	tapvm_emit(out, BPF_LDX_MEM(POINTER_SIZE, R_LEFT, R_RIGHT, offset));
	tapvm_emit_store(out, code->a, R_LEFT);
}

static void emit_direct(struct tapvm_assembler *out, const struct tvm_code *code)
{
	switch (code->plain_form) {
	case TVM_FORM_LOCK:
		emit_call_on(out, lock, NULL);
		break;
	case TVM_FORM_PRINT:
		emit_gather(out, code);
		emit_call_on(out, tvm_print, code->object);
		break;
	default:
		emit_gather(out, code);
		if (code->plain_form == TVM_FORM_INTR)
			tapvm_emit_number(out, BPF_REG_2, 0);
		else
			tapvm_emit_address(out, BPF_REG_2, code->a);
		emit_call_on(out, code->intrinsic, NULL);
	}
	emit_outcome_check(out, code);
}

void tapvm_emit_operation(struct tapvm_assembler *out, const struct tvm_code *code)
{
	tvm_operation_fn *operation = tvm_operations[code->plain_form];

	if (code->plain_form == TVM_FORM_NOTHING ||
	    (TVM_HITS_NEVER_OVERLAP && code->plain_form == TVM_FORM_LOCK))
		return;
	if (peek_for(code)) {
		emit_read(out, code);
	} else if (code->plain_form == TVM_FORM_WORD) {
		emit_word(out, code);
	} else if (code->plain_form == TVM_FORM_EXECNAME) {
		tapvm_emit_address(out, BPF_REG_1, code->a);
		tapvm_emit_call(out, read_task_name);
	} else if (reader_for(code)) {
		tapvm_emit_call(out, reader_for(code));
		tapvm_emit_store(out, code->a, R_LEFT);
	} else if (is_direct(code)) {
		emit_direct(out, code);
	} else if (!operation) {
		out->failed = true;
	} else {
		emit_operation_call(out, operation, code);
		emit_outcome_check(out, code);
	}
}

void tapvm_emit_overdraft(struct tapvm_assembler *out, const struct tvm_code *jump)
{
	emit_operation_call(out, tvm_overdraw, jump);
}

void tapvm_emit_failure(struct tapvm_assembler *out, const struct tvm_code *code)
{
	if (is_direct(code)) {
		tapvm_emit(out, BPF_MOV32_REG(R_THIRD, R_LEFT));
		emit_call_on(out, locate, code);
	}
}

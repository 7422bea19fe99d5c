// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The instructions that call the runtime. Any can go through its operation. The commonest call what
 * that would, with their operands already resolved.
 */
#include "bytecode/interpreter/operations.h"
#include "kvm-module/jit/translate.h"

/*
 * On 32-bit ARM, an argument of eBPF's fills two of C's, with its low half first. So the context and
 * a second pointer share one. A 64-bit fourth argument skips a register there, and has one to itself.
 */
#define R_THIRD		(PASSES_POINTERS ? BPF_REG_3 : BPF_REG_2)
#define R_WIDE_FOURTH	(PASSES_POINTERS ? BPF_REG_4 : BPF_REG_3)

/* `result` is an outcome, or one negated in place of a cursor. */
static u64 locate(struct tvm_context *context, const struct tvm_code *code, s32 result)
{
	return tvm_locate(context, code, context->frame, abs(result));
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

static u64 read_clock(void)
{
	return tvm_port_local_ns();
}

static const void *reader_for(const struct tvm_code *code)
{
	switch (code->plain_form) {
	case TVM_FORM_PID:
		return read_pid;
	case TVM_FORM_TID:
		return read_tid;
	case TVM_FORM_LOCAL_NS:
		return read_clock;
	default:
		return NULL;
	}
}

bool tapvm_walks_stack(const struct tvm_code *code)
{
	return (code->plain_form == TVM_FORM_INTR_I && code->intrinsic == tvm_intrinsic_stack_frame) ||
	       (code->plain_form == TVM_FORM_INTR_S && code->intrinsic == tvm_intrinsic_backtrace);
}

bool tapvm_is_handed_back(const struct tapvm_function *function, const struct tvm_code *code)
{
	return function->walks_stack &&
	       (tapvm_walks_stack(code) || tvm_operations[code->plain_form] == tvm_call);
}

static bool is_direct(const struct tvm_code *code)
{
	const struct tvm_array *array = code->object;

	switch (code->plain_form) {
	case TVM_FORM_INTR_S:
		return PASSES_POINTERS && !code->c;
	case TVM_FORM_INTR:
	case TVM_FORM_INTR_I:
		return PASSES_POINTERS;
	case TVM_FORM_AGET:
	case TVM_FORM_ASET:
		return array->copies == 1;
	case TVM_FORM_AADD:
		return array->cpu_stride <= S32_MAX;
	case TVM_FORM_PRINT:
	case TVM_FORM_LOCK:
	case TVM_FORM_AFIND:
	case TVM_FORM_ASAMPLE:
	case TVM_FORM_ADELETE:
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

static void emit_cursor_check(struct tapvm_assembler *out, const struct tvm_code *code)
{
	tapvm_emit_jump(out, BPF_JMP32_IMM(BPF_JSLT, R_LEFT, 0, 0),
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

struct keyed {
	tvm_keyed_fn *listed;
	tvm_one_key_fn *one_int;
	tvm_one_key_fn *one_text;
};

#define KEYED(function) ((struct keyed){ function, function##_int, function##_text })

/* Leaves the cursor in the low half of R_LEFT. */
static void emit_keyed(struct tapvm_assembler *out, const struct tvm_code *code, struct keyed keyed)
{
	const struct tvm_array *array = code->object;

	if (code->count == 1) {
		tapvm_emit_address(out, R_THIRD, code->list[0]);
		emit_call_on(out, array->string_keys ? keyed.one_text : keyed.one_int, array);
	} else {
		emit_gather(out, code);
		emit_call_on(out, keyed.listed, array);
	}
	emit_cursor_check(out, code);
}

/* Points R_RIGHT at the first CPU's integer for the keys. */
static void emit_value(struct tapvm_assembler *out, const struct tvm_code *code, struct keyed keyed)
{
	const struct tvm_array *array = code->object;

	emit_keyed(out, code, keyed);
	BUILD_BUG_ON(sizeof(s64) * TVM_MAX_CAPACITY > U32_MAX);
	tapvm_emit(out, BPF_ALU32_IMM(BPF_LSH, R_LEFT, 3));
	tapvm_emit_pointer(out, R_RIGHT, array->values);
	tapvm_emit(out, BPF_ALU64_REG(BPF_ADD, R_RIGHT, R_LEFT));
}

static void emit_array_add(struct tapvm_assembler *out, const struct tvm_code *code)
{
	const struct tvm_array *array = code->object;

	emit_value(out, code, KEYED(tvm_array_insert));
	if (array->cpu_stride) {
		tapvm_emit(out, BPF_LDX_MEM(BPF_W, R_LEFT, R_CONTEXT, IN_CONTEXT(cpu)));
		tapvm_emit(out, BPF_ALU64_IMM(BPF_MUL, R_LEFT, array->cpu_stride));
		tapvm_emit(out, BPF_ALU64_REG(BPF_ADD, R_RIGHT, R_LEFT));
	}
	tapvm_emit_load(out, R_LEFT, code->a);
	tapvm_emit(out, BPF_LDX_MEM(BPF_DW, BPF_REG_2, R_RIGHT, 0));
	tapvm_emit(out, BPF_ALU64_REG(BPF_ADD, R_LEFT, BPF_REG_2));
	tapvm_emit(out, BPF_STX_MEM(BPF_DW, R_RIGHT, R_LEFT, 0));
}

static void emit_sample(struct tapvm_assembler *out, const struct tvm_code *code)
{
	struct tapvm_label *found = tapvm_label(out, code, LABEL_END);
	struct tvm_array *array = code->object;

	if (!code->count) {
		/* A scalar's count of entries, once it is not 0, is also its one cursor. */
		tapvm_emit_pointer(out, R_LEFT, &array->count);
		tapvm_emit(out, BPF_LDX_MEM(BPF_W, R_LEFT, R_LEFT, 0));
		tapvm_emit_jump(out, BPF_JMP32_REG(BPF_JSET, R_LEFT, R_LEFT, 0), found);
	}
	emit_keyed(out, code, KEYED(tvm_array_insert));
	tapvm_place(out, found);
	tapvm_emit(out, BPF_MOV32_REG(R_THIRD, R_LEFT));
	tapvm_emit_load(out, R_WIDE_FOURTH, code->a);
	emit_call_on(out, tvm_aggregate_add, array);
}

static void emit_direct(struct tapvm_assembler *out, const struct tvm_code *code)
{
	switch (code->plain_form) {
	case TVM_FORM_AFIND:
		emit_keyed(out, code, KEYED(tvm_array_find));
		tapvm_emit(out, BPF_MOV32_REG(R_LEFT, R_LEFT));
		tapvm_emit_store(out, code->a, R_LEFT);
		return;
	case TVM_FORM_AGET:
		emit_value(out, code, KEYED(tvm_array_find));
		tapvm_emit(out, BPF_LDX_MEM(BPF_DW, R_LEFT, R_RIGHT, 0));
		tapvm_emit_store(out, code->a, R_LEFT);
		return;
	case TVM_FORM_ASET:
		emit_value(out, code, KEYED(tvm_array_insert));
		tapvm_emit_load(out, R_LEFT, code->a);
		tapvm_emit(out, BPF_STX_MEM(BPF_DW, R_RIGHT, R_LEFT, 0));
		return;
	case TVM_FORM_AADD:
		emit_array_add(out, code);
		return;
	case TVM_FORM_ASAMPLE:
		emit_sample(out, code);
		return;
	case TVM_FORM_ADELETE:
		emit_keyed(out, code, KEYED(tvm_array_delete));
		return;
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

	if (TVM_HITS_NEVER_OVERLAP && code->plain_form == TVM_FORM_LOCK)
		return;
	if (reader_for(code)) {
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

// SPDX-License-Identifier: GPL-2.0-or-later
/* checkpatch-ignore: COMPLEX_MACRO BRACKET_SPACE SPACING */
/* The instructions that become a few of eBPF's own. */
#include "kvm-module/jit/translate.h"

enum shape { OTHER, COMMUTES, ORDERED, SHIFT, COMPARISON, BRANCH };

struct rule {
	u8 shape;
	u8 operation;
	u8 negation;
};

#define RULE(opcode, ...) [TVM_FORM_##opcode] = { __VA_ARGS__ },	\
	[TVM_FORM_##opcode##_RR] = { __VA_ARGS__ }, [TVM_FORM_##opcode##_RI] = { __VA_ARGS__ }

static const struct rule rules[TVM_FORM_COUNT] = {
	RULE(ADD, COMMUTES, BPF_ADD),
	RULE(MUL, COMMUTES, BPF_MUL),
	RULE(AND, COMMUTES, BPF_AND),
	RULE(OR, COMMUTES, BPF_OR),
	RULE(XOR, COMMUTES, BPF_XOR),
	RULE(SUB, ORDERED, BPF_SUB),
	RULE(SHL, SHIFT, BPF_LSH),
	RULE(SAR, SHIFT, BPF_ARSH),
	RULE(SHR, SHIFT, BPF_RSH),
	RULE(EQ, COMPARISON, BPF_JEQ),
	RULE(NE, COMPARISON, BPF_JNE),
	RULE(LT, COMPARISON, BPF_JSLT),
	RULE(LE, COMPARISON, BPF_JSLE),
	RULE(JEQ, BRANCH, BPF_JEQ, BPF_JNE),
	RULE(JNE, BRANCH, BPF_JNE, BPF_JEQ),
	RULE(JLT, BRANCH, BPF_JSLT, BPF_JSGE),
	RULE(JLE, BRANCH, BPF_JSLE, BPF_JSGT),
	RULE(JGT, BRANCH, BPF_JSGT, BPF_JSLE),
	RULE(JGE, BRANCH, BPF_JSGE, BPF_JSLT),
};

bool tapvm_is_jump(const struct tvm_code *code)
{
	return code->plain_form == TVM_FORM_JUMP || rules[code->plain_form].shape == BRANCH;
}

bool tapvm_is_simple(const struct tvm_code *code, u32 *written, u32 read[2])
{
	*written = 0;
	read[0] = 0;
	read[1] = 0;
	switch (code->plain_form) {
	case TVM_FORM_MOVE:
		read[0] = code->b;
		fallthrough;
	case TVM_FORM_SET:
	case TVM_FORM_GLOAD:
	case TVM_FORM_REGISTER:
	case TVM_FORM_ELOAD:
		*written = code->a;
		return true;
	case TVM_FORM_GSTORE:
	case TVM_FORM_GADD:
	case TVM_FORM_COUNTER_ADD:
		read[0] = code->a;
		return true;
	case TVM_FORM_ESTORE:
		read[0] = code->b;
		return true;
	}
	if (rules[code->plain_form].shape == OTHER || tapvm_is_jump(code))
		return false;
	*written = code->a;
	read[0] = code->b;
	read[1] = code->c;
	return true;
}

/* Loads the operands, and returns the jump that compares them. */
static struct bpf_insn compare(struct tapvm_assembler *out, u8 test, u32 left, u32 right)
{
	u8 first, second;
	s32 number;

	if (tapvm_is_immediate(out, right, &number)) {
		first = tapvm_emit_use(out, R_LEFT, left);
		return BPF_JMP_IMM(test, first, number, 0);
	}
	second = tapvm_emit_use(out, R_RIGHT, right);
	first = tapvm_emit_use(out, R_LEFT, left);
	return BPF_JMP_REG(test, first, second, 0);
}

void tapvm_emit_test(struct tapvm_assembler *out, const struct tvm_code *jump, bool negated,
		     struct tapvm_label *label)
{
	struct rule rule = rules[jump->plain_form];
	u8 test = negated ? rule.negation : rule.operation;

	if (rule.shape == BRANCH)
		tapvm_emit_jump(out, compare(out, test, jump->a, jump->b), label);
	else if (!negated)
		tapvm_emit_jump(out, BPF_JMP_A(0), label);
}

static void emit_comparison(struct tapvm_assembler *out, const struct tvm_code *code, u8 result)
{
	struct bpf_insn jump = compare(out, rules[code->plain_form].operation, code->b, code->c);

	jump.off = 2;
	tapvm_emit(out, jump);
	tapvm_emit(out, BPF_MOV64_IMM(result, 0));
	tapvm_emit(out, BPF_JMP_A(1));
	tapvm_emit(out, BPF_MOV64_IMM(result, 1));
}

/*
 * On a 32-bit machine a product takes three multiplications. False unless a shift, and at most one
 * addition or subtraction, can do instead.
 */
static bool emit_cheap_product(struct tapvm_assembler *out, u8 result, u32 left, s32 factor)
{
	u8 home = tapvm_home_of(out, left, result);
	u32 power = factor;

	if (BITS_PER_LONG == 64 || factor < 2)
		return false;
	if (!is_power_of_2(power) && home != result)
		power = is_power_of_2(power - 1) ? power - 1 : power + 1;
	if (!is_power_of_2(power))
		return false;
	tapvm_emit_load(out, result, left);
	tapvm_emit(out, BPF_ALU64_IMM(BPF_LSH, result, ilog2(power)));
	if (power != factor)
		tapvm_emit(out, BPF_ALU64_REG(power < factor ? BPF_ADD : BPF_SUB, result, home));
	return true;
}

/* Returns the register that has the result. */
static u8 emit_binary(struct tapvm_assembler *out, const struct tvm_code *code, u8 result)
{
	struct rule rule = rules[code->plain_form];
	u32 left = code->b, right = code->c;
	s32 number;
	u8 second;

	if (rule.shape == COMMUTES && (right == code->a || right == out->in_left))
		swap(left, right);
	if (tapvm_is_immediate(out, right, &number)) {
		if (rule.operation == BPF_MUL && emit_cheap_product(out, result, left, number))
			return result;
		tapvm_emit_load(out, result, left);
		/* 32-bit ARM's JIT gets a left shift by 0 wrong. */
		if (rule.shape != SHIFT)
			tapvm_emit(out, BPF_ALU64_IMM(rule.operation, result, number));
		else if (number & 63)
			tapvm_emit(out, BPF_ALU64_IMM(rule.operation, result, number & 63));
		return result;
	}
	if (rule.shape == SHIFT) {
		second = R_RIGHT;
		tapvm_emit_load(out, second, right);
		tapvm_emit(out, BPF_ALU64_IMM(BPF_AND, second, 63));
	} else {
		second = tapvm_emit_use(out, R_RIGHT, right);
	}
	if (second == result)
		result = R_LEFT;
	tapvm_emit_load(out, result, left);
	tapvm_emit(out, BPF_ALU64_REG(rule.operation, result, second));
	return result;
}

/* Points R_RIGHT near the instruction's place in memory, and returns the offset from there. */
static s16 emit_place(struct tapvm_assembler *out, const struct tvm_code *code)
{
	u32 base = IN_CONTEXT(entry), offset = code->b;

	switch (code->plain_form) {
	case TVM_FORM_COUNTER_ADD:
		base = IN_CONTEXT(counters);
		break;
	case TVM_FORM_REGISTER:
		base = IN_CONTEXT(registers);
		break;
	case TVM_FORM_ESTORE:
		offset = code->a;
		break;
	case TVM_FORM_ELOAD:
		break;
	default:
		tapvm_emit_pointer(out, R_RIGHT, code->object);
		return 0;
	}
	tapvm_emit(out, BPF_LDX_MEM(POINTER_SIZE, R_RIGHT, R_CONTEXT, base));
	if (offset <= S16_MAX)
		return offset;
	tapvm_emit(out, BPF_ALU64_IMM(BPF_ADD, R_RIGHT, offset));
	return 0;
}

static void emit_write(struct tapvm_assembler *out, const struct tvm_code *code, u32 value)
{
	u8 from = tapvm_emit_use(out, R_LEFT, value);
	s16 offset = emit_place(out, code);

	tapvm_emit(out, BPF_STX_MEM(BPF_DW, R_RIGHT, from, offset));
}

static void emit_increase(struct tapvm_assembler *out, const struct tvm_code *code)
{
	s16 offset = emit_place(out, code);
	s32 number;

	if (tapvm_is_immediate(out, code->a, &number)) {
		tapvm_emit(out, BPF_LDX_MEM(BPF_DW, R_LEFT, R_RIGHT, offset));
		tapvm_emit(out, BPF_ALU64_IMM(BPF_ADD, R_LEFT, number));
	} else {
		tapvm_emit_load(out, R_LEFT, code->a);
		tapvm_emit(out, BPF_LDX_MEM(BPF_DW, R_RIGHT, R_RIGHT, offset));
		tapvm_emit(out, BPF_ALU64_REG(BPF_ADD, R_LEFT, R_RIGHT));
		emit_place(out, code);
	}
	tapvm_emit(out, BPF_STX_MEM(BPF_DW, R_RIGHT, R_LEFT, offset));
}

void tapvm_emit_simple(struct tapvm_assembler *out, const struct tvm_code *code)
{
	u8 result = tapvm_home_of(out, code->a, R_LEFT);
	u8 size = code->plain_form == TVM_FORM_REGISTER ? POINTER_SIZE : BPF_DW;
	s16 offset;

	switch (code->plain_form) {
	case TVM_FORM_GSTORE:
		emit_write(out, code, code->a);
		return;
	case TVM_FORM_ESTORE:
		emit_write(out, code, code->b);
		return;
	case TVM_FORM_GADD:
	case TVM_FORM_COUNTER_ADD:
		emit_increase(out, code);
		return;
	case TVM_FORM_SET:
		tapvm_emit_number(out, result, code->constant);
		break;
	case TVM_FORM_MOVE:
		tapvm_emit_load(out, result, code->b);
		break;
	case TVM_FORM_GLOAD:
	case TVM_FORM_REGISTER:
	case TVM_FORM_ELOAD:
		offset = emit_place(out, code);
		tapvm_emit(out, BPF_LDX_MEM(size, result, R_RIGHT, offset));
		break;
	default:
		if (rules[code->plain_form].shape == COMPARISON)
			emit_comparison(out, code, result);
		else
			result = emit_binary(out, code, result);
	}
	tapvm_emit_store(out, code->a, result);
}

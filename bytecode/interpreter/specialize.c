// SPDX-License-Identifier: GPL-2.0-or-later
/* checkpatch-ignore: BRACKET_SPACE */
/* Picks the fastest form that an instruction's operands allow. */
#include "bytecode/globals/globals.h"
#include "bytecode/interpreter/code.h"

#define TVM_FORM(name)

#define TVM_BINARY(opcode, value) [TVM_##opcode] = TVM_FORM_##opcode##_RR,
#define TVM_BRANCH(opcode, operator) [TVM_##opcode] = TVM_FORM_##opcode##_RR,
#define TVM_FUSE(first, second)
/* An opcode's form for two registers, if it has one. The form for a constant is the next. */
static const u8 register_forms[TVM_OPCODE_COUNT] = {
#include "bytecode/interpreter/forms.def"
};

#undef TVM_BINARY
#undef TVM_BRANCH
#undef TVM_FUSE

#define TVM_BINARY(opcode, value)
#define TVM_BRANCH(opcode, operator)
#define TVM_FUSE(first, second) \
	{ TVM_FORM_##first, TVM_FORM_##second, TVM_FORM_##first##__##second },
static const struct {
	u8 first;
	u8 second;
	u8 both;
} fusions[] = {
#include "bytecode/interpreter/forms.def"
};

_Static_assert(TVM_FORM_COUNT <= 256, "forms must fit the tables above");

static void specialize_intrinsic(const struct tvm_machine *machine,
				 const struct tvm_operand *operands, struct tvm_code *code)
{
	int offset;

	switch (operands[1].value) {
	case TVM_INTRINSIC_pid:
		code->form = TVM_FORM_PID;
		break;
	case TVM_INTRINSIC_tid:
		code->form = TVM_FORM_TID;
		break;
	case TVM_INTRINSIC_local_ns:
		code->form = TVM_FORM_LOCAL_NS;
		break;
	case TVM_INTRINSIC_execname:
		code->form = TVM_FORM_EXECNAME;
		break;
	case TVM_INTRINSIC_target:
		code->form = TVM_FORM_SET;
		code->constant = machine->parameters.target_pid;
		break;
	case TVM_INTRINSIC_event_word:
		if (operands[2].kind == TVM_OPERAND_INT && (u64)operands[2].value < TVM_MAX_EVENT_WORDS) {
			code->form = TVM_FORM_WORD;
			code->b = operands[2].value;
		}
		break;
	case TVM_INTRINSIC_probe_register:
		/* The function may serve return probes, which have the fewest registers. */
		offset = tvm_port_register_offset(operands[2].value, true);
		if (operands[2].kind == TVM_OPERAND_INT && offset >= 0) {
			code->form = TVM_FORM_REGISTER;
			code->b = offset;
		}
		break;
	}
}

static void specialize_counter(const struct tvm_machine *machine, u32 global, enum tvm_form form,
			       struct tvm_code *code)
{
	if (tvm_is_counter(&machine->image.globals[global])) {
		code->form = form;
		code->b = machine->globals[global].offset;
	}
}

static void specialize_pair(enum tvm_opcode opcode, const struct tvm_operand *operands,
			    struct tvm_code *code)
{
	const struct tvm_operand *pair = operands + (tvm_opcodes[opcode].operands[0] == 'D');

	if (pair[0].kind == TVM_OPERAND_INT)
		return;
	code->form = register_forms[opcode] + (pair[1].kind == TVM_OPERAND_INT);
	code->constant = pair[1].value;
}

void tvm_specialize(struct tvm_machine *machine, const struct tvm_instruction *instruction,
		    struct tvm_code *code)
{
	const struct tvm_operand *operands = tvm_operands(&machine->image, instruction);
	enum tvm_opcode opcode = instruction->opcode;

	if (register_forms[opcode]) {
		specialize_pair(opcode, operands, code);
	} else if (opcode == TVM_MOVE && operands[1].kind == TVM_OPERAND_INT) {
		code->form = TVM_FORM_SET;
		code->constant = operands[1].value;
	} else if (opcode == TVM_INTR_I || opcode == TVM_INTR_S) {
		specialize_intrinsic(machine, operands, code);
	} else if (opcode == TVM_GLOAD) {
		specialize_counter(machine, operands[1].value, TVM_FORM_COUNTER_LOAD, code);
	} else if (opcode == TVM_GSTORE) {
		specialize_counter(machine, operands[0].value, TVM_FORM_COUNTER_STORE, code);
	} else if (opcode == TVM_GADD) {
		specialize_counter(machine, operands[0].value, TVM_FORM_COUNTER_ADD, code);
	}
}

u64 tvm_registers_read(const struct tvm_machine *machine, const struct tvm_instruction *instruction,
		       const struct tvm_code *code)
{
	const struct tvm_operand *named = tvm_operands(&machine->image, instruction);
	int offset;

	if (code->form == TVM_FORM_REGISTER)
		return 1ULL << code->b / sizeof(long);
	if (code->form != TVM_FORM_INTR && code->form != TVM_FORM_INTR_I &&
	    code->form != TVM_FORM_INTR_S)
		return 0;
	named += code->form != TVM_FORM_INTR;
	if (tvm_intrinsics[named->value].flags & TVM_FX_GURU)
		return TVM_USES_ANY_REGISTER;
	if (named->value != TVM_INTRINSIC_probe_register && named->value != TVM_INTRINSIC_any_register)
		return TVM_USES_STACK;
	if (named[1].kind != TVM_OPERAND_INT)
		return TVM_USES_ANY_REGISTER;
	offset = tvm_port_register_offset(named[1].value, false);
	return offset < 0 ? TVM_USES_STACK : 1ULL << offset / sizeof(long);
}

/* From the end, so that an instruction can fuse with one that is already fused. */
void tvm_fuse(struct tvm_code *code, u32 count)
{
	u32 i;

	while (count-- > 1) {
		struct tvm_code *first = &code[count - 1];

		for (i = 0; i < ARRAY_SIZE(fusions); i++) {
			if (fusions[i].first == first->form && fusions[i].second == first[1].form) {
				first->form = fusions[i].both;
				break;
			}
		}
		tvm_port_yield();
	}
}

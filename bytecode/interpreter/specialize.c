// SPDX-License-Identifier: GPL-2.0-or-later
/* checkpatch-ignore: BRACKET_SPACE COMPLEX_MACRO TRAILING_STATEMENTS */
/* checkpatch-ignore: MULTISTATEMENT_MACRO_USE_DO_WHILE TRAILING_SEMICOLON */
/* Picks the fastest form that an instruction's operands allow. */
#include "bytecode/globals/array.h"
#include "bytecode/globals/globals.h"
#include "bytecode/interpreter/code.h"
#include "bytecode/isa/arithmetic.h"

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

/* An opcode's form for its first shape of keys, if it has one. */
static const u8 shaped_forms[TVM_OPCODE_COUNT] = {
#define TVM_KEYED(opcode, ...) [TVM_##opcode] = TVM_FORM_##opcode##_I,
#include "bytecode/interpreter/keyed.def"
};

static void specialize_keyed(enum tvm_opcode opcode, struct tvm_code *code)
{
	const struct tvm_array *array = code->object;

	if (opcode == TVM_ASAMPLE && !code->count)
		code->form = TVM_FORM_SAMPLE;
	if (code->count < 1 || code->count > 2 ||
	    (code->list[0] | code->list[code->count - 1]) & TVM_CONSTANT)
		return;
	/* The order of TVM_EACH_SHAPE. */
	code->form = shaped_forms[opcode] + 2 * (code->count - 1) + array->string_keys;
}

/* The operands are the address, the size, and whether it is signed. */
static void specialize_read(const struct tvm_operand *operands, struct tvm_code *code)
{
	s64 size = operands[1].value;

	if (operands[0].kind == TVM_OPERAND_INT || operands[1].kind != TVM_OPERAND_INT ||
	    operands[2].kind != TVM_OPERAND_INT)
		return;
	if (size == 8)
		code->form = TVM_FORM_READ_S64;
	else if (size == 1 || size == 2 || size == 4)
		code->form = TVM_FORM_READ_U8 + (size & ~1) + !!operands[2].value;
}

static void specialize_division(enum tvm_form form, const struct tvm_operand *operands,
				struct tvm_code *code)
{
	if (operands[1].kind == TVM_OPERAND_INT || operands[2].kind != TVM_OPERAND_INT ||
	    operands[2].value < 2)
		return;
	code->form = form;
	code->constant = tvm_reciprocal(operands[2].value, &code->count);
}

static void specialize_intrinsic(struct tvm_machine *machine, const struct tvm_operand *operands,
				 struct tvm_code *code)
{
	int offset;

	switch (operands[1].value) {
	case TVM_INTRINSIC_pid:
		code->form = TVM_FORM_PID;
		break;
	case TVM_INTRINSIC_tid:
		code->form = TVM_FORM_TID;
		break;
#define TVM_FACT(name, fact) \
	case TVM_INTRINSIC_##name: code->form = TVM_FORM_FACT; code->b = TVM_FACT_##fact; break;
#include "bytecode/platform/facts.def"
#undef TVM_FACT
	case TVM_INTRINSIC_read_kernel:
		specialize_read(operands + 2, code);
		break;
	case TVM_INTRINSIC_execname:
		code->form = TVM_FORM_EXECNAME;
		break;
	case TVM_INTRINSIC_target:
		if (tvm_has_several_targets(&machine->host)) {
			machine->asks_about_targets = true;
			break;
		}
		code->form = TVM_FORM_SET;
		code->constant = machine->parameters.target_pid;
		break;
	case TVM_INTRINSIC_is_target:
	case TVM_INTRINSIC_next_target:
		machine->asks_about_targets = true;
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
	} else if (shaped_forms[opcode]) {
		specialize_keyed(opcode, code);
	} else if (opcode == TVM_DIV || opcode == TVM_MOD) {
		specialize_division(opcode == TVM_DIV ? TVM_FORM_DIV_RI : TVM_FORM_MOD_RI, operands, code);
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

u32 tvm_contended_locks(const struct tvm_image *image)
{
	u32 locks = 0, i;

	for (i = 0; i < image->site_count; i++) {
		const struct tvm_site *site = &image->sites[i];

		if (tvm_probe_kinds[site->kind].context & TVM_CONTEXT_ALONE)
			continue;
		locks |= image->functions[site->handler].write_locks;
		if (site->entry_handler)
			locks |= image->functions[site->entry_handler - 1].write_locks;
	}
	return locks & ~(1U << TVM_LOCK_NONE);
}

/* The operands start with the intrinsic. */
static u64 registers_read(const struct tvm_operand *operands)
{
	int offset;

	if (tvm_intrinsics[operands->value].flags & TVM_FX_GURU)
		return TVM_USES_ANY_REGISTER;
	if (tvm_intrinsics[operands->value].flags & TVM_FX_PLACE)
		return TVM_USES_STACK;
	if (operands->value != TVM_INTRINSIC_probe_register &&
	    operands->value != TVM_INTRINSIC_any_register)
		return 0;
	if (operands[1].kind != TVM_OPERAND_INT)
		return TVM_USES_ANY_REGISTER;
	offset = tvm_port_register_offset(operands[1].value, false);
	return offset < 0 ? TVM_USES_STACK : 1ULL << offset / sizeof(long);
}

_Static_assert(TVM_MAX_EVENT_WORDS <= 32, "each has a bit in struct tvm_uses");

static u32 event_words_read(const struct tvm_operand *operands)
{
	if (operands->value != TVM_INTRINSIC_event_word &&
	    operands->value != TVM_INTRINSIC_any_event_word)
		return 0;
	if (operands[1].kind != TVM_OPERAND_INT || (u64)operands[1].value >= TVM_MAX_EVENT_WORDS)
		return ~0U;
	return 1U << operands[1].value;
}

struct tvm_uses tvm_uses_of(const struct tvm_machine *machine,
			    const struct tvm_instruction *instruction, const struct tvm_code *code)
{
	const struct tvm_operand *operands = tvm_operands(&machine->image, instruction);

	if (code->form == TVM_FORM_REGISTER)
		return (struct tvm_uses){ .registers = 1ULL << code->b / sizeof(long) };
	if (instruction->opcode < TVM_INTR || instruction->opcode > TVM_INTR_S)
		return (struct tvm_uses){ 0 };
	operands += instruction->opcode != TVM_INTR;
	return (struct tvm_uses){ registers_read(operands), event_words_read(operands) };
}

/* A fused instruction goes on to its neighbour's plain form, whatever that is fused with. */
void tvm_fuse(struct tvm_code *code, u32 count)
{
	u32 i;

	for (; count > 1; count--, code++) {
		for (i = 0; i < ARRAY_SIZE(fusions); i++)
			if (fusions[i].first == code->form && fusions[i].second == code[1].form)
				code->form = fusions[i].both;
		tvm_port_yield();
	}
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Checks one instruction against its opcode's operand letters. */
#include "bytecode/runtime/format.h"
#include "bytecode/verifier/checks.h"

struct check {
	const struct tvm_image *image;
	const struct tvm_function *function;
	const struct tvm_opcode_info *opcode;
	struct tvm_refusal *refusal;
	struct tvm_signature *formats;
	/* What the operands so far have said. */
	const struct tvm_global *global;
	enum tvm_type destination;
	struct tvm_signature list;
	enum tvm_rule list_rule;
};

static bool require(const struct check *check, bool holds, enum tvm_rule rule, const char *fault)
{
	return holds || tvm_refuse(check->refusal, rule, "`%s` %s", check->opcode->mnemonic, fault);
}

static bool exists(const struct check *check, u64 index, u32 count)
{
	return require(check, index < count, TVM_RULE_INDEX, "names something that does not exist");
}

static void expect(struct tvm_signature *signature, bool string)
{
	if (signature->count < TVM_MAX_ARGUMENTS)
		signature->strings |= (u64)string << signature->count;
	signature->count++;
}

static bool check_value(struct check *check, char letter, const struct tvm_operand *operand)
{
	bool string = tvm_operand_is_string(operand);
	bool constant = operand->kind == TVM_OPERAND_INT || operand->kind == TVM_OPERAND_STRING;
	bool written = letter == 'D' || letter == 'T';
	u32 registers = string ? check->function->string_registers : check->function->int_registers;

	if (!require(check,
		     operand->kind != TVM_OPERAND_INDEX && !(written && constant) &&
		     (letter == '*' || string == (letter == 'T' || letter == 'S')),
		     TVM_RULE_OPERAND_TYPE, "has an operand of the wrong type"))
		return false;
	if (written)
		check->destination = string ? TVM_TYPE_STRING : TVM_TYPE_INT;
	if (constant)
		return !string || exists(check, operand->value, check->image->string_count);
	return require(check, (u64)operand->value < registers, TVM_RULE_REGISTER,
		       "uses a register outside the frame");
}

static bool global_suits(const struct tvm_global *global, char letter)
{
	bool scalar = letter == 'G' || letter == 'H';

	if (scalar == !!(global->flags & TVM_GLOBAL_ARRAY))
		return false;
	if (letter == 'G' || letter == 'i')
		return global->type == TVM_TYPE_INT;
	if (letter == 'H' || letter == 's')
		return global->type == TVM_TYPE_STRING;
	if (letter == 'h')
		return global->histogram;
	return letter == 'A' || global->type == TVM_TYPE_AGGREGATE;
}

static bool declares_locks(const struct tvm_function *function, struct tvm_lock_set needs)
{
	return !(needs.writes & ~function->write_locks) &&
	       !(needs.reads & ~(function->read_locks | function->write_locks));
}

static void expect_keys(struct check *check, u32 mask)
{
	u32 key;

	memset(&check->list, 0, sizeof(check->list));
	for (key = 0; key < check->global->key_count; key++)
		if (mask >> key & 1)
			expect(&check->list, check->global->string_keys >> key & 1);
}

static bool check_global(struct check *check, char letter, u64 index)
{
	struct tvm_lock_set needs;

	if (!exists(check, index, check->image->global_count))
		return false;
	check->global = &check->image->globals[index];
	expect_keys(check, ~0U);
	needs = tvm_access_needs(check->opcode->flags, check->global->lock);
	needs.reads &= ~(1U << TVM_LOCK_NONE);
	return require(check, global_suits(check->global, letter), TVM_RULE_OPERAND_TYPE,
		       "names a global of the wrong type") &&
	       require(check, declares_locks(check->function, needs), TVM_RULE_LOCK_SET,
		       "uses a global whose lock the function does not declare");
}

static bool check_result(const struct check *check, enum tvm_type result)
{
	return require(check, check->destination == result, TVM_RULE_RESULT,
		       "does not match the result type");
}

static bool check_callee(struct check *check, const struct tvm_function *callee)
{
	const struct tvm_function *caller = check->function;
	struct tvm_lock_set needs = { callee->read_locks, callee->write_locks };
	u32 count = callee->int_parameters + callee->string_parameters;
	u32 i;

	for (i = 0; i < count && i <= TVM_MAX_ARGUMENTS; i++)
		expect(&check->list, i >= callee->int_parameters);
	return check_result(check, callee->result) &&
	       require(check,
		       declares_locks(caller, needs) && !(callee->context & ~caller->context) &&
		       callee->entry_ints <= caller->entry_ints &&
		       callee->entry_strings <= caller->entry_strings,
		       TVM_RULE_CALLEE_NEEDS, "calls a function that needs more than is declared");
}

static bool check_intrinsic(struct check *check, const struct tvm_intrinsic_info *intrinsic)
{
	enum tvm_type result = TVM_TYPE_NONE;
	const char *type;

	for (type = intrinsic->arguments; *type; type++)
		expect(&check->list, *type == 's');
	if (*intrinsic->result)
		result = *intrinsic->result == 's' ? TVM_TYPE_STRING : TVM_TYPE_INT;
	return check_result(check, result) &&
	       require(check, !(intrinsic->context & ~check->function->context), TVM_RULE_CONTEXT,
		       "needs a context that the function does not declare");
}

static bool check_format(struct check *check, u32 index)
{
	struct tvm_bytes format = check->image->strings[index];
	const char *at = format.data, *end = at + format.size;
	struct tvm_piece piece;

	check->list_rule = TVM_RULE_FORMAT;
	check->list = check->formats[index];
	while (!check->list.known && at < end && check->list.count <= TVM_MAX_ARGUMENTS) {
		if (!require(check, !tvm_format_next(&at, end, &piece), TVM_RULE_FORMAT,
			     "has a format that is not well formed"))
			return false;
		if (piece.flags & TVM_FORMAT_WIDTH_ARGUMENT)
			expect(&check->list, false);
		if (piece.flags & TVM_FORMAT_PRECISION_ARGUMENT)
			expect(&check->list, false);
		if (piece.conversion)
			expect(&check->list, tvm_takes_string(&piece));
	}
	check->list.known = true;
	check->formats[index] = check->list;
	return true;
}

static bool has_figure(const struct tvm_global *global, u64 figure)
{
	return figure < TVM_FIGURES &&
	       (figure != TVM_FIGURE_VARIANCE || global->flags & TVM_GLOBAL_VARIANCE);
}

static bool selector_suits(struct check *check, char letter, u64 value)
{
	const struct tvm_global *global = check->global;

	switch (letter) {
	case 'k':
		return value < global->key_count &&
		       (global->string_keys >> value & 1) == (check->destination == TVM_TYPE_STRING);
	case 'M':
		expect_keys(check, value);
		return !(value >> global->key_count);
	case 'E':
		return has_figure(global, value);
	case 'O':
		if (value < TVM_SORT_VALUE)
			return value < global->key_count;
		if (global->type == TVM_TYPE_AGGREGATE)
			return has_figure(global, value - TVM_SORT_VALUE);
		return value == TVM_SORT_VALUE;
	default:
		return value <= 1;
	}
}

static bool check_index(struct check *check, char letter, u64 index)
{
	const struct tvm_function *function = check->function;
	const struct tvm_image *image = check->image;

	if (tvm_is_global_operand(letter))
		return check_global(check, letter, index);
	switch (letter) {
	case 'L':
		return require(check, index < function->instruction_count, TVM_RULE_JUMP,
			       "jumps out of its function");
	case 'F':
		return exists(check, index, image->function_count) &&
		       check_callee(check, &image->functions[index]);
	case 'N':
		return require(check, index < TVM_INTRINSIC_COUNT, TVM_RULE_INDEX,
			       "calls an unknown intrinsic; a newer tapvm may know it") &&
		       check_intrinsic(check, &tvm_intrinsics[index]);
	case 'P':
		return exists(check, index, image->string_count) && check_format(check, index);
	case 'X':
		return exists(check, index, image->table_count) &&
		       require(check, image->tables[index].kind == TVM_TABLE_REGEX,
			       TVM_RULE_OPERAND_TYPE, "names a table of the wrong kind");
	case 'Y':
		return exists(check, index, image->address_count);
	case 'e':
	case 'f':
		return require(check,
			       index < (letter == 'e' ? function->entry_ints : function->entry_strings),
			       TVM_RULE_ENTRY_SLOT, "uses an entry slot that is not declared");
	default:
		return require(check, selector_suits(check, letter, index), TVM_RULE_SELECTOR,
			       "selects something that its array does not have");
	}
}

static bool check_list(struct check *check, const struct tvm_operand *operands, u32 count)
{
	struct tvm_signature given = { 0, 0, true };
	u32 i;

	for (i = 0; i < count; i++) {
		if (!check_value(check, '*', &operands[i]))
			return false;
		expect(&given, tvm_operand_is_string(&operands[i]));
	}
	return require(check,
		       count <= TVM_MAX_ARGUMENTS && given.count == check->list.count &&
		       given.strings == check->list.strings,
		       check->list_rule, "has arguments of the wrong number or type");
}

static bool check_return(struct check *check, enum tvm_opcode opcode)
{
	if (opcode == TVM_RET_I)
		check->destination = TVM_TYPE_INT;
	else if (opcode == TVM_RET_S)
		check->destination = TVM_TYPE_STRING;
	else if (opcode != TVM_RET)
		return true;
	return check_result(check, check->function->result);
}

bool tvm_check_instruction(const struct tvm_subject *subject)
{
	const struct tvm_instruction *instruction = &subject->image->instructions[subject->at];
	const struct tvm_operand *operand = tvm_operands(subject->image, instruction);
	struct check check = {
		.image = subject->image,
		.function = subject->function,
		.refusal = subject->refusal,
		.formats = subject->formats,
		.list_rule = TVM_RULE_ARGUMENTS,
	};
	u32 left = instruction->operand_count;
	const char *letter;

	/* The reader rules out the next two faults, but the compiler verifies images of its own. */
	if (instruction->opcode >= TVM_OPCODE_COUNT)
		return tvm_refuse(check.refusal, TVM_RULE_OPCODE, "an opcode is unknown");
	check.opcode = &tvm_opcodes[instruction->opcode];
	for (letter = check.opcode->operands; *letter != '*'; letter++, operand++, left--) {
		if (!require(&check, !*letter == !left, TVM_RULE_ENCODING,
			     "has the wrong number of operands"))
			return false;
		if (!*letter)
			return check_return(&check, instruction->opcode);
		if (!(tvm_is_value_operand(*letter) ? check_value(&check, *letter, operand) :
						      check_index(&check, *letter, operand->value)))
			return false;
	}
	return check_list(&check, operand, left);
}

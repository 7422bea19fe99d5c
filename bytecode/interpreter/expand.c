// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns verified instructions into the interpreter's general forms. */
#include "bytecode/format/refusal.h"
#include "bytecode/globals/globals.h"
#include "bytecode/interpreter/code.h"
#include "bytecode/runtime/fence.h"
#include "bytecode/runtime/regex.h"
#include "bytecode/runtime/template.h"

/* A step of the budget pays for this much of the weight below. */
#define WEIGHT_PER_STEP		4
#define MAX_CONSTANTS_SIZE	(1U << 30)

static tvm_intrinsic_fn *const intrinsic_functions[TVM_INTRINSIC_COUNT] = {
#define TVM_INTRINSIC(name, ...) tvm_intrinsic_##name,
#include "bytecode/isa/intrinsics.def"
#undef TVM_INTRINSIC
};

/* What has been made of one of the program's strings. */
struct string_use {
	u32 reference;
	struct tvm_template *template;
};

struct expansion {
	struct tvm_machine *machine;
	const struct tvm_image *image;
	struct tvm_refusal *refusal;
	struct string_use *strings;
	/* For each instruction, and for the end, the weight of all that comes before it. */
	u64 *weights;
	u32 constants_used;
	u32 *next_list;
	u32 largest_callee;

	/* The function and instruction at hand. */
	struct tvm_routine *routine;
	u32 first;
	u32 at;
};

/* A bound on an instruction's work, apart from that for which the runtime charges as it goes. */
static u32 weigh(const struct expansion *expansion, const struct tvm_instruction *instruction)
{
	const struct tvm_operand *operands = tvm_operands(expansion->image, instruction);
	const struct tvm_machine *machine = expansion->machine;
	u32 weight = 1 + instruction->operand_count;
	u32 i;

	if (tvm_opcodes[instruction->opcode].flags & (TVM_OP_READS | TVM_OP_WRITES))
		weight += machine->host.cpus;
	for (i = 0; i < instruction->operand_count; i++)
		if (tvm_operand_is_string(&operands[i]))
			weight += machine->text_stride / 32;
	return weight;
}

/* What it costs to run instructions [start, end) once more. */
static u32 cost_of(const struct expansion *expansion, u32 start, u32 end)
{
	u64 steps = (expansion->weights[end] - expansion->weights[start]) / WEIGHT_PER_STEP;

	return clamp_t(u64, steps, TVM_STEPS_PER_ACTION, 1U << 30);
}

static u32 text_constant_size(const struct expansion *expansion, u32 index)
{
	return tvm_text_stride(min_t(u32, expansion->image->strings[index].size + 1,
				     expansion->machine->parameters.string_size));
}

/* Places each string that is an operand. Returns the room that all constants need. */
static u64 place_constants(struct expansion *expansion)
{
	const struct tvm_image *image = expansion->image;
	u64 texts = 0, ints = 0;
	u32 i;

	for (i = 0; i < image->operand_count; i++) {
		const struct tvm_operand *operand = &image->operands[i];

		if (operand->kind == TVM_OPERAND_INT) {
			ints += sizeof(s64);
		} else if (operand->kind == TVM_OPERAND_STRING &&
			   !expansion->strings[operand->value].reference) {
			expansion->strings[operand->value].reference = texts | TVM_CONSTANT;
			texts += text_constant_size(expansion, operand->value) + TVM_FENCE_SIZE;
		}
	}
	expansion->constants_used = texts;
	return texts + ints;
}

static bool create_constants(struct expansion *expansion)
{
	struct tvm_machine *machine = expansion->machine;
	u64 size = place_constants(expansion);
	u32 i;

	if (size > MAX_CONSTANTS_SIZE)
		return tvm_refuse_memory(expansion->refusal, "constants", size);
	machine->constants = tvm_allocate(machine, size, "constants", expansion->refusal);
	for (i = 0; machine->constants && i < expansion->image->string_count; i++) {
		u32 reference = expansion->strings[i].reference;
		char *text;

		if (!reference)
			continue;
		text = machine->constants + reference - TVM_CONSTANT;
		tvm_set_constant(machine, (void *)text, i);
		tvm_fence(text + text_constant_size(expansion, i), TVM_FENCE_SIZE);
	}
	return machine->constants;
}

static u32 refer(struct expansion *expansion, const struct tvm_operand *operand)
{
	u32 offset = expansion->constants_used;

	switch (operand->kind) {
	case TVM_OPERAND_INT_REGISTER:
		return sizeof(struct tvm_frame) + operand->value * sizeof(s64);
	case TVM_OPERAND_STRING_REGISTER:
		return expansion->routine->strings_offset +
		       operand->value * expansion->machine->text_stride;
	case TVM_OPERAND_STRING:
		return expansion->strings[operand->value].reference;
	default:
		*(s64 *)(expansion->machine->constants + offset) = operand->value;
		expansion->constants_used += sizeof(s64);
		return offset | TVM_CONSTANT;
	}
}

static struct tvm_template *template_of(struct expansion *expansion, u32 index)
{
	struct tvm_template **template = &expansion->strings[index].template;
	struct tvm_machine *machine = expansion->machine;

	if (*template)
		return *template;
	*template = tvm_allocate(machine, tvm_template_size(expansion->image->strings[index]),
				 "formats", expansion->refusal);
	if (!*template)
		return NULL;
	tvm_template_init(*template, expansion->image, index, machine->parameters.string_size);
	tvm_need_item(machine, (*template)->item_size);
	if ((*template)->reads_memory)
		tvm_need_scratch(machine, (*template)->item_size);
	return *template;
}

static void link_jump(struct expansion *expansion, struct tvm_code *code, u32 label)
{
	u32 target = expansion->first + label;

	code->target = &expansion->machine->code[target];
	if (target <= expansion->at)
		code->c = cost_of(expansion, target, expansion->at + 1);
}

static void link_call(struct expansion *expansion, struct tvm_code *code, u32 function)
{
	struct tvm_routine *callee = &expansion->machine->routines[function];

	callee->is_called = true;
	expansion->routine->calls = true;
	code->object = callee;
	code->b = expansion->routine->frame_size;
	code->c = callee->steps;
	expansion->largest_callee = max_t(u32, expansion->largest_callee, callee->frame_size);
}

/* Binds an operand that names something. False if the letter is not of that sort. */
static bool link_object(struct expansion *expansion, struct tvm_code *code, char letter, u32 index)
{
	struct tvm_machine *machine = expansion->machine;

	if (tvm_is_global_operand(letter))
		code->object = machine->globals[index].value;
	else if (letter == 'L')
		link_jump(expansion, code, index);
	else if (letter == 'F')
		link_call(expansion, code, index);
	else if (letter == 'N')
		code->intrinsic = intrinsic_functions[index];
	else if (letter == 'P')
		code->object = template_of(expansion, index);
	else if (letter == 'X')
		code->object = &expansion->image->tables[index];
	else if (letter == 'Y')
		code->object = &machine->addresses[index];
	else
		return false;
	return true;
}

static u32 field_for(struct expansion *expansion, char letter, const struct tvm_operand *operand)
{
	const struct tvm_machine *machine = expansion->machine;

	if (tvm_is_value_operand(letter))
		return refer(expansion, operand);
	if (letter == 'e')
		return operand->value * sizeof(s64);
	if (letter == 'f')
		return machine->entry_strings_offset + operand->value * machine->text_stride;
	return operand->value;
}

/* Whether a string result would spoil an argument, or a register that a `catch` may still read. */
static bool needs_detour(struct expansion *expansion, const struct tvm_code *code)
{
	u32 i;

	for (i = 0; i < code->count; i++)
		if (code->list[i] == code->a)
			return true;
	return tvm_guard_at(expansion->image, expansion->at);
}

static bool expand_instruction(struct expansion *expansion)
{
	const struct tvm_instruction *instruction = &expansion->image->instructions[expansion->at];
	const struct tvm_operand *operand = tvm_operands(expansion->image, instruction);
	const struct tvm_operand *end = operand + instruction->operand_count;
	const char *letter = tvm_opcodes[instruction->opcode].operands;
	struct tvm_code *code = &expansion->machine->code[expansion->at];
	u32 *fields[] = { &code->a, &code->b, &code->c };
	u32 **field = fields;

	code->form = instruction->opcode;
	for (; *letter && *letter != '*'; letter++, operand++) {
		if (!link_object(expansion, code, *letter, operand->value))
			**field++ = field_for(expansion, *letter, operand);
		else if (*letter == 'P' && !code->object)
			return false;
	}
	if (*letter)
		code->list = expansion->next_list;
	for (; operand < end; operand++, code->count++)
		*expansion->next_list++ = refer(expansion, operand);
	if (instruction->opcode == TVM_INTR_S || instruction->opcode == TVM_FORMAT)
		code->c = needs_detour(expansion, code);
	tvm_specialize(expansion->machine, instruction, code);
	code->plain_form = code->form;
	tvm_add_uses(&expansion->routine->uses, tvm_uses_of(expansion->machine, instruction, code));
	return true;
}

static void describe_routines(struct expansion *expansion)
{
	struct tvm_machine *machine = expansion->machine;
	u32 first = 0;
	u32 i;

	for (i = 0; i < expansion->image->function_count; i++) {
		const struct tvm_function *function = &expansion->image->functions[i];
		struct tvm_routine *routine = &machine->routines[i];

		routine->code = &machine->code[first];
		tvm_set_engine(routine, TVM_ENGINE_INTERPRETER, tvm_interpret);
		routine->int_parameters = function->int_parameters;
		routine->strings_offset =
			sizeof(struct tvm_frame) + function->int_registers * sizeof(s64);
		routine->frame_size =
			routine->strings_offset + function->string_registers * machine->text_stride;
		routine->steps = cost_of(expansion, first, first + function->instruction_count);
		machine->stack_size = max_t(u64, machine->stack_size, routine->frame_size);
		machine->entry_strings_offset = max_t(u32, machine->entry_strings_offset,
						      function->entry_ints * sizeof(s64));
		first += function->instruction_count;
	}
}

/* Once it is known which functions are called. */
static void finish_function(struct tvm_machine *machine, u32 index)
{
	const struct tvm_function *function = &machine->image.functions[index];
	const struct tvm_routine *routine = &machine->routines[index];
	struct tvm_code *code = &machine->code[routine->code - machine->code];
	u32 i;

	if (routine->is_called) {
		tvm_add_uses(&machine->callee_uses, routine->uses);
	} else if (!((function->read_locks | function->write_locks) & machine->contended_locks)) {
		for (i = 0; i < function->instruction_count; i++) {
			if (code[i].form == TVM_FORM_LOCK) {
				code[i].form = TVM_FORM_NOTHING;
				code[i].plain_form = TVM_FORM_NOTHING;
			}
		}
	}
	tvm_fuse(code, function->instruction_count);
}

static bool expand_functions(struct expansion *expansion)
{
	const struct tvm_image *image = expansion->image;
	struct tvm_machine *machine = expansion->machine;
	u32 i;

	for (i = 0; i < image->instruction_count; i++)
		expansion->weights[i + 1] =
			expansion->weights[i] + weigh(expansion, &image->instructions[i]);
	describe_routines(expansion);
	for (i = 0; i < image->function_count; i++) {
		u32 count = image->functions[i].instruction_count;

		expansion->routine = &machine->routines[i];
		expansion->first = expansion->at;
		for (; expansion->at < expansion->first + count; expansion->at++) {
			if (!expand_instruction(expansion))
				return false;
			tvm_port_yield();
		}
	}
	machine->contended_locks = tvm_contended_locks(image);
	for (i = 0; i < image->function_count; i++)
		finish_function(machine, i);
	machine->stack_size += (u64)expansion->largest_callee * machine->parameters.nesting;
	for (i = 0; i < image->table_count; i++)
		if (image->tables[i].kind == TVM_TABLE_REGEX)
			tvm_need_scratch(machine, tvm_regex_scratch_size(image->tables[i].bytes));
	return true;
}

static bool allocate_code(struct expansion *expansion)
{
	const struct tvm_image *image = expansion->image;
	struct tvm_machine *machine = expansion->machine;
	u64 code = (u64)image->instruction_count * sizeof(struct tvm_code) + TVM_FENCE_SIZE;
	u64 routines = (u64)image->function_count * sizeof(struct tvm_routine) + TVM_FENCE_SIZE;

	machine->code = tvm_allocate(machine, code + routines + image->operand_count * sizeof(u32),
				     "code", expansion->refusal);
	if (!machine->code)
		return false;
	machine->routines = (struct tvm_routine *)((char *)machine->code + code);
	expansion->next_list = (u32 *)((char *)machine->routines + routines);
	tvm_fence(machine->code + image->instruction_count, TVM_FENCE_SIZE);
	tvm_fence(machine->routines + image->function_count, TVM_FENCE_SIZE);
	return true;
}

bool tvm_expand(struct tvm_machine *machine, struct tvm_refusal *refusal)
{
	const struct tvm_image *image = &machine->image;
	size_t strings = image->string_count * sizeof(struct string_use);
	size_t weights = (image->instruction_count + 1) * sizeof(u64);
	struct expansion expansion = {
		.machine = machine,
		.image = image,
		.refusal = refusal,
		.strings = tvm_port_alloc(strings),
		.weights = tvm_port_alloc(weights),
	};
	bool done;

	if (expansion.strings && expansion.weights)
		done = allocate_code(&expansion) && create_constants(&expansion) &&
		       expand_functions(&expansion);
	else
		done = tvm_refuse_memory(refusal, "code", strings + weights);
	tvm_port_free(expansion.strings);
	tvm_port_free(expansion.weights);
	return done;
}

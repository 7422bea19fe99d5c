// SPDX-License-Identifier: GPL-2.0-or-later
/* Lists a program as text. */
#include "bytecode/disassembler/disassembler.h"
#include "bytecode/format/exits.h"
#include "bytecode/platform/port.h"
#include "bytecode/runtime/format.h"

struct listing {
	const struct tvm_image *image;
	struct tvm_sink *sink;
};

static const char *const type_names[] = { "none", "int", "string", "aggregate" };
static const char *const figure_names[] = { "count", "sum", "min", "max", "avg", "variance" };

__printf(2, 3)
static void put(struct listing *listing, const char *format, ...)
{
	va_list arguments;
	char text[128];

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	tvm_sink_text(listing->sink, text);
}

/* Names come from the file too, so they are escaped like any string. */
static void put_string(struct listing *listing, u32 index, char quote)
{
	struct tvm_bytes string = listing->image->strings[index];
	char escaped[TVM_ESCAPE_SIZE];
	u32 i;

	tvm_sink_fill(listing->sink, quote, !!quote);
	for (i = 0; i < string.size; i++)
		tvm_sink_write(listing->sink, escaped, tvm_escape(string.data[i], quote, escaped));
	tvm_sink_fill(listing->sink, quote, !!quote);
}

static void put_place(struct listing *listing, u32 module, u32 symbol, s64 offset)
{
	if (listing->image->strings[module].size) {
		put_string(listing, module, 0);
		put(listing, ":");
	}
	put_string(listing, symbol, 0);
	if (offset)
		put(listing, "%+lld", (long long)offset);
}

static void put_index(struct listing *listing, char letter, u32 index)
{
	const struct tvm_image *image = listing->image;

	if (tvm_is_global_operand(letter))
		put_string(listing, image->globals[index].name, 0);
	else if (letter == 'F')
		put_string(listing, image->functions[index].name, 0);
	else if (letter == 'N')
		put(listing, "%s", tvm_intrinsics[index].name);
	else if (letter == 'P')
		put_string(listing, index, '"');
	else if (letter == 'Y')
		put_place(listing, image->addresses[index].module, image->addresses[index].symbol,
			  image->addresses[index].offset);
	else if (letter == 'E')
		put(listing, "%s", figure_names[index]);
	else
		put(listing, letter == 'L' ? "@%u" : "%u", index);
}

static void put_operand(struct listing *listing, char letter, const struct tvm_operand *operand)
{
	if (operand->kind == TVM_OPERAND_INT_REGISTER)
		put(listing, "r%u", (u32)operand->value);
	else if (operand->kind == TVM_OPERAND_STRING_REGISTER)
		put(listing, "s%u", (u32)operand->value);
	else if (operand->kind == TVM_OPERAND_INT)
		put(listing, "%lld", (long long)operand->value);
	else if (operand->kind == TVM_OPERAND_STRING)
		put_string(listing, operand->value, '"');
	else
		put_index(listing, letter, operand->value);
}

static void put_instruction(struct listing *listing, const struct tvm_instruction *instruction)
{
	const struct tvm_operand *operands = tvm_operands(listing->image, instruction);
	const char *letter = tvm_opcodes[instruction->opcode].operands;
	u32 i;

	put(listing, "%s", tvm_opcodes[instruction->opcode].mnemonic);
	for (i = 0; i < instruction->operand_count; i++) {
		put(listing, i ? ", " : " ");
		put_operand(listing, *letter, &operands[i]);
		letter += *letter != '*';
	}
	put(listing, "\n");
}

static const char *key_type_name(const struct tvm_global *global, u32 key)
{
	if (tvm_stack_keys(global) >> key & 1)
		return "stack";
	return global->string_keys >> key & 1 ? "string" : "int";
}

static void put_global(struct listing *listing, const struct tvm_global *global)
{
	u32 key;

	put(listing, "global ");
	put_string(listing, global->name, 0);
	for (key = 0; key < global->key_count; key++)
		put(listing, "%s%s%s", key ? ", " : "[", key_type_name(global, key),
		    key + 1 == global->key_count ? "]" : "");
	put(listing, ": %s", type_names[global->type]);
	if (!(global->flags & TVM_GLOBAL_ARRAY)) {
		struct tvm_operand initial = { global->initial, TVM_OPERAND_INT };

		if (global->type == TVM_TYPE_STRING)
			initial.kind = TVM_OPERAND_STRING;
		put(listing, " = ");
		put_operand(listing, 0, &initial);
	}
	if (global->capacity)
		put(listing, " capacity %u", global->capacity);
	if (global->flags & TVM_GLOBAL_WRAPS)
		put(listing, " wraps");
	if (global->flags & TVM_GLOBAL_VARIANCE)
		put(listing, " variance");
	if (global->histogram == TVM_HISTOGRAM_LOG)
		put(listing, " log");
	if (global->histogram == TVM_HISTOGRAM_LINEAR)
		put(listing, " linear(%lld, %lld, %lld)", (long long)global->low,
		    (long long)global->high, (long long)global->step);
	if (global->lock == TVM_LOCK_PER_CPU)
		put(listing, " per-cpu");
	else if (global->lock != TVM_LOCK_NONE)
		put(listing, " lock %u", global->lock);
	put(listing, "\n");
}

static void put_site(struct listing *listing, const struct tvm_site *site)
{
	put(listing, "site ");
	put_string(listing, site->point, 0);
	put(listing, ": %s", tvm_probe_kinds[site->kind].name);
	if (listing->image->strings[site->symbol].size) {
		put(listing, " ");
		put_place(listing, site->module, site->symbol, site->offset);
	}
	if (site->flags & TVM_SITE_EXITS)
		put(listing, " exits %u", tvm_exit_count(listing->image->tables[site->amount].bytes));
	else if (site->amount)
		put(listing, " amount %lld", (long long)site->amount);
	if (site->spread)
		put(listing, " spread %lld", (long long)site->spread);
	put(listing, " -> ");
	put_index(listing, 'F', site->handler);
	if (site->entry_handler) {
		put(listing, " entry ");
		put_index(listing, 'F', site->entry_handler - 1);
	}
	put(listing, "\n");
}

static void put_heading(struct listing *listing, const struct tvm_function *function)
{
	put(listing, "\nfunction ");
	put_string(listing, function->name, 0);
	put(listing, ": registers %u+%u", function->int_registers, function->string_registers);
	if (function->int_parameters || function->string_parameters)
		put(listing, " parameters %u+%u", function->int_parameters,
		    function->string_parameters);
	if (function->result)
		put(listing, " result %s", type_names[function->result]);
	if (function->read_locks)
		put(listing, " reads %#x", function->read_locks);
	if (function->write_locks)
		put(listing, " writes %#x", function->write_locks);
	put(listing, "\n");
}

static void put_functions(struct listing *listing)
{
	const struct tvm_image *image = listing->image;
	u32 first = 0, guard = 0;
	u32 index, i;

	for (index = 0; index < image->function_count; index++) {
		u32 count = image->functions[index].instruction_count;

		put_heading(listing, &image->functions[index]);
		for (i = 0; i < count; i++) {
			put(listing, "%4u  ", i);
			put_instruction(listing, &image->instructions[first + i]);
		}
		for (; guard < image->guard_count; guard++) {
			const struct tvm_guard *range = &image->guards[guard];

			if (range->start >= first + count)
				break;
			put(listing, "      guard @%u..@%u -> @%u\n", range->start - first,
			    range->end - first - 1, range->target - first);
		}
		first += count;
	}
}

void tvm_disassemble(const struct tvm_image *image, struct tvm_sink *sink)
{
	struct listing listing = { image, sink };
	u32 i;

	for (i = 0; i < image->setting_count; i++) {
		put(&listing, "setting ");
		put_string(&listing, image->settings[i].key, 0);
		put(&listing, " = ");
		put_string(&listing, image->settings[i].value, '"');
		put(&listing, "\n");
	}
	for (i = 0; i < image->global_count; i++)
		put_global(&listing, &image->globals[i]);
	for (i = 0; i < image->site_count; i++)
		put_site(&listing, &image->sites[i]);
	put_functions(&listing);
}

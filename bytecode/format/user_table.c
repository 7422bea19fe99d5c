// SPDX-License-Identifier: GPL-2.0-or-later
#include "bytecode/format/placed_stack.h"
#include "bytecode/format/user_table.h"
#include "bytecode/platform/port.h"

u32 tvm_user_needs_of(s64 intrinsic)
{
	switch (intrinsic) {
	case TVM_INTRINSIC_user_address:
		return TVM_USER_GIVES_ADDRESSES;
	case TVM_INTRINSIC_user_frame:
	case TVM_INTRINSIC_user_backtrace:
	case TVM_INTRINSIC_packed_user_backtrace:
		return TVM_USER_NEEDS_RULES | TVM_USER_GIVES_ADDRESSES;
	case TVM_INTRINSIC_user_ending:
	case TVM_INTRINSIC_user_frame_is_guessed:
	case TVM_INTRINSIC_user_walk_from:
	case TVM_INTRINSIC_placed_user_backtrace:
		return TVM_USER_NEEDS_RULES;
	case TVM_INTRINSIC_place_stack:
		return TVM_USER_NEEDS_LOADER;
	case TVM_INTRINSIC_user_symbol:
	case TVM_INTRINSIC_name_stack:
		return TVM_USER_NEEDS_SYMBOLS;
	case TVM_INTRINSIC_user_source:
		return TVM_USER_NEEDS_LINES;
	default:
		return 0;
	}
}

u32 tvm_user_needs(const struct tvm_instruction *instructions, u32 count,
		   const struct tvm_operand *operands)
{
	const struct tvm_instruction *at;
	u32 needs = 0;

	for (at = instructions; count--; at++) {
		u32 intrinsic = at->first_operand + (at->opcode != TVM_INTR);
		const struct tvm_operand *last;

		if (at->opcode < TVM_INTR || at->opcode > TVM_INTR_S)
			continue;
		needs |= tvm_user_needs_of(operands[intrinsic].value);
		last = &operands[at->first_operand + at->operand_count - 1];
		if (operands[intrinsic].value == TVM_INTRINSIC_placed_user_backtrace &&
		    !(last->kind == TVM_OPERAND_INT && last->value & TVM_PLACE_LATER))
			needs |= TVM_USER_CANNOT_WAIT;
	}
	return needs;
}

u32 tvm_user_word(struct tvm_bytes part, u32 number)
{
	return number < part.size / 4 ? tvm_word_at(part.data + number * 4) : 0;
}

u32 tvm_user_field(struct tvm_bytes table, enum tvm_user_field field)
{
	return tvm_user_word(table, field);
}

struct tvm_bytes tvm_user_part(struct tvm_bytes table, enum tvm_user_field part)
{
	return (struct tvm_bytes){ table.data + tvm_user_word(table, part),
				   tvm_user_word(table, part + 1) };
}

struct tvm_bytes tvm_user_string(struct tvm_bytes table, u32 offset)
{
	struct tvm_bytes strings = tvm_user_part(table, TVM_USER_STRINGS);
	const char *start = offset < strings.size ? strings.data + offset : "";

	return (struct tvm_bytes){ start, strlen(start) };
}

const char *tvm_user_table_check(struct tvm_bytes table)
{
	u32 word_size = tvm_user_field(table, TVM_USER_WORD_SIZE), length = 0, i;
	struct tvm_bytes strings;

	if (table.size < TVM_USER_FIELDS * 4 || (word_size != 4 && word_size != 8))
		return "its header is damaged";
	if (tvm_user_field(table, TVM_USER_VERSION) != TVM_USER_TABLE_VERSION)
		return "its version is unknown";
	for (i = TVM_USER_MARK; i < TVM_USER_FIELDS; i += 2)
		if ((u64)tvm_user_word(table, i) + tvm_user_word(table, i + 1) > table.size)
			return "a part lies outside it";
	strings = tvm_user_part(table, TVM_USER_STRINGS);
	for (i = 0; i < strings.size && length < TVM_USER_STRING_SIZE; i++)
		length = strings.data[i] ? length + 1 : 0;
	return length ? "a string is too long, or has no end" : NULL;
}

struct tvm_bytes tvm_user_entry(struct tvm_bytes table, enum tvm_user_field part, u32 words,
				u32 place)
{
	struct tvm_bytes entries = tvm_user_part(table, part);
	u32 size = words * 4, low = 0, high = entries.size / size;

	while (low < high) {
		u32 middle = (low + high) / 2;

		if (tvm_word_at(entries.data + middle * size) <= place)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? (struct tvm_bytes){ entries.data + (low - 1) * size, size } :
		     (struct tvm_bytes){ NULL, 0 };
}

static struct tvm_bytes symbol_at(struct tvm_bytes table, u32 place)
{
	struct tvm_bytes symbol = tvm_user_entry(table, TVM_USER_SYMBOLS, TVM_USER_SYMBOL_WORDS, place);

	if (place - tvm_user_word(symbol, 0) >= tvm_user_word(symbol, 1))
		symbol.size = 0;
	return symbol;
}

struct tvm_bytes tvm_user_symbol(struct tvm_bytes table, u32 place, bool is_caller)
{
	struct tvm_bytes symbol = symbol_at(table, place - is_caller);

	/* A signal handler returns to the very start of a function. */
	return symbol.size ? symbol : symbol_at(table, place);
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Intrinsics over tables of named constants. */
#include "bytecode/format/names.h"
#include "bytecode/intrinsics/intrinsics.h"
#include "bytecode/runtime/print.h"

#define MOST_SEARCH_STEPS	16

static const char *entry_of(const char *table, u32 index)
{
	return table + TVM_NAMES_HEADER_SIZE + index * TVM_NAMES_ENTRY_SIZE;
}

static struct tvm_bytes name_of(const char *table, u32 index)
{
	u32 place = tvm_word_at(entry_of(table, index) + 8);

	return (struct tvm_bytes){ table + (place & 0xffff), place >> 16 };
}

const char *tvm_names_check(struct tvm_bytes table)
{
	u32 i, j;

	if (table.size < TVM_NAMES_HEADER_SIZE || table.size > TVM_NAMES_MAX_SIZE ||
	    tvm_word_at(table.data) > (table.size - TVM_NAMES_HEADER_SIZE) / TVM_NAMES_ENTRY_SIZE)
		return "its size does not fit its entries";
	for (i = 0; i < tvm_word_at(table.data); i++) {
		u32 place = tvm_word_at(entry_of(table.data, i) + 8);
		u32 start = place & 0xffff, size = place >> 16;

		if (start + size > table.size || size > TVM_NAMES_MAX_NAME)
			return "a name lies outside it, or is too long";
		for (j = 0; j < size; j++)
			if (!table.data[start + j])
				return "a name holds a NUL";
	}
	return NULL;
}

/* Finds the table that the first argument names, and pays for a visit to `most` of its entries. */
static enum tvm_outcome open_table(struct tvm_context *context, u32 most, const char **table)
{
	const struct tvm_image *image = &context->machine->image;
	u64 index = tvm_int_argument(context, 0);

	if (index >= image->table_count || image->tables[index].kind != TVM_TABLE_NAMES)
		return tvm_fail(context, "there is no table of names %lld", (long long)index);
	*table = image->tables[index].bytes.data;
	return tvm_spend(context, min_t(u32, most, tvm_word_at(*table)));
}

TVM_DEFINE_INTRINSIC(name_of)
{
	s64 value = tvm_int_argument(context, 1);
	struct tvm_bytes name = { "", 0 };
	const char *table = NULL;
	enum tvm_outcome outcome = open_table(context, MOST_SEARCH_STEPS, &table);
	u32 low = 0, high, middle;

	if (outcome)
		return outcome;
	high = value == (u32)value || value == (s32)value ? tvm_word_at(table) : 0;
	/* Where the values count up from 0, as system calls do, the first look finds it. */
	for (middle = (u32)value < high ? value : high / 2; low < high; middle = (low + high) / 2) {
		u32 found = tvm_word_at(entry_of(table, middle));

		if (found == (u32)value) {
			name = name_of(table, middle);
			break;
		}
		if (found < (u32)value)
			low = middle + 1;
		else
			high = middle;
	}
	tvm_put_text(context, result, name.data, name.size);
	return TVM_OK;
}

TVM_DEFINE_INTRINSIC(value_of)
{
	const struct tvm_text *sought = tvm_text_argument(context, 1);
	const char *table = NULL;
	enum tvm_outcome outcome = open_table(context, ~0U, &table);
	u32 i;

	if (outcome)
		return outcome;
	for (i = 0; i < tvm_word_at(table); i++) {
		struct tvm_bytes name = name_of(table, i);

		if (name.size == sought->size && !memcmp(name.data, sought->bytes, name.size))
			return tvm_give(result, tvm_word_at(entry_of(table, i)));
	}
	return tvm_give(result, -1);
}

TVM_DEFINE_INTRINSIC(flag_names)
{
	struct tvm_sink sink = tvm_open_text(context, result);
	u64 rest = tvm_int_argument(context, 1);
	const char *table = NULL;
	enum tvm_outcome outcome = open_table(context, ~0U, &table);
	u32 named = 0, separators = 0, count, i;

	if (outcome)
		return outcome;
	count = tvm_word_at(table);
	for (i = 0; i < count; i++) {
		u32 mask = tvm_word_at(entry_of(table, i) + 4);
		struct tvm_bytes name;

		if (likely((rest & mask) != tvm_word_at(entry_of(table, i))) || mask & named)
			continue;
		name = name_of(table, i);
		tvm_sink_write(&sink, "|", separators);
		tvm_sink_write(&sink, name.data, name.size);
		separators = 1;
		named |= mask;
	}
	rest &= ~(u64)named;
	if (rest || !named) {
		tvm_sink_write(&sink, "|", separators);
		tvm_sink_address(&sink, rest);
	}
	tvm_close_text(context, result, &sink);
	return TVM_OK;
}

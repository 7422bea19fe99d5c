// SPDX-License-Identifier: GPL-2.0-or-later
/* Intrinsics that name user addresses. */
#include "bytecode/intrinsics/intrinsics.h"
#include "bytecode/runtime/print.h"
#include "bytecode/user/space.h"

#define LONGEST_FILE_NAME 255

/* What `user_symbol` gives. */
#define WITH_NAME	0x01
#define WITH_OFFSET	0x02
#define WITH_SIZE	0x04
#define WITH_FILE	0x08
#define WITH_FOLDER	0x10

/* Whether the current task has anything to do with the hit. */
static bool is_in_traced_task(const struct tvm_context *context)
{
	enum tvm_probe_kind kind = tvm_site_of(context)->kind;

	return kind != TVM_PROBE_TIMER && kind != TVM_PROBE_JIFFIES &&
	       !(tvm_probe_kinds[kind].context & (TVM_CONTEXT_ALONE | TVM_CONTEXT_REQUEST));
}

/* Of the first argument. */
static enum tvm_outcome find_place(struct tvm_context *context, struct tvm_user_place *place)
{
	const struct tvm_user_space *space = context->machine->user_space;
	s64 address = tvm_int_argument(context, 0);

	*place = (struct tvm_user_place){};
	if (address == (long)address || address == (s64)(unsigned long)address) {
		if (is_in_traced_task(context))
			tvm_user_locate(space, address, place);
		if (!place->file && !place->mapping.name && !place->mapping.executable)
			tvm_user_recall(space, address, place);
	}
	return tvm_spend(context, 2 * tvm_user_lookup_steps(space));
}

static struct tvm_bytes symbol_at(const struct tvm_user_place *place, u32 back)
{
	struct tvm_bytes symbol = tvm_user_entry(place->file->table, TVM_USER_SYMBOLS,
						 TVM_USER_SYMBOL_WORDS, place->offset - back);

	if (place->offset - back - tvm_user_word(symbol, 0) >= tvm_user_word(symbol, 1))
		symbol.size = 0;
	return symbol;
}

static void write_bytes(struct tvm_sink *sink, struct tvm_bytes bytes)
{
	tvm_sink_write(sink, bytes.data, bytes.size);
}

static void write_file(struct tvm_sink *sink, const struct tvm_user_place *place, bool with_folder)
{
	char byte;
	u32 i;

	if (place->file) {
		struct tvm_bytes path = tvm_user_path(place->file->table);

		for (i = with_folder ? 0 : path.size; i && path.data[i - 1] != '/'; i--)
			;
		tvm_sink_text(sink, path.data + i);
		return;
	}
	for (i = 0; i < LONGEST_FILE_NAME && tvm_port_read(&byte, place->mapping.name + i, 1, false) &&
		    byte; i++)
		tvm_sink_write(sink, &byte, 1);
}

static void write_number(struct tvm_sink *sink, const char *before, u32 number)
{
	tvm_sink_text(sink, before);
	tvm_sink_address(sink, number);
}

static void write_symbol(struct tvm_sink *sink, const struct tvm_user_place *place,
			 struct tvm_bytes symbol, u32 form)
{
	write_bytes(sink, tvm_user_string(place->file->table, tvm_user_word(symbol, 2)));
	if (form & WITH_OFFSET)
		write_number(sink, "+", place->offset - tvm_user_word(symbol, 0));
	if (form & WITH_SIZE)
		write_number(sink, "/", tvm_user_word(symbol, 1));
}

TVM_DEFINE_INTRINSIC(user_symbol)
{
	struct tvm_sink sink = tvm_open_text(context, result);
	u32 form = tvm_int_argument(context, 2);
	struct tvm_bytes symbol = { NULL, 0 };
	struct tvm_user_place place;
	enum tvm_outcome outcome = find_place(context, &place);
	bool has_file = form & WITH_FILE && (place.file || place.mapping.name);

	if (outcome)
		return outcome;
	if (place.file && tvm_int_argument(context, 1))
		symbol = symbol_at(&place, 1);
	/* A signal handler returns to the very start of a function. */
	if (place.file && !symbol.size)
		symbol = symbol_at(&place, 0);
	if (form & WITH_NAME) {
		if (symbol.size)
			write_symbol(&sink, &place, symbol, form);
		else
			tvm_sink_address(&sink, tvm_int_argument(context, 0));
		tvm_sink_text(&sink, has_file ? " [" : "");
	}
	if (has_file)
		write_file(&sink, &place, form & WITH_FOLDER);
	if (has_file && form & WITH_NAME) {
		if (!symbol.size)
			write_number(&sink, "+", place.offset);
		tvm_sink_text(&sink, "]");
	}
	tvm_close_text(context, result, &sink);
	return TVM_OK;
}

TVM_DEFINE_INTRINSIC(user_source)
{
	static const struct tvm_piece decimal = { .conversion = 'd', .width = -1, .precision = -1 };
	struct tvm_sink sink = tvm_open_text(context, result);
	struct tvm_bytes line = { NULL, 0 };
	struct tvm_user_place place;
	enum tvm_outcome outcome = find_place(context, &place);

	if (outcome)
		return outcome;
	if (place.file)
		line = tvm_user_entry(place.file->table, TVM_USER_LINES, TVM_USER_LINE_WORDS,
				      place.offset - !!tvm_int_argument(context, 1));
	if (tvm_user_word(line, 1)) {
		tvm_format_int(&sink, &decimal, tvm_user_word(line, 1));
		tvm_sink_text(&sink, " ");
		write_bytes(&sink, tvm_user_string(place.file->table, tvm_user_word(line, 2)));
	}
	tvm_close_text(context, result, &sink);
	return TVM_OK;
}

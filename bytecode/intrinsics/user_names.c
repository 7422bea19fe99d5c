// SPDX-License-Identifier: GPL-2.0-or-later
/* Intrinsics that name user addresses, and find source lines. */
#include "bytecode/intrinsics/intrinsics.h"
#include "bytecode/runtime/print.h"
#include "bytecode/user/space.h"

#define LONGEST_FILE_NAME 255
#define STEPS_PER_LINE 256
#define CUT_LINE "...\n"

/* Whether the current task has anything to do with the hit. */
static bool is_in_traced_task(const struct tvm_context *context)
{
	enum tvm_probe_kind kind = tvm_site_of(context)->kind;

	return kind != TVM_PROBE_TIMER && kind != TVM_PROBE_JIFFIES &&
	       !(tvm_probe_kinds[kind].context & (TVM_CONTEXT_ALONE | TVM_CONTEXT_REQUEST));
}

static enum tvm_outcome find_place(struct tvm_context *context, s64 address,
				   struct tvm_user_place *place)
{
	const struct tvm_user_space *space = context->machine->user_space;

	*place = (struct tvm_user_place){ .waits = context->pending & TVM_RUNS_ALONE,
					  .frame = { .offset = address } };
	if (address == (long)address || address == (s64)(unsigned long)address) {
		if (is_in_traced_task(context))
			tvm_user_locate(space, address, place);
		if (!place->frame.file && !place->mapping.name && !place->mapping.executable &&
		    tvm_user_recall(space, address, &place->frame))
			tvm_user_look_up(space, place);
	}
	place->frame.address = address;
	return tvm_spend(context, 2 * tvm_user_lookup_steps(space));
}

/* The kernel's name for what is mapped, which lasts for this instruction. */
static struct tvm_bytes name_of_mapping(struct tvm_context *context,
					const struct tvm_user_mapping *mapping)
{
	char *name = context->scratch;
	u32 size = 0;

	while (size < LONGEST_FILE_NAME && tvm_port_read(name + size, mapping->name + size, 1, false) &&
	       name[size])
		size++;
	return (struct tvm_bytes){ name, size };
}

TVM_DEFINE_INTRINSIC(user_symbol)
{
	struct tvm_sink sink = tvm_open_text(context, result);
	struct tvm_user_place place;
	enum tvm_outcome outcome = find_place(context, tvm_int_argument(context, 0), &place);

	if (outcome)
		return outcome;
	if (!place.file.table.size && place.mapping.name)
		place.file.name = name_of_mapping(context, &place.mapping);
	tvm_describe_frame(&sink, &place.frame, place.file, tvm_int_argument(context, 1),
			   tvm_int_argument(context, 2));
	tvm_close_text(context, result, &sink);
	return TVM_OK;
}

static enum tvm_outcome give_source(struct tvm_context *context, struct tvm_text *result,
				    struct tvm_bytes table, u32 place)
{
	static const struct tvm_piece decimal = { .conversion = 'd', .width = -1, .precision = -1 };
	struct tvm_sink sink = tvm_open_text(context, result);
	struct tvm_bytes line = { NULL, 0 };

	if (table.size)
		line = tvm_user_entry(table, TVM_USER_LINES, TVM_USER_LINE_WORDS, place);
	if (tvm_user_word(line, 1)) {
		tvm_format_int(&sink, &decimal, tvm_user_word(line, 1));
		tvm_sink_text(&sink, " ");
		tvm_sink_text(&sink, tvm_user_string(table, tvm_user_word(line, 2)).data);
	}
	tvm_close_text(context, result, &sink);
	return TVM_OK;
}

TVM_DEFINE_INTRINSIC(user_source)
{
	struct tvm_user_place place;

	return find_place(context, tvm_int_argument(context, 0), &place) ?:
	       give_source(context, result, place.file.table,
			   place.frame.offset - !!tvm_int_argument(context, 1));
}

TVM_DEFINE_INTRINSIC(kernel_source)
{
	const struct tvm_image *image = &context->machine->image;
	u64 place = tvm_int_argument(context, 0);
	struct tvm_bytes table = { NULL, 0 };
	u32 last = image->table_count - 1;

	if (image->table_count && image->tables[last].kind == TVM_TABLE_KERNEL_LINES) {
		place += tvm_user_field(image->tables[last].bytes, TVM_USER_MARK_PLACE);
		if (place == (u32)place)
			table = image->tables[last].bytes;
	}
	return tvm_spend(context, STEPS_PER_LINE) ?: give_source(context, result, table, place);
}

/* A stack that was postponed stays so if it is not complete, and the handler cannot wait. */
static struct tvm_placed_reader open_completed(struct tvm_context *context, struct tvm_bytes placed)
{
	struct tvm_met_files *met = context->machine->user_space->met;
	struct tvm_placed_reader reader = tvm_open_placed(placed);

	if (reader.ending != TVM_USER_POSTPONED || !met)
		return reader;
	placed = met->completed(met, reader.number, context->pending & TVM_RUNS_ALONE);
	return placed.size ? tvm_open_placed(placed) : reader;
}

static enum tvm_outcome place_again(struct tvm_context *context, const struct tvm_text *text,
				    struct tvm_text *placed, struct tvm_placed_writer *writer)
{
	bool was_postponed = tvm_open_placed(tvm_text_bytes(text)).ending == TVM_USER_POSTPONED;
	struct tvm_placed_reader reader = open_completed(context, tvm_text_bytes(text));

	if (!was_postponed || reader.ending == TVM_USER_POSTPONED)
		return tvm_spend(context, tvm_text_copy(placed, text));
	while (tvm_next_placed(&reader))
		tvm_add_placed(writer, &reader.frame);
	tvm_text_seal(placed, tvm_finish_placed(writer, reader.ending));
	return tvm_spend(context, placed->size);
}

TVM_DEFINE_INTRINSIC(place_stack)
{
	const struct tvm_text *text = tvm_text_argument(context, 0);
	struct tvm_text *placed = result;
	struct tvm_placed_writer writer = tvm_start_placed(placed->bytes, context->string_limit,
							   tvm_int_argument(context, 1) & TVM_PLACE_ADDRESSES);
	enum tvm_user_ending ending = TVM_USER_WHOLE;
	const char *word = text->bytes;

	if (tvm_is_placed(tvm_text_bytes(text)))
		return place_again(context, text, placed, &writer);
	while (*word && ending == TVM_USER_WHOLE) {
		struct tvm_user_place place;
		enum tvm_outcome outcome;

		if (*word == '.') {
			ending = TVM_USER_CUT;
		} else if (*word != ' ') {
			outcome = find_place(context, tvm_read_integer(word, 16), &place);
			if (outcome)
				return outcome;
			if (!tvm_add_placed(&writer, &place.frame))
				ending = TVM_USER_CUT;
		}
		while (*word && *word++ != ' ')
			;
	}
	tvm_text_seal(placed, tvm_finish_placed(&writer, ending));
	return tvm_spend(context, text->size);
}

TVM_DEFINE_INTRINSIC(name_stack)
{
	struct tvm_placed_reader reader =
		open_completed(context, tvm_text_bytes(tvm_text_argument(context, 0)));
	struct tvm_user_place place = { .waits = context->pending & TVM_RUNS_ALONE };
	struct tvm_user_space *space = context->machine->user_space;
	struct tvm_sink sink = tvm_open_text(context, result);
	char *line = sink.at;
	u32 level;

	if (reader.ending == TVM_USER_POSTPONED)
		tvm_tally_add(&space->stacks_cut, 1);
	sink.end -= strlen(CUT_LINE);
	for (level = 0; !sink.cut && tvm_next_placed(&reader); level++) {
		enum tvm_outcome outcome = tvm_spend(context, tvm_user_lookup_steps(space));

		if (outcome)
			return outcome;
		place.frame = reader.frame;
		tvm_user_look_up(space, &place);
		line = sink.at;
		tvm_describe_frame(&sink, &place.frame, place.file, level,
				   TVM_WITH_NAME | TVM_WITH_OFFSET | TVM_WITH_FILE);
		tvm_sink_text(&sink, place.frame.guessed ? TVM_GUESSED_MARK "\n" : "\n");
	}
	sink.end += strlen(CUT_LINE);
	if (sink.cut)
		sink.at = line;
	if (sink.cut || reader.ending != TVM_USER_WHOLE)
		tvm_sink_text(&sink, CUT_LINE);
	tvm_close_text(context, result, &sink);
	return TVM_OK;
}

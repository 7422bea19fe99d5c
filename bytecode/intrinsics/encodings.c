// SPDX-License-Identifier: GPL-2.0-or-later
/* Intrinsics that turn bytes into printable text, and wide characters into UTF-8. */
#include "bytecode/intrinsics/encodings.h"
#include "bytecode/intrinsics/intrinsics.h"
#include "bytecode/isa/arithmetic.h"
#include "bytecode/runtime/memory.h"
#include "bytecode/runtime/print.h"

#define LONGEST_ESCAPE	sizeof("\\U0010FFFF")
#define HIGH_SURROGATE	0xd800
#define LOW_SURROGATE	0xdc00

static bool is_character(u32 code)
{
	return code <= 0x10ffff && (code & ~0x7ffU) != HIGH_SURROGATE;
}

static u32 utf8_size(u32 code)
{
	return 1 + (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
}

u32 tvm_decode_utf8(const u8 *bytes, u32 left, u32 *code)
{
	u32 size = 8 - fls64((u8)~bytes[0]);
	u32 i;

	if (size < 2 || size > 4 || size > left)
		return 0;
	*code = bytes[0] & 0x7f >> size;
	for (i = 1; i < size; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (bytes[i] & 0x3f);
	}
	return is_character(*code) && utf8_size(*code) == size ? size : 0;
}

/* Escapes what the bytes start with, and moves past it. Returns the escape's size. */
static u32 escape_next(struct tvm_bytes *bytes, char escaped[LONGEST_ESCAPE])
{
	u32 code, size, taken = tvm_decode_utf8((const u8 *)bytes->data, bytes->size, &code);
	bool digit_follows = bytes->size > 1 && bytes->data[1] >= '0' && bytes->data[1] <= '7';

	if (taken)
		size = snprintf(escaped, LONGEST_ESCAPE, code > 0xffff ? "\\U%08X" : "\\u%04X", code);
	else if (!*bytes->data && !digit_follows)
		size = snprintf(escaped, LONGEST_ESCAPE, "\\0");
	else
		size = tvm_escape(*bytes->data, '"', escaped);
	taken = max_t(u32, taken, 1);
	bytes->data += taken;
	bytes->size -= taken;
	return size;
}

static bool stands_for_itself(char byte)
{
	return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
}

static bool all_stand_for_themselves(unsigned long word)
{
	const unsigned long ones = ~0UL / 0xff;
	unsigned long outside_range = (word | (word + ones) | (word - ones * ' ')) & ones * 0x80;

	return !(outside_range | tvm_mark_zero(word ^ ones * '"') | tvm_mark_zero(word ^ ones * '\\'));
}

/* How many bytes at the start need no escape. Usually all of them. */
static u32 plain_run(struct tvm_bytes bytes)
{
	u32 size = 0;

	if (!((unsigned long)bytes.data % sizeof(long)))
		while (size + sizeof(long) <= bytes.size &&
		       all_stand_for_themselves(*(const unsigned long *)(bytes.data + size)))
			size += sizeof(long);
	while (size < bytes.size && stands_for_itself(bytes.data[size]))
		size++;
	return size;
}

/* Writes the escapes that fit whole in `room` bytes. Returns whether all did. */
static bool put_escaped(struct tvm_sink *sink, struct tvm_bytes bytes, s32 room)
{
	char escaped[LONGEST_ESCAPE];

	while (bytes.size) {
		s32 size = min_t(s32, plain_run(bytes), room);
		const char *text = bytes.data;

		if (size > 0) {
			bytes.data += size;
			bytes.size -= size;
		} else {
			text = escaped;
			size = escape_next(&bytes, escaped);
		}
		if (size > room)
			return false;
		tvm_sink_write(sink, text, size);
		room -= size;
	}
	return true;
}

static enum tvm_outcome give_escaped(struct tvm_context *context, struct tvm_text *result,
				     struct tvm_bytes bytes, s64 bound, bool quoted)
{
	bool bounded = bound > 0 && bound < context->string_limit;
	s32 room = bounded ? bound : context->string_limit;
	struct tvm_sink sink = tvm_open_text(context, result);
	bool whole;

	if (!quoted) {
		whole = put_escaped(&sink, bytes, room);
	} else {
		tvm_sink_text(&sink, "\"");
		whole = put_escaped(&sink, bytes, room - strlen("\"\""));
		if (!whole) {
			sink.at = result->bytes + 1;
			put_escaped(&sink, bytes, room - strlen("\"\"..."));
		}
		tvm_sink_text(&sink, whole ? "\"" : "\"...");
	}
	sink.cut = !whole && !bounded;
	tvm_close_text(context, result, &sink);
	return tvm_spend(context, result->size / 4);
}

TVM_DEFINE_INTRINSIC(escape)
{
	return give_escaped(context, result, tvm_text_bytes(tvm_text_argument(context, 0)),
			    tvm_int_argument(context, 1), tvm_int_argument(context, 2));
}

TVM_DEFINE_INTRINSIC(quote_memory)
{
	s64 bound = tvm_int_argument(context, 2);
	/* More bytes than this cannot show, and this many show as cut. */
	u32 most = bound > 0 ? min_t(s64, bound, context->string_limit) : context->string_limit;
	struct tvm_bytes bytes = {
		context->scratch, clamp_t(s64, tvm_int_argument(context, 1), 0, most)
	};
	enum tvm_outcome outcome = tvm_read_bytes(context, context->scratch,
						  tvm_int_argument(context, 0), bytes.size,
						  tvm_int_argument(context, 3));

	return outcome ? outcome : give_escaped(context, result, bytes, bound, true);
}

struct wide_reader {
	struct tvm_context *context;
	s64 address;
	u32 unit_size;
	bool user;
	enum tvm_outcome outcome;
};

/* 0 after a failure. */
static u32 read_unit(struct wide_reader *reader)
{
	union {
		u16 half;
		u32 whole;
	} unit;

	reader->outcome = tvm_read_bytes(reader->context, (char *)&unit, reader->address,
					 reader->unit_size, reader->user);
	reader->address = tvm_add(reader->address, reader->unit_size);
	if (reader->outcome)
		return 0;
	return reader->unit_size == 2 ? unit.half : unit.whole;
}

static u32 read_character(struct wide_reader *reader)
{
	s64 start = reader->address;
	u32 code = read_unit(reader);

	if (reader->unit_size == 2 && (code & ~0x3ffU) == HIGH_SURROGATE) {
		u32 low = read_unit(reader);

		if ((low & ~0x3ffU) == LOW_SURROGATE)
			code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
	}
	if (!reader->outcome && !is_character(code))
		reader->outcome = tvm_fail(reader->context, "invalid UTF-%u character U+%X at 0x%llx",
					   8 * reader->unit_size, code, (unsigned long long)start);
	return reader->outcome ? 0 : code;
}

static void put_utf8(struct tvm_sink *sink, u32 code)
{
	u32 size = utf8_size(code);
	u32 i;

	if (size > (size_t)(sink->end - sink->at)) {
		sink->cut = true;
		return;
	}
	for (i = size - 1; i; i--, code >>= 6)
		sink->at[i] = 0x80 | (code & 0x3f);
	sink->at[0] = size > 1 ? 0xff00 >> size | code : code;
	sink->at += size;
}

TVM_DEFINE_INTRINSIC(wide_string)
{
	struct wide_reader reader = {
		.context = context,
		.address = tvm_int_argument(context, 0),
		.unit_size = tvm_int_argument(context, 1) == 2 ? 2 : 4,
		.user = tvm_int_argument(context, 2),
	};
	struct tvm_sink sink = tvm_open_text(context, result);

	while (!sink.cut) {
		u32 code = read_character(&reader);

		if (!code)
			break;
		put_utf8(&sink, code);
	}
	tvm_close_text(context, result, &sink);
	return reader.outcome;
}

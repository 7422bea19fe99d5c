// SPDX-License-Identifier: GPL-2.0-or-later
#include "bytecode/format/placed_stack.h"
#include "bytecode/platform/port.h"

#define HEADER_SIZE	2
#define BIAS_SHIFT	12
#define MOVED		1
#define GUESSED		2
#define FLAG_BITS	2
/* Its offset, its file and a bias. */
#define LONGEST_FRAME	(5 + 5 + 8)

static char *put_number(char *at, u64 number)
{
	for (number++; number >= 0x80; number >>= 7)
		*at++ = number | 0x80;
	*at++ = number;
	return at;
}

static u64 take_number(struct tvm_bytes *rest)
{
	u64 number = 0;
	u32 shift;

	for (shift = 0; rest->size && shift < 64; shift += 7) {
		u8 byte = *rest->data++;

		rest->size--;
		number |= (u64)(byte & 0x7f) << shift;
		if (byte < 0x80)
			break;
	}
	return number - 1;
}

static void put_header(char *bytes, enum tvm_user_ending ending)
{
	bytes[0] = TVM_PLACED_MARK;
	bytes[1] = ending + 1;
}

struct tvm_placed_writer tvm_start_placed(char *bytes, u32 room, bool keeps_addresses)
{
	return (struct tvm_placed_writer){ .bytes = bytes, .size = HEADER_SIZE, .room = room,
					   .keeps_addresses = keeps_addresses };
}

bool tvm_add_placed(struct tvm_placed_writer *writer, const struct tvm_placed_frame *frame)
{
	bool has_address = writer->keeps_addresses || !frame->file;
	u64 bias = has_address ? (frame->address - frame->offset) >> BIAS_SHIFT : 0;
	bool moved = frame->file != writer->file || bias != writer->bias;
	char encoded[LONGEST_FRAME];
	char *end = put_number(encoded, (u64)frame->offset << FLAG_BITS |
					frame->guessed * GUESSED | moved * MOVED);

	if (moved)
		end = put_number(put_number(end, frame->file), bias);
	if ((u32)(end - encoded) > writer->room - writer->size)
		return false;
	memcpy(writer->bytes + writer->size, encoded, end - encoded);
	writer->size += end - encoded;
	writer->file = frame->file;
	writer->bias = bias;
	return true;
}

u32 tvm_finish_placed(struct tvm_placed_writer *writer, enum tvm_user_ending ending)
{
	put_header(writer->bytes, ending);
	return writer->size == HEADER_SIZE && ending == TVM_USER_WHOLE ? 0 : writer->size;
}

u32 tvm_write_postponed(char *bytes, u32 number)
{
	put_header(bytes, TVM_USER_POSTPONED);
	return put_number(bytes + HEADER_SIZE, number) - bytes;
}

struct tvm_placed_reader tvm_open_placed(struct tvm_bytes text)
{
	struct tvm_placed_reader reader = { .ending = TVM_USER_WHOLE };

	if (!tvm_is_placed(text))
		return reader;
	reader.ending = min_t(u8, text.data[1] - 1, TVM_USER_CUT);
	reader.rest = (struct tvm_bytes){ text.data + HEADER_SIZE, text.size - HEADER_SIZE };
	if (reader.ending == TVM_USER_POSTPONED) {
		reader.number = take_number(&reader.rest);
		reader.rest.size = 0;
	}
	return reader;
}

bool tvm_next_placed(struct tvm_placed_reader *reader)
{
	struct tvm_placed_frame *frame = &reader->frame;
	u64 head;

	if (!reader->rest.size)
		return false;
	head = take_number(&reader->rest);
	if (head & MOVED) {
		frame->file = take_number(&reader->rest);
		reader->bias = take_number(&reader->rest);
	}
	frame->offset = head >> FLAG_BITS;
	frame->guessed = head & GUESSED;
	frame->address = (reader->bias << BIAS_SHIFT) + frame->offset;
	return true;
}

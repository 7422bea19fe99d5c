// SPDX-License-Identifier: GPL-2.0-or-later
#include "bytecode/runtime/packed_stack.h"

#define WORD_BITS	(8 * sizeof(long))
#define WORD_DIGITS	(2 * sizeof(long))
#define GROUP_BITS	7
#define GROUP		0x80

#define PACKED_MARK	1
#define MARK		"... "
#define MARK_SIZE	(sizeof(MARK) - 1)
/* What surrounds an address's digits in the text. */
#define FRAME_TRIM	(sizeof("0x ") - 1)

static u32 digits_of(unsigned long address)
{
	return WORD_DIGITS - __builtin_clzl(address | 1) / 4;
}

/* Gives each of the lowest groups of bits a byte of the word, by halves, quarters and eighths. */
static unsigned long spread(unsigned long bits)
{
	bits += (bits & 0x00fffffff0000000ULL) * 15;
	bits += (bits & 0x0fffc0000fffc000ULL) * 3;
	bits += bits & 0x3f803f803f803f80ULL;
	return bits | ~0UL / 0xff * GROUP;
}

/* Writes TVM_PACKED_FRAME_SIZE bytes. */
static __always_inline void put_groups(char *at, unsigned long bits)
{
	unsigned long first = tvm_in_text_order(spread(bits >> sizeof(long)));
	u32 i;

	__builtin_memcpy(at, &first, sizeof(first));
	for (i = sizeof(long); i < TVM_PACKED_FRAME_SIZE; i++)
		at[i] = GROUP | bits << i * GROUP_BITS >> (WORD_BITS - GROUP_BITS);
}

/* It writes a few bytes too many, but no further than the seal of the longest text would lie. */
static bool pack_frames(struct tvm_text *packed, const unsigned long *frames, u32 count, u32 limit)
{
	const unsigned long *end = frames + count;
	char *at = packed->bytes;
	long room = limit;

	for (; frames < end; frames++) {
		unsigned long address = *frames;

		if (address >> (WORD_BITS - 4)) {
			room -= WORD_DIGITS + FRAME_TRIM;
			if (room < 0)
				break;
			put_groups(at, address);
			at += TVM_PACKED_FRAME_SIZE;
		} else {
			u32 digits = digits_of(address);

			room -= digits + FRAME_TRIM;
			if (room < 0)
				break;
			put_groups(at, address << 4 * (WORD_DIGITS - digits));
			at += (4 * digits + GROUP_BITS - 1) / GROUP_BITS;
			*at++ = digits;
		}
	}
	tvm_text_seal(packed, at - packed->bytes);
	return frames == end;
}

bool tvm_pack_stack(struct tvm_text *packed, const unsigned long *frames, u32 count, u32 limit,
		    bool whole)
{
	bool fits;

	if (whole && pack_frames(packed, frames, count, limit))
		return true;
	fits = pack_frames(packed, frames, count, limit - MARK_SIZE);
	packed->bytes[packed->size] = PACKED_MARK;
	tvm_text_seal(packed, packed->size + 1);
	return fits;
}

/* Writes the address that starts at `at`, and returns its end. The text's seal stops it. */
static const u8 *unpack_address(struct tvm_sink *sink, const u8 *at)
{
	char text[WORD_DIGITS + FRAME_TRIM] = "0x";
	u32 digits = WORD_DIGITS, groups, i;
	unsigned long bits = 0;

	for (groups = 0; groups < TVM_PACKED_FRAME_SIZE && *at & GROUP; groups++)
		bits |= (unsigned long)*at++ << (WORD_BITS - GROUP_BITS) >> groups * GROUP_BITS;
	if (groups < TVM_PACKED_FRAME_SIZE)
		digits = *at++ % WORD_DIGITS;
	for (i = 0; i < digits; i++, bits <<= 4)
		text[2 + i] = "0123456789abcdef"[bits >> (WORD_BITS - 4)];
	text[2 + digits] = ' ';
	tvm_sink_write(sink, text, digits + FRAME_TRIM);
	return at;
}

void tvm_unpack_stack(struct tvm_sink *sink, const struct tvm_text *packed)
{
	const u8 *at = (const u8 *)packed->bytes, *end = at + packed->size;

	while (at < end && !sink->cut) {
		if (*at & GROUP) {
			at = unpack_address(sink, at);
		} else {
			tvm_sink_text(sink, MARK);
			at++;
		}
	}
}

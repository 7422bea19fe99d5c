/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A quick way to draw the commonest formats: those with no conversions but bare %d and %s.
 * It unpacks and draws in one pass, and copies whole words.
 */
#ifndef TVM_PLAIN_H
#define TVM_PLAIN_H

#include "bytecode/isa/arithmetic.h"
#include "bytecode/runtime/template.h"

/* A word of an item makes at most this much text. Copies may overrun by as much. */
#define TVM_PLAIN_WORD_SIZE 24

struct tvm_plain_step {
	char text[8];
	u32 size;
	/* What follows the text: 'd', 's', 0 for nothing, or TVM_PLAIN_END. */
	s32 conversion;
};

#define TVM_PLAIN_END (-1)

struct tvm_plain_format {
	/* What the sink needs room for, beside the item's values. */
	u64 room;
	struct tvm_plain_step steps[];
};

/* NULL if the template is not plain. Free it with tvm_port_free(). */
struct tvm_plain_format *tvm_plain_format_create(const struct tvm_template *template);

char *tvm_plain_decimal(char *to, s64 value);

/* For a value below 100,000,000: splits it in halves, quarters and digits, side by side. */
static inline char *tvm_plain_eight_digits(char *to, u32 value)
{
	u64 halves = value / 10000 | (u64)(value % 10000) << 32;
	u64 hundreds = halves * 10486 >> 20 & 0x0000007f0000007fULL;
	u64 quarters = hundreds | (halves - 100 * hundreds) << 16;
	u64 tens = quarters * 103 >> 10 & 0x000f000f000f000fULL;
	u64 digits = tens | (quarters - 10 * tens) << 8;
	u32 zeros = __builtin_ctzll(digits | 1ULL << 56) & 56;

	digits = (digits | 0x3030303030303030ULL) >> zeros;
	__builtin_memcpy(to, &digits, 8);
	return to + 8 - zeros / 8;
}

static inline bool tvm_plain_fits(const struct tvm_plain_format *format, u32 item_size,
				  const struct tvm_sink *sink)
{
	return format->room + (u64)item_size * (TVM_PLAIN_WORD_SIZE / 8) <=
	       (size_t)(sink->end - sink->at);
}

/* False if the item does not suit the format. */
static __always_inline bool tvm_plain_draw(const struct tvm_plain_format *format,
					   const struct tvm_item *item, struct tvm_sink *sink)
{
	const char *from = (const char *)(item + 1), *end = (const char *)item + item->size;
	const struct tvm_plain_step *step;
	char *to = sink->at;

	for (step = format->steps;; step++) {
		u64 value;
		size_t done;

		__builtin_memcpy(to, step->text, 8);
		to += step->size;
		if (step->conversion < 0)
			break;
		if (!step->conversion)
			continue;
		if (from == end)
			return false;
		value = *(const u64 *)from;
		if (step->conversion == 'd') {
			from += 8;
			if (sizeof(long) == 8 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ &&
			    value < 100000000)
				to = tvm_plain_eight_digits(to, value);
			else
				to = tvm_plain_decimal(to, value);
			continue;
		}
		value = ((const struct tvm_text *)from)->size;
		from += sizeof(struct tvm_text);
		if (value >= (size_t)(end - from))
			return false;
		done = 0;
		do {
			__builtin_memcpy(to + done, from + done, 8);
			done += 8;
			/* Or the compiler makes this a call, which costs more than most strings. */
			__asm__("" : "+r"(done));
		} while (done <= value);
		to += value;
		from += done;
	}
	sink->at = to;
	return from == end;
}

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A quick way to draw the commonest formats: those with no `*` and no memory dump. It makes sure of
 * the room once, and copies whole words where the CPU can. It serves both sprintf and the reader.
 * For the reader it also draws "%.*s", which is how a record carries a number unseen.
 */
#ifndef TVM_PLAIN_H
#define TVM_PLAIN_H

#include "bytecode/isa/arithmetic.h"
#include "bytecode/runtime/template.h"

/* The most text that a number makes, apart from padding. */
#define TVM_PLAIN_NUMBER_SIZE 24
/* How far past the end of the text the drawing may write. */
#define TVM_PLAIN_OVERRUN 8

/* Whether a word can be stored at any address, with its first byte lowest. */
#if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__) && (!defined(__arm__) || defined(__ARM_FEATURE_UNALIGNED))
#define TVM_PLAIN_BY_WORDS true
#else
#define TVM_PLAIN_BY_WORDS false
#endif

enum tvm_plain_kind {
	TVM_PLAIN_NO_VALUE,
	/* A bare %d or %s. */
	TVM_PLAIN_DECIMAL,
	TVM_PLAIN_STRING,
	/* Any other conversion, as `piece` says. */
	TVM_PLAIN_NUMBER_FIELD,
	TVM_PLAIN_STRING_FIELD,
};

/* A value, and then a little of the format's own text. */
struct tvm_plain_step {
	char text[8];
	u32 size;
	u8 kind;
	bool last;
	const struct tvm_piece *piece;
};

struct tvm_plain_format {
	/* The most text that it makes, apart from that of its strings. */
	size_t most_text;
	struct tvm_plain_step steps[];
};

/* The most steps that a piece adds to a format's first. */
static inline u32 tvm_plain_steps(const struct tvm_piece *piece)
{
	return (piece->text_size + 7) / 8 + !!piece->conversion +
	       !!(piece->flags & TVM_FORMAT_PRECISION_ARGUMENT);
}

/* Fills zeroed memory. False if the template is not plain. */
bool tvm_plain_format_init(struct tvm_plain_format *format, const struct tvm_template *template);

/* Each of these, and those below, writes at `to` and returns the end of what it drew. */
char *tvm_plain_decimal(char *to, s64 value);
char *tvm_plain_number_field(char *to, const struct tvm_piece *piece, s64 value);
char *tvm_plain_string_field(char *to, const struct tvm_piece *piece, const char *bytes, size_t size);

/* Both sides need room up to the end of the 8-byte word that follows the last whole one. */
static __always_inline char *tvm_plain_copy(char *to, const char *from, size_t size)
{
	size_t done = 0;

	/* Without the barriers the compiler makes each loop a call, which costs more than most texts. */
	if (TVM_PLAIN_BY_WORDS) {
		do {
			__builtin_memcpy(to + done, from + done, 8);
			done += 8;
			__asm__("" : "+r"(done));
		} while (unlikely(done < size));
	} else {
		char *at = to;

		do {
			*at++ = *from++;
			*at++ = *from++;
			__asm__("" : "+r"(at));
		} while (at < to + size);
	}
	return to + size;
}

#define TVM_PLAIN_SHORT 100000000

/* A short value's digits, a byte each: it is split in halves, quarters and digits, side by side. */
static inline u64 tvm_plain_eight_digits(u32 value)
{
	u64 halves = value / 10000 | (u64)(value % 10000) << 32;
	u64 hundreds = halves * 10486 >> 20 & 0x0000007f0000007fULL;
	u64 quarters = hundreds | (halves - 100 * hundreds) << 16;
	u64 tens = quarters * 103 >> 10 & 0x000f000f000f000fULL;

	return tens | (quarters - 10 * tens) << 8;
}

static inline u32 tvm_plain_four_digits(u32 value)
{
	u32 hundreds = value * 10486 >> 20;
	u32 pairs = (value << 16) - hundreds * ((100 << 16) - 1);
	u32 tens = pairs * 103 >> 10 & 0x000f000f;

	return (pairs << 8) - tens * ((10 << 8) - 1);
}

static __always_inline char *tvm_plain_digit_by_digit(char *to, u32 value, u32 count)
{
	char *at = to + count;

	do {
		*--at = '0' + value % 10;
		value /= 10;
	} while (at > to);
	return to + count;
}

static __always_inline char *tvm_plain_short_decimal(char *to, u32 value)
{
	u32 zeros, count, power;

	if (TVM_PLAIN_BY_WORDS && value < 10000) {
		u32 digits = tvm_plain_four_digits(value);

		zeros = __builtin_ctz(digits | 1U << 24) & 24;
		digits = (digits | 0x30303030) >> zeros;
		__builtin_memcpy(to, &digits, 4);
		return to + 4 - zeros / 8;
	}
	if (TVM_PLAIN_BY_WORDS && sizeof(long) == 8) {
		u64 digits = tvm_plain_eight_digits(value);

		zeros = __builtin_ctzll(digits) & 56;
		digits = (digits | 0x3030303030303030ULL) >> zeros;
		__builtin_memcpy(to, &digits, 8);
		return to + 8 - zeros / 8;
	}
	for (count = 1, power = 10; power <= value; power *= 10)
		count++;
	return tvm_plain_digit_by_digit(to, value, count);
}

static __always_inline bool tvm_plain_takes_number(const struct tvm_plain_step *step)
{
	return step->kind == TVM_PLAIN_DECIMAL || unlikely(step->kind == TVM_PLAIN_NUMBER_FIELD);
}

static __always_inline char *tvm_plain_number(char *to, const struct tvm_plain_step *step, u64 value)
{
	if (unlikely(step->kind != TVM_PLAIN_DECIMAL))
		return tvm_plain_number_field(to, step->piece, value);
	if (likely(value < TVM_PLAIN_SHORT))
		return tvm_plain_short_decimal(to, value);
	return tvm_plain_decimal(to, value);
}

static __always_inline char *tvm_plain_string(char *to, const struct tvm_plain_step *step,
					      const char *bytes, size_t size)
{
	if (likely(step->kind == TVM_PLAIN_STRING))
		return tvm_plain_copy(to, bytes, size);
	return tvm_plain_string_field(to, step->piece, bytes, size);
}

static __always_inline char *tvm_plain_own_text(char *to, const struct tvm_plain_step *step)
{
	if (TVM_PLAIN_BY_WORDS)
		__builtin_memcpy(to, step->text, sizeof(step->text));
	else
		tvm_plain_copy(to, step->text, step->size);
	return to + step->size;
}

/* NULL if the text might be longer than `most`. */
static __always_inline char *tvm_plain_draw_arguments(const struct tvm_plain_format *format,
						      const void *const *arguments, char *to,
						      size_t most)
{
	const struct tvm_plain_step *step = format->steps;

	if (unlikely(format->most_text > most))
		return NULL;
	most -= format->most_text;
	do {
		if (tvm_plain_takes_number(step)) {
			to = tvm_plain_number(to, step, *(const u64 *)*arguments++);
		} else if (step->kind != TVM_PLAIN_NO_VALUE) {
			const struct tvm_text *text = *arguments++;

			if (unlikely(text->size > most))
				return NULL;
			most -= text->size;
			to = tvm_plain_string(to, step, text->bytes, text->size);
		}
		to = tvm_plain_own_text(to, step);
	} while (!step++->last);
	return to;
}

/* An item's header takes as much room as the overrun. */
static inline bool tvm_plain_fits(const struct tvm_plain_format *format, u32 item_size,
				  const struct tvm_sink *sink)
{
	_Static_assert(sizeof(struct tvm_item) >= TVM_PLAIN_OVERRUN, "");
	return format->most_text + item_size <= (size_t)(sink->end - sink->at);
}

/* False if the item does not suit the format. */
static __always_inline bool tvm_plain_draw(const struct tvm_plain_format *format,
					   const struct tvm_item *item, struct tvm_sink *sink)
{
	const char *from = (const char *)(item + 1), *end = (const char *)item + item->size;
	const struct tvm_plain_step *step = format->steps;
	char *to = sink->at;

	do {
		if (tvm_plain_takes_number(step)) {
			if (unlikely(from == end))
				return false;
			to = tvm_plain_number(to, step, *(const u64 *)from);
			from += sizeof(u64);
		} else if (step->kind != TVM_PLAIN_NO_VALUE) {
			size_t size;

			if (unlikely(from == end))
				return false;
			size = ((const struct tvm_text *)from)->size;
			from += sizeof(struct tvm_text);
			if (unlikely(size >= (size_t)(end - from)))
				return false;
			to = tvm_plain_string(to, step, from, size);
			from += (size | 7) + 1;
		}
		to = tvm_plain_own_text(to, step);
	} while (!step++->last);
	sink->at = to;
	return from == end;
}

#endif

// SPDX-License-Identifier: GPL-2.0-or-later
#include "bytecode/runtime/plain.h"

#define STEP_TEXT_SIZE sizeof(((struct tvm_plain_step *)NULL)->text)

static bool is_plain(const struct tvm_piece *piece)
{
	return !(piece->flags & (TVM_FORMAT_WIDTH_ARGUMENT | TVM_FORMAT_PRECISION_ARGUMENT)) &&
	       piece->conversion != 'm' && piece->conversion != 'M';
}

static enum tvm_plain_kind kind_of(const struct tvm_piece *piece)
{
	if (piece->conversion == 's')
		return tvm_is_bare(piece) ? TVM_PLAIN_STRING : TVM_PLAIN_STRING_FIELD;
	return piece->conversion == 'd' && tvm_is_bare(piece) ? TVM_PLAIN_DECIMAL :
								TVM_PLAIN_NUMBER_FIELD;
}

static size_t most_padding(const struct tvm_piece *piece)
{
	return max_t(s32, max_t(s32, piece->width, piece->precision), 0);
}

/* Returns the last step, after adding as many as the piece needs. */
static struct tvm_plain_step *add_piece(struct tvm_plain_step *step, const struct tvm_piece *piece)
{
	u32 i;

	for (i = 0; i < piece->text_size; i++) {
		step += step->size == STEP_TEXT_SIZE;
		step->text[step->size++] = piece->text[i];
	}
	if (piece->conversion) {
		step += step->size || step->piece;
		step->kind = kind_of(piece);
		step->piece = piece;
	}
	return step;
}

struct tvm_plain_format *tvm_plain_format_create(const struct tvm_template *template)
{
	const struct tvm_piece *piece, *end = template->pieces + template->piece_count;
	struct tvm_plain_format *format;
	struct tvm_plain_step *step;
	size_t steps = 1, padding = 0;

	for (piece = template->pieces; piece < end; piece++) {
		if (!is_plain(piece))
			return NULL;
		steps += piece->text_size / STEP_TEXT_SIZE + 1 + !!piece->conversion;
		padding += most_padding(piece);
	}
	format = tvm_port_alloc(sizeof(*format) + steps * sizeof(*step));
	if (!format)
		return NULL;
	format->room = steps * STEP_TEXT_SIZE + padding;
	step = format->steps;
	for (piece = template->pieces; piece < end; piece++)
		step = add_piece(step, piece);
	step->last = true;
	return format;
}

static char *put_eight_digits(char *to, u32 value)
{
	u64 digits;

	if (!TVM_PLAIN_BY_WORDS || sizeof(long) < 8)
		return tvm_plain_digit_by_digit(to, value, 8);
	digits = tvm_plain_eight_digits(value) | 0x3030303030303030ULL;
	__builtin_memcpy(to, &digits, 8);
	return to + 8;
}

static char *put_unsigned(char *to, u64 value)
{
	u64 high;

	if (value < TVM_PLAIN_SHORT)
		return tvm_plain_short_decimal(to, value);
	high = value / TVM_PLAIN_SHORT;
	return put_eight_digits(put_unsigned(to, high), value - high * TVM_PLAIN_SHORT);
}

char *tvm_plain_decimal(char *to, s64 value)
{
	if (value < 0)
		*to++ = '-';
	return put_unsigned(to, tvm_magnitude(value));
}

static char *put_hex(char *to, u64 value)
{
	char *end = to + (fls64(value | 1) + 3) / 4, *at = end;

	do {
		*--at = "0123456789abcdef"[value & 15];
		value >>= 4;
	} while (value);
	return end;
}

/* Widens what has been drawn between `start` and `end`. */
static char *pad(char *start, char *end, const struct tvm_piece *piece)
{
	long gap = piece->width - (end - start);

	if (gap <= 0)
		return end;
	if (piece->flags & TVM_FORMAT_LEFT) {
		memset(end, ' ', gap);
	} else {
		memmove(start + gap, start, end - start);
		memset(start, ' ', gap);
	}
	return end + gap;
}

static noinline char *put_in_general(char *to, const struct tvm_piece *piece, s64 value)
{
	struct tvm_sink sink = { .at = to, .end = to + most_padding(piece) + TVM_PLAIN_WORD_SIZE };

	tvm_format_int(&sink, piece, value);
	return sink.at;
}

char *tvm_plain_number_field(char *to, const struct tvm_piece *piece, s64 value)
{
	if (piece->flags & ~TVM_FORMAT_LEFT || piece->precision >= 0)
		return put_in_general(to, piece, value);
	switch (piece->conversion) {
	case 'd':
		return pad(to, tvm_plain_decimal(to, value), piece);
	case 'u':
		return pad(to, put_unsigned(to, value), piece);
	case 'x':
		return pad(to, put_hex(to, value), piece);
	case 'p':
		to[0] = '0';
		to[1] = 'x';
		return pad(to, put_hex(to + 2, value), piece);
	case 'c':
		*to = value;
		return pad(to, to + 1, piece);
	case 'b':
		if (__BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__)
			return put_in_general(to, piece, value);
		__builtin_memcpy(to, &value, sizeof(value));
		return to + (piece->width == 1 || piece->width == 2 || piece->width == 4 ? piece->width : 8);
	default:
		return put_in_general(to, piece, value);
	}
}

char *tvm_plain_string_field(char *to, const struct tvm_piece *piece, const char *bytes, size_t size)
{
	if (piece->precision >= 0)
		size = min_t(size_t, size, piece->precision);
	if (piece->flags & TVM_FORMAT_LEFT || piece->width <= (long)size)
		return pad(to, tvm_plain_copy(to, bytes, size), piece);
	memset(to, ' ', piece->width - size);
	return tvm_plain_copy(to + piece->width - size, bytes, size);
}

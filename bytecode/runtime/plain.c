// SPDX-License-Identifier: GPL-2.0-or-later
#include "bytecode/runtime/plain.h"

#define STEP_TEXT_SIZE sizeof(((struct tvm_plain_step *)NULL)->text)

static bool is_plain(const struct tvm_piece *piece)
{
	if (piece->flags & TVM_FORMAT_WIDTH_ARGUMENT)
		return false;
	if (piece->flags & TVM_FORMAT_PRECISION_ARGUMENT)
		return piece->conversion == 's';
	return piece->conversion != 'm' && piece->conversion != 'M' && piece->conversion != 'q';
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
	if (piece->flags & TVM_FORMAT_PRECISION_ARGUMENT) {
		step += step->size || step->piece;
		step->kind = TVM_PLAIN_NUMBER_FIELD;
		step->piece = piece;
	}
	if (piece->conversion) {
		step += step->size || step->piece;
		step->kind = kind_of(piece);
		step->piece = piece;
	}
	return step;
}

bool tvm_plain_format_init(struct tvm_plain_format *format, const struct tvm_template *template)
{
	const struct tvm_piece *piece, *end = template->pieces + template->piece_count;
	struct tvm_plain_step *step = format->steps;

	for (piece = template->pieces; piece < end; piece++) {
		if (!is_plain(piece))
			return false;
		format->most_text += piece->text_size + most_padding(piece);
		if (piece->conversion && piece->conversion != 's')
			format->most_text += TVM_PLAIN_NUMBER_SIZE;
		step = add_piece(step, piece);
	}
	step->last = true;
	return true;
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
	high = tvm_udiv(value, TVM_PLAIN_SHORT);
	return put_eight_digits(put_unsigned(to, high), value - high * TVM_PLAIN_SHORT);
}

char *tvm_plain_decimal(char *to, s64 value)
{
	if (value < 0)
		*to++ = '-';
	return put_unsigned(to, tvm_magnitude(value));
}

/* Eight digits, the first in the lowest byte: the value is spread to a nibble in each. */
static u64 eight_hex_digits(u32 value)
{
	const u64 ones = 0x0101010101010101ULL;
	u64 nibbles = ((u64)value << 16 | value) & 0x0000ffff0000ffffULL;

	nibbles = (nibbles << 8 | nibbles) & 0x00ff00ff00ff00ffULL;
	nibbles = tvm_reverse_bytes((nibbles << 4 | nibbles) & ones * 15);
	return nibbles + ones * '0' + ((nibbles + ones * 6) >> 4 & ones) * ('a' - '0' - 10);
}

static char *put_hex(char *to, u64 value)
{
	u32 count = (fls64(value | 1) + 3) / 4;
	char *end = to + count, *at = end;

	if (TVM_PLAIN_BY_WORDS && sizeof(long) == 8 && count > 2) {
		u64 leading = value << (64 - 4 * count), digits = eight_hex_digits(leading >> 32);

		__builtin_memcpy(to, &digits, 8);
		if (count > 8) {
			digits = eight_hex_digits(leading);
			__builtin_memcpy(to + 8, &digits, 8);
		}
		return end;
	}
	do {
		*--at = "0123456789abcdef"[value & 15];
		value >>= 4;
	} while (value);
	return end;
}

static __always_inline char *fill(char *to, char byte, long count)
{
	u64 word = 0x0101010101010101ULL * (u8)byte;
	char *end = to + count;

	if (!TVM_PLAIN_BY_WORDS) {
		memset(to, byte, count);
		return end;
	}
	do {
		__builtin_memcpy(to, &word, sizeof(word));
		to += sizeof(word);
		/* As in tvm_plain_copy(). */
		__asm__("" : "+r"(to));
	} while (to < end);
	return end;
}

/* `leader` pads on the left. */
static __always_inline char *put_field(char *to, const struct tvm_piece *piece, const char *bytes,
				       size_t size, char leader)
{
	long gap = piece->width - (long)size;

	if (gap <= 0)
		return tvm_plain_copy(to, bytes, size);
	if (piece->flags & TVM_FORMAT_LEFT)
		return fill(tvm_plain_copy(to, bytes, size), ' ', gap);
	return tvm_plain_copy(fill(to, leader, gap), bytes, size);
}

static noinline char *put_in_general(char *to, const struct tvm_piece *piece, s64 value)
{
	struct tvm_sink sink = { .at = to, .end = to + most_padding(piece) + TVM_PLAIN_NUMBER_SIZE };

	if (piece->conversion != 's')	/* or else this is the precision of "%.*s" */
		tvm_format_int(&sink, piece, value);
	return sink.at;
}

static char *put_binary(char *to, const struct tvm_piece *piece, s64 value)
{
	if (__BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__)
		return put_in_general(to, piece, value);
	__builtin_memcpy(to, &value, sizeof(value));
	return to + (piece->width == 1 || piece->width == 2 || piece->width == 4 ? piece->width : 8);
}

static noinline char *put_other_field(char *to, const struct tvm_piece *piece, s64 value)
{
	bool zeros = piece->flags & TVM_FORMAT_ZERO, alternate = piece->flags & TVM_FORMAT_ALTERNATE;
	char drawn[TVM_PLAIN_NUMBER_SIZE + TVM_PLAIN_OVERRUN], *end = drawn;
	char conversion = piece->conversion;

	if (piece->precision >= 0 || piece->flags & (TVM_FORMAT_PLUS | TVM_FORMAT_SPACE))
		return put_in_general(to, piece, value);
	if (conversion == 'b')
		return put_binary(to, piece, value);
	/* Zeros would have to come between a sign or a prefix and the digits. */
	if (conversion == 'd' && (value >= 0 || !zeros)) {
		end = tvm_plain_decimal(drawn, value);
	} else if (conversion == 'u') {
		end = put_unsigned(drawn, value);
	} else if (conversion == 'x' && !alternate) {
		end = put_hex(drawn, value);
	} else if ((conversion == 'x' || conversion == 'p') && !zeros) {
		*end++ = '0';
		*end++ = 'x';
		end = put_hex(end, value);
	} else if (conversion == 'c' && !zeros && !alternate) {
		*end++ = value;
	} else {
		return put_in_general(to, piece, value);
	}
	return put_field(to, piece, drawn, end - drawn, zeros ? '0' : ' ');
}

/* A column of small numbers is by far the commonest field, and makes no further call. */
char *tvm_plain_number_field(char *to, const struct tvm_piece *piece, s64 value)
{
	char drawn[8];

	if (piece->conversion != 'd' || (u64)value >= TVM_PLAIN_SHORT || piece->precision >= 0 ||
	    piece->flags & (TVM_FORMAT_PLUS | TVM_FORMAT_SPACE))
		return put_other_field(to, piece, value);
	return put_field(to, piece, drawn, tvm_plain_short_decimal(drawn, value) - drawn,
			 piece->flags & TVM_FORMAT_ZERO ? '0' : ' ');
}

/* In an item, an argument that gives the precision comes just before the text. */
static size_t precision_of(const struct tvm_piece *piece, const char *bytes)
{
	const s64 *text = (const s64 *)(bytes - sizeof(struct tvm_text));

	if (piece->flags & TVM_FORMAT_PRECISION_ARGUMENT)
		return clamp_t(s64, text[-1], 0, TVM_FORMAT_MAX_WIDTH);
	return piece->precision;
}

char *tvm_plain_string_field(char *to, const struct tvm_piece *piece, const char *bytes, size_t size)
{
	if (piece->precision >= 0)
		size = min_t(size_t, size, precision_of(piece, bytes));
	return put_field(to, piece, bytes, size, ' ');
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Parses and draws printf conversions, with SystemTap's grammar and results. */
#include "bytecode/isa/arithmetic.h"
#include "bytecode/platform/port.h"
#include "bytecode/runtime/format.h"

static bool take(const char **at, const char *end, char wanted)
{
	if (*at == end || **at != wanted)
		return false;
	++*at;
	return true;
}

static s16 take_number(const char **at, const char *end, s16 absent)
{
	s32 number = absent;

	for (; *at < end && **at >= '0' && **at <= '9'; ++*at)
		number = min_t(s32, max_t(s32, number, 0) * 10 + **at - '0', TVM_FORMAT_MAX_WIDTH);
	return number;
}

static void take_flags(const char **at, const char *end, struct tvm_piece *piece)
{
	static const char flags[] = "-+ 0#";
	const char *flag;

	while (*at < end && **at) {
		flag = strchr(flags, **at);
		/* After another flag, SystemTap takes a 0 as the start of the width. */
		if (!flag || (*flag == '0' && piece->flags))
			return;
		piece->flags |= 1 << (flag - flags);
		++*at;
	}
}

static const char *take_conversion(const char **at, const char *end, struct tvm_piece *piece)
{
	take_flags(at, end, piece);
	if (take(at, end, '*'))
		piece->flags |= TVM_FORMAT_WIDTH_ARGUMENT;
	else
		piece->width = take_number(at, end, -1);
	if (take(at, end, '.')) {
		if (take(at, end, '*'))
			piece->flags |= TVM_FORMAT_PRECISION_ARGUMENT;
		else
			piece->precision = take_number(at, end, -1);
	}
	if (take(at, end, 'l'))
		take(at, end, 'l');
	if (*at == end)
		return "the format ends inside a conversion; write %% for a percent sign";
	if (!**at || !strchr("bcdimMopqsuxX", **at))
		return "unknown conversion; those known are b, c, d, i, m, M, o, p, s, u, x and X";
	piece->conversion = **at == 'i' ? 'd' : **at;
	++*at;
	return NULL;
}

const char *tvm_format_next(const char **at, const char *end, struct tvm_piece *piece)
{
	const char *percent = memchr(*at, '%', end - *at);

	*piece = (struct tvm_piece){ *at, (percent ? percent : end) - *at, 0, 0, -1, -1 };
	*at = percent ? percent + 1 : end;
	if (!percent)
		return NULL;
	if (take(at, end, '%')) {
		piece->text_size++;
		return NULL;
	}
	return take_conversion(at, end, piece);
}

u32 tvm_escape(char byte, char quote, char escaped[TVM_ESCAPE_SIZE])
{
	u8 code = byte;

	escaped[0] = '\\';
	if (code >= '\a' && code <= '\r') {
		escaped[1] = "abtnvfr"[code - '\a'];
		return 2;
	}
	if (code < ' ' || code > '~') {
		escaped[1] = '0' + (code >> 6);
		escaped[2] = '0' + (code >> 3 & 7);
		escaped[3] = '0' + (code & 7);
		return 4;
	}
	if (byte == '\\' || byte == quote) {
		escaped[1] = byte;
		return 2;
	}
	escaped[0] = byte;
	return 1;
}

/* Pads a field that holds `size` bytes, if the padding goes on this side. */
static void pad(struct tvm_sink *sink, const struct tvm_piece *piece, s32 size, bool after)
{
	if (piece->width > size && after == !!(piece->flags & TVM_FORMAT_LEFT))
		tvm_sink_fill(sink, piece->conversion == 'b' ? 0 : ' ', piece->width - size);
}

static void put_padded(struct tvm_sink *sink, const struct tvm_piece *piece, const char *text,
		       u32 size)
{
	pad(sink, piece, size, false);
	tvm_sink_write(sink, text, size);
	pad(sink, piece, size, true);
}

static void put_binary(struct tvm_sink *sink, const struct tvm_piece *piece, s64 value)
{
	s32 size = piece->precision >= 0 ? piece->precision : piece->width;
	struct tvm_piece field = *piece;
	union {
		char bytes[8];
		u16 two;
		u32 four;
		u64 eight;
	} native;

	if (size == 1) {
		native.bytes[0] = value;
	} else if (size == 2) {
		native.two = value;
	} else if (size == 4) {
		native.four = value;
	} else {
		native.eight = value;
		size = 8;
	}
	if (piece->precision < 0)
		field.width = size;
	put_padded(sink, &field, native.bytes, size);
}

static void put_character(struct tvm_sink *sink, const struct tvm_piece *piece, char byte)
{
	char text[TVM_ESCAPE_SIZE] = { byte };
	u32 size = piece->flags & TVM_FORMAT_ALTERNATE ? tvm_escape(byte, '\'', text) : 1;

	put_padded(sink, piece, text, size);
}

char *tvm_decimal(char *end, u64 value)
{
	unsigned long word;

	/* Dividing 64 bits is slow on a 32-bit machine, so each division yields nine digits. */
	while (value != (unsigned long)value) {
		u64 rest = tvm_udiv(value, 1000000000);
		const char *start = end - 9;

		for (word = value - rest * 1000000000; end > start; word /= 10)
			*--end = '0' + word % 10;
		value = rest;
	}
	word = value;
	do {
		*--end = '0' + word % 10;
		word /= 10;
	} while (word);
	return end;
}

static char *power_of_two_digits(char *end, u64 value, char conversion)
{
	const char *digits = conversion == 'X' ? "0123456789ABCDEF" : "0123456789abcdef";
	u32 bits = conversion == 'o' ? 3 : 4;

	do {
		*--end = digits[value & ((1 << bits) - 1)];
		value >>= bits;
	} while (value);
	return end;
}

static const char *prefix_of(const struct tvm_piece *piece, s64 value)
{
	if (piece->conversion == 'd') {
		if (value < 0)
			return "-";
		if (piece->flags & TVM_FORMAT_PLUS)
			return "+";
		return piece->flags & TVM_FORMAT_SPACE ? " " : "";
	}
	if (piece->conversion == 'p')
		return "0x";
	if (piece->conversion == 'u' || !(piece->flags & TVM_FORMAT_ALTERNATE))
		return "";
	if (piece->conversion == 'o')
		return "0";
	return piece->conversion == 'X' ? "0X" : "0x";
}

static void put_number(struct tvm_sink *sink, const struct tvm_piece *piece, s64 value)
{
	const char *prefix = prefix_of(piece, value);
	char buffer[TVM_DIGITS_SIZE];
	char *end = buffer + sizeof(buffer);
	s32 size, zeros;
	char *digits;

	if (piece->conversion == 'd')
		digits = tvm_decimal(end, tvm_magnitude(value));
	else if (piece->conversion == 'u')
		digits = tvm_decimal(end, value);
	else
		digits = power_of_two_digits(end, value, piece->conversion);
	size = end - digits;
	zeros = max_t(s32, piece->precision - size, 0);
	if (*prefix)
		size += strlen(prefix);
	if ((piece->flags & (TVM_FORMAT_ZERO | TVM_FORMAT_LEFT)) == TVM_FORMAT_ZERO)
		zeros = max_t(s32, zeros, piece->width - size);
	pad(sink, piece, size + zeros, false);
	if (*prefix)
		tvm_sink_text(sink, prefix);
	if (zeros)
		tvm_sink_fill(sink, '0', zeros);
	tvm_sink_write(sink, digits, end - digits);
	pad(sink, piece, size + zeros, true);
}

void tvm_format_int(struct tvm_sink *sink, const struct tvm_piece *piece, s64 value)
{
	if (piece->conversion == 'b')
		put_binary(sink, piece, value);
	else if (piece->conversion == 'c')
		put_character(sink, piece, value);
	else
		put_number(sink, piece, value);
}

static void put_hex_dump(struct tvm_sink *sink, const struct tvm_piece *piece, const u8 *bytes,
			 u32 size)
{
	u32 i;

	pad(sink, piece, 2 * size, false);
	for (i = 0; i < size; i++) {
		char pair[2] = { '0' };

		power_of_two_digits(pair + 2, bytes[i], 'x');
		tvm_sink_write(sink, pair, 2);
	}
	pad(sink, piece, 2 * size, true);
}

static void put_quoted(struct tvm_sink *sink, const char *bytes, u32 size)
{
	const char *run = bytes, *end = bytes + size;
	char escaped[TVM_ESCAPE_SIZE];

	tvm_sink_write(sink, "\"", 1);
	for (; bytes < end; bytes++) {
		if (likely(*bytes >= ' ' && *bytes <= '~' && *bytes != '"' && *bytes != '\\'))
			continue;
		tvm_sink_write(sink, run, bytes - run);
		tvm_sink_write(sink, escaped, tvm_escape(*bytes, '"', escaped));
		run = bytes + 1;
	}
	tvm_sink_write(sink, run, end - run);
	tvm_sink_write(sink, "\"", 1);
}

void tvm_format_bytes(struct tvm_sink *sink, const struct tvm_piece *piece, const char *bytes,
		      u32 size)
{
	if (piece->conversion == 's' && piece->precision >= 0)
		size = min_t(u32, size, piece->precision);
	if (piece->conversion == 'M')
		put_hex_dump(sink, piece, (const u8 *)bytes, size);
	else if (piece->conversion == 'q')
		put_quoted(sink, bytes, size);
	else
		put_padded(sink, piece, bytes, size);
}

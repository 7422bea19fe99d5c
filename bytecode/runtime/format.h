/* SPDX-License-Identifier: GPL-2.0-or-later */
/* printf formats: the one parser, and the one formatter. */
#ifndef TVM_FORMAT_H
#define TVM_FORMAT_H

#include "bytecode/runtime/sink.h"

TVM_BEGIN_C

#define TVM_FORMAT_LEFT		0x01
#define TVM_FORMAT_PLUS		0x02
#define TVM_FORMAT_SPACE	0x04
#define TVM_FORMAT_ZERO		0x08
#define TVM_FORMAT_ALTERNATE	0x10
/* A `*`: an integer argument, before the value's, gives the width; then the precision. */
#define TVM_FORMAT_WIDTH_ARGUMENT	0x20
#define TVM_FORMAT_PRECISION_ARGUMENT	0x40

/* Larger widths and precisions count as this. */
#define TVM_FORMAT_MAX_WIDTH	8192
/* The most bytes that one %m or %M reads. */
#define TVM_FORMAT_MAX_MEMORY	TVM_FORMAT_MAX_WIDTH

/* Literal text, then a conversion. %s and %q take a string, and the others an integer. */
struct tvm_piece {
	const char *text;
	u32 text_size;
	char conversion;	/* one of "bcdmMopqsuxX" (%i is 'd'), or 0 for none */
	u8 flags;
	s16 width;		/* -1 for none */
	s16 precision;		/* -1 for none */
};

/* %q is for records, not for scripts' formats. It draws a string as C would, with its quotes. */
static inline bool tvm_takes_string(const struct tvm_piece *piece)
{
	return piece->conversion == 's' || piece->conversion == 'q';
}

/*
 * Parses the piece at *at, which must be before `end`, and moves past it.
 * Returns NULL, or what is wrong with the conversion.
 */
const char *tvm_format_next(const char **at, const char *end, struct tvm_piece *piece);

/* Draws a conversion, without the piece's text. The second serves %s, %q, %m and %M. */
void tvm_format_int(struct tvm_sink *sink, const struct tvm_piece *piece, s64 value);
void tvm_format_bytes(struct tvm_sink *sink, const struct tvm_piece *piece, const char *bytes,
		      u32 size);

/* Holds any 64-bit number in any base from 8 up. */
#define TVM_DIGITS_SIZE 24

/* Writes digits so that they stop at `end`. Returns where they start. */
char *tvm_decimal(char *end, u64 value);

#define TVM_ESCAPE_SIZE 4

/* Writes a byte as C would within the given quotes (0 for none). Returns the size. */
u32 tvm_escape(char byte, char quote, char escaped[TVM_ESCAPE_SIZE]);

TVM_END_C

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Strings as the machine holds them. The text holds no NUL, and is followed by zeros up to the end
 * of an 8-byte word, at least one. So it can be copied, hashed and compared a word at a time.
 */
#ifndef TVM_TEXT_H
#define TVM_TEXT_H

#include "bytecode/format/image.h"
#include "bytecode/platform/port.h"

struct tvm_text {
	u32 size;
	u32 zero;
	char bytes[];
};

/* The memory for a text of up to `string_size` - 1 bytes, with room for tvm_text_seal(). */
static inline u32 tvm_text_stride(u32 string_size)
{
	return sizeof(struct tvm_text) + ALIGN(string_size, 8) + 8;
}

/* The words in use, with the header. */
static inline u32 tvm_text_words(const struct tvm_text *text)
{
	return text->size / 8 + 2;
}

static inline struct tvm_bytes tvm_text_bytes(const struct tvm_text *text)
{
	return (struct tvm_bytes){ text->bytes, text->size };
}

/* Ends a text whose first `size` bytes are written. */
static inline void tvm_text_seal(struct tvm_text *text, u32 size)
{
	text->size = size;
	text->zero = 0;
	__builtin_memset(text->bytes + size, 0, 8);
}

/* `bytes` may lie within the text. */
static inline void tvm_text_set(struct tvm_text *text, const char *bytes, u32 size)
{
	memmove(text->bytes, bytes, size);
	tvm_text_seal(text, size);
}

/* Where a word's first zero byte is, or 8. */
static inline u32 tvm_first_zero(u64 word)
{
	const u64 low_bits = 0x7f7f7f7f7f7f7f7fULL;
	u64 zeros = ~(((word & low_bits) + low_bits) | word | low_bits);

	if (!zeros)
		return 8;
	if (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
		return (64 - fls64(zeros)) / 8;
	return (sizeof(long) == 8 ? __builtin_ctzl(zeros) : fls64(zeros & (0 - zeros)) - 1) / 8;
}

/* Ends a text that holds a task's name. That is two words, for which every text has room. */
static inline void tvm_text_seal_name(struct tvm_text *text)
{
	const u64 *words = (const u64 *)text->bytes;
	u32 size = tvm_first_zero(words[0]);

	if (size == 8)
		size += min_t(u32, tvm_first_zero(words[1]), 7);
	tvm_text_seal(text, size);
}

/* Returns how many words it copied. */
static inline u32 tvm_text_copy(struct tvm_text *to, const struct tvm_text *from)
{
	u32 words = tvm_text_words(from);
	const u64 *source = (const u64 *)from;
	u64 *target = (u64 *)to;
	u32 i;

	target[0] = source[0];
	target[1] = source[1];
	for (i = 2; i < words; i++)
		target[i] = source[i];
	return words;
}

static inline bool tvm_text_equal(const struct tvm_text *a, const struct tvm_text *b)
{
	const u64 *left = (const u64 *)a, *right = (const u64 *)b;
	u32 words = tvm_text_words(a);
	u32 i;

	if (a->size != b->size || left[1] != right[1])
		return false;
	for (i = 2; i < words; i++)
		if (left[i] != right[i])
			return false;
	return true;
}

static inline int tvm_text_compare(const struct tvm_text *a, const struct tvm_text *b)
{
	int order = memcmp(a->bytes, b->bytes, min_t(u32, a->size, b->size) + 1);

	return (order > 0) - (order < 0);
}

#endif

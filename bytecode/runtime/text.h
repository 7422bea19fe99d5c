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

/* A set bit marks the word's first zero byte, if it has one. Later bytes may be marked too. */
static inline unsigned long tvm_mark_zero(unsigned long word)
{
	const unsigned long ones = ~0UL / 0xff, low_bits = ones * 0x7f;

	if (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
		return ~(((word & low_bits) + low_bits) | word | low_bits);
	return (word - ones) & ~word & ~low_bits;
}

static inline u32 tvm_first_marked(unsigned long marks)
{
	if (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
		return (u32)__builtin_clzl(marks) / 8;
	return (u32)__builtin_ctzl(marks) / 8;
}

/* The word without what follows its first zero byte. A later marked byte lacks its top bit. */
static inline unsigned long tvm_up_to_mark(unsigned long word, unsigned long marks)
{
	if (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
		return word & ~(~0UL >> 8 * tvm_first_marked(marks));
	return word & (marks - 1);
}

/* Every text has room for a task's name. It is written in whole words, as it will be read. */
static __always_inline void tvm_text_set_name(struct tvm_text *text, void (*get_name)(char *name))
{
	unsigned long *words = (unsigned long *)text->bytes;
	u32 i;

	get_name(text->bytes);
#pragma GCC unroll 4
	for (i = 0; i < TVM_TASK_NAME_SIZE / sizeof(long); i++) {
		unsigned long marks = tvm_mark_zero(words[i]);

		if (likely(marks)) {
			words[i] = tvm_up_to_mark(words[i], marks);
			if (sizeof(long) == 4)
				words[i + 1] = 0;
			text->size = i * (u32)sizeof(long) + tvm_first_marked(marks);
			text->zero = 0;
			return;
		}
	}
	tvm_text_seal(text, TVM_TASK_NAME_SIZE - 1);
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
	size_t rest;

	if (a->size != b->size || left[1] != right[1])
		return false;
	for (rest = a->size / 8; rest; rest--)
		if (left[rest + 1] != right[rest + 1])
			return false;
	return true;
}

/* A word as a number in which its first byte counts most. */
static inline unsigned long tvm_in_text_order(unsigned long word)
{
	if (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
		return word;
	return sizeof(long) == 8 ? tvm_reverse_bytes(word) : __builtin_bswap32(word);
}

static inline int tvm_text_compare(const struct tvm_text *a, const struct tvm_text *b)
{
	const unsigned long *left = (const unsigned long *)a->bytes;
	const unsigned long *right = (const unsigned long *)b->bytes;
	u32 more = min_t(u32, a->size, b->size) / sizeof(long);

	for (; *left == *right; left++, right++)
		if (!more--)
			return 0;
	return tvm_in_text_order(*left) < tvm_in_text_order(*right) ? -1 : 1;
}

#endif

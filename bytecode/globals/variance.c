// SPDX-License-Identifier: GPL-2.0-or-later
#include "bytecode/globals/variance.h"
#include "bytecode/isa/arithmetic.h"
#include "bytecode/platform/port.h"

/* Enough for the count times the sum of squares. */
#define WORDS 4

static __always_inline void add(u64 *total, const u64 *addend, u32 words)
{
	u32 carry = 0, i;

	for (i = 0; i < words; i++) {
		u64 part = addend[i] + carry;

		total[i] += part;
		carry = part < carry || total[i] < part;
	}
}

static void negate(u64 *number, u32 words)
{
	const u64 one[WORDS] = { 1 };
	u32 i;

	for (i = 0; i < words; i++)
		number[i] = ~number[i];
	add(number, one, words);
}

/* Adds a × b, moved up by `place` words. */
static void add_product(u64 total[WORDS], u32 place, u64 a, u64 b)
{
	const u64 product[WORDS] = { a * b, tvm_high_product(a, b) };

	add(total + place, product, WORDS - place);
}

/* The divisor is below 2^63, so twice a remainder fits in a word. */
static void divide(u64 number[WORDS], u64 divisor)
{
	u32 i = WORDS, bit;
	u64 rest = 0;

	while (i--) {
		u64 word = number[i];

		if (!rest) {
			number[i] = tvm_udiv(word, divisor);
			rest = word - number[i] * divisor;
			continue;
		}
		for (bit = 0; bit < 64; bit++) {
			rest = 2 * rest + (word >> 63);
			word = 2 * word + (rest >= divisor);
			rest -= rest >= divisor ? divisor : 0;
		}
		number[i] = word;
	}
}

void tvm_moments_add(struct tvm_moments *moments, s64 sample)
{
	const u64 size = tvm_magnitude(sample);
	const u64 extended[] = { sample, tvm_sar(sample, 63) };
	const u64 square[] = { size * size, tvm_high_product(size, size), 0 };

	add(moments->sum, extended, ARRAY_SIZE(extended));
	add(moments->squares, square, ARRAY_SIZE(square));
}

void tvm_moments_merge(struct tvm_moments *total, const struct tvm_moments *part)
{
	add(total->sum, part->sum, ARRAY_SIZE(part->sum));
	add(total->squares, part->squares, ARRAY_SIZE(part->squares));
}

/* (count × squares − sum²) / count / (count − 1) */
bool tvm_variance(const struct tvm_moments *moments, u64 count, s64 *result)
{
	u64 sum[] = { moments->sum[0], moments->sum[1] };
	u64 number[WORDS] = { 0 };
	u32 i, j;

	*result = 0;
	if (count < 2)
		return true;
	if (sum[1] >> 63)
		negate(sum, ARRAY_SIZE(sum));
	for (i = 0; i < ARRAY_SIZE(sum); i++)
		for (j = 0; j < ARRAY_SIZE(sum); j++)
			add_product(number, i + j, sum[i], sum[j]);
	negate(number, WORDS);
	for (i = 0; i < ARRAY_SIZE(moments->squares); i++)
		add_product(number, i, moments->squares[i], count);
	divide(number, count);
	divide(number, count - 1);
	*result = number[0];
	return !(number[0] >> 63 | number[1] | number[2] | number[3]);
}

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The integer operations that C leaves undefined, for every engine and for constant folding. */
#ifndef TVM_ARITHMETIC_H
#define TVM_ARITHMETIC_H

#include "bytecode/platform/base.h"

#ifdef __KERNEL__
#include <linux/math64.h>
#endif

static inline s64 tvm_add(s64 a, s64 b)
{
	return (s64)((u64)a + (u64)b);
}

static inline s64 tvm_sub(s64 a, s64 b)
{
	return (s64)((u64)a - (u64)b);
}

static inline s64 tvm_mul(s64 a, s64 b)
{
	return (s64)((u64)a * (u64)b);
}

static inline s64 tvm_shl(s64 a, s64 count)
{
	return (s64)((u64)a << (count & 63));
}

static inline s64 tvm_sar(s64 a, s64 count)
{
	return a >> (count & 63);
}

static inline s64 tvm_shr(s64 a, s64 count)
{
	return (s64)((u64)a >> (count & 63));
}

static inline u64 tvm_magnitude(s64 a)
{
	return a < 0 ? 0 - (u64)a : (u64)a;
}

/* No divisor below may be 0. */
static inline u64 tvm_udiv(u64 a, u64 b)
{
#ifdef __KERNEL__
	return div64_u64(a, b);
#else
	return a / b;
#endif
}

static inline s64 tvm_div(s64 a, s64 b)
{
	u64 quotient = tvm_udiv(tvm_magnitude(a), tvm_magnitude(b));

	return (s64)((a < 0) != (b < 0) ? 0 - quotient : quotient);
}

static inline u64 tvm_high_product(u64 a, u64 b)
{
#ifdef __SIZEOF_INT128__
	return (u64)(__extension__((__uint128_t)a * b) >> 64);
#else
	u64 low = (u64)(u32)a * (u32)b;
	u64 middle = (a >> 32) * (u32)b + (low >> 32);
	u64 other = (u64)(u32)a * (b >> 32) + (u32)middle;

	return (a >> 32) * (b >> 32) + (middle >> 32) + (other >> 32);
#endif
}

/* For a divisor above 1: the least factor over 2^(64 + shift) / divisor, as precise as fits. */
static inline u64 tvm_reciprocal(u64 divisor, u16 *shift)
{
	u64 factor = 0, rest = 1;
	int bit;

	*shift = (u16)(63 - __builtin_clzll(divisor - 1));
	for (bit = 0; bit < 64 + *shift; bit++) {
		rest *= 2;
		factor = 2 * factor + (rest >= divisor);
		rest -= rest >= divisor ? divisor : 0;
	}
	return factor + 1;
}

/* As tvm_div(), given the divisor's reciprocal. */
static inline s64 tvm_divide_by(s64 a, u64 factor, u32 shift)
{
	u64 quotient = tvm_high_product(tvm_magnitude(a), factor) >> shift;

	return (s64)(a < 0 ? 0 - quotient : quotient);
}

static inline s64 tvm_mod(s64 a, s64 b)
{
	return tvm_sub(a, tvm_mul(tvm_div(a, b), b));
}

#endif

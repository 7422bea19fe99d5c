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

static inline s64 tvm_mod(s64 a, s64 b)
{
	return tvm_sub(a, tvm_mul(tvm_div(a, b), b));
}

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* checkpatch-ignore: COMPLEX_MACRO */
/* Fixed-width types and the few compiler idioms that both the kernel and user space need. */
#ifndef TVM_BASE_H
#define TVM_BASE_H

#ifdef __KERNEL__
#include <linux/stddef.h>
#include <linux/types.h>
#else
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int8_t s8;
typedef int16_t s16;
typedef int32_t s32;
typedef int64_t s64;
#endif

#ifdef __cplusplus
#define TVM_BEGIN_C extern "C" {
#define TVM_END_C }
#else
#define TVM_BEGIN_C
#define TVM_END_C
#endif

static inline u64 tvm_reverse_bytes(u64 word)
{
	/* There the builtin is a call into libgcc, which the kernel lacks. */
#if defined(__riscv) && !defined(__riscv_zbb)
	word = (word & 0x00ff00ff00ff00ff) << 8 | (word >> 8 & 0x00ff00ff00ff00ff);
	word = (word & 0x0000ffff0000ffff) << 16 | (word >> 16 & 0x0000ffff0000ffff);
	return word << 32 | word >> 32;
#else
	return __builtin_bswap64(word);
#endif
}

#endif

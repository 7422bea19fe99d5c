/* SPDX-License-Identifier: GPL-2.0-or-later */
/* checkpatch-ignore: PREFER_DEFINED_ATTRIBUTE_MACRO COMPLEX_MACRO */
/* The kernel's idioms, and the inline part of platform/port.h, in user space. */
#ifndef TVM_HOSTED_PORT_H
#define TVM_HOSTED_PORT_H

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "bytecode/platform/base.h"

#define TVM_HITS_NEVER_OVERLAP	false

#define likely(x)		__builtin_expect(!!(x), 1)
#define unlikely(x)		__builtin_expect(!!(x), 0)
#define noinline		__attribute__((__noinline__))
#define __printf(a, b)		__attribute__((__format__(printf, a, b)))
#define __aligned(n)		__attribute__((__aligned__(n)))
#define __annotate_jump_table
#ifndef __always_inline
#define __always_inline		inline __attribute__((__always_inline__))
#endif

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))
#define ALIGN(value, unit)	(((value) + (unit) - 1) / (unit) * (unit))
#define min_t(type, a, b)	({ type a_ = (a); type b_ = (b); a_ < b_ ? a_ : b_; })
#define max_t(type, a, b)	({ type c_ = (a); type d_ = (b); c_ > d_ ? c_ : d_; })
#define clamp_t(type, value, low, high) min_t(type, max_t(type, value, low), high)

#define READ_ONCE(place)		__atomic_load_n(&(place), __ATOMIC_RELAXED)
#define WRITE_ONCE(place, value)	__atomic_store_n(&(place), value, __ATOMIC_RELAXED)
#define tvm_load_consume(place)		__atomic_load_n(place, __ATOMIC_CONSUME)
#define tvm_load_acquire(place)		__atomic_load_n(place, __ATOMIC_ACQUIRE)
#define tvm_store_release(place, value)	__atomic_store_n(place, value, __ATOMIC_RELEASE)
/* In user space no kernel changes what is read, so only the compiler need keep the order. */
#define smp_rmb()			__atomic_signal_fence(__ATOMIC_ACQUIRE)
#define cmpxchg(place, old, value)	__sync_val_compare_and_swap(place, old, value)

/* Fully ordered. Returns the old value. */
static inline u32 tvm_fetch_add(u32 *place, u32 amount)
{
	return __sync_fetch_and_add(place, amount);
}

static inline int fls64(u64 value)
{
	return value ? 64 - __builtin_clzll(value) : 0;
}

void cpu_relax(void);
s64 tvm_port_pid(void);
s64 tvm_port_tid(void);
u64 tvm_port_local_ns(void);

static inline bool tvm_port_peek(void *to, s64 address, u32 size)
{
	(void)to, (void)address, (void)size;
	return false;
}

static inline int tvm_port_peek_user_string(char *to, s64 address, u32 room)
{
	(void)to, (void)address, (void)room;
	return -1;
}

static inline u64 tvm_port_stopwatch_ns(void)
{
	return tvm_port_local_ns();
}

#endif

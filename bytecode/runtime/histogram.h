/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Histograms: which bucket a sample falls in, and the bar chart. */
#ifndef TVM_HISTOGRAM_H
#define TVM_HISTOGRAM_H

#include "bytecode/format/image.h"
#include "bytecode/isa/arithmetic.h"
#include "bytecode/platform/port.h"
#include "bytecode/runtime/sink.h"

#define TVM_LOG_BUCKETS 128
#define TVM_LOG_ZERO_BUCKET 64

static inline u32 tvm_log_bucket(s64 value)
{
	u32 distance = fls64(tvm_magnitude(value));

	return value < 0 ? TVM_LOG_ZERO_BUCKET - distance : TVM_LOG_ZERO_BUCKET + distance;
}

static inline u32 tvm_histogram_bucket(const struct tvm_global *global, u32 buckets, s64 value)
{
	if (global->histogram == TVM_HISTOGRAM_LOG)
		return tvm_log_bucket(value);
	if (value < global->low)
		return 0;
	return 1 + min_t(u64, tvm_udiv(tvm_sub(value, global->low), global->step), buckets - 2);
}

void tvm_histogram_draw(struct tvm_sink *sink, const struct tvm_global *global, const u64 *counts);

#endif

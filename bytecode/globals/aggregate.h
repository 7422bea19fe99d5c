/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Aggregates: the values of an array, summed up over the CPUs whenever they are read. */
#ifndef TVM_AGGREGATE_H
#define TVM_AGGREGATE_H

#include "bytecode/globals/array.h"
#include "bytecode/runtime/histogram.h"

/* All zero when empty. The buckets follow, and then a struct tvm_moments if variance is kept. */
struct tvm_aggregate {
	s64 count;
	s64 sum;
	s64 min;
	s64 max;
	u64 buckets[];
};

u32 tvm_aggregate_size(const struct tvm_global *global);

/* Always TVM_OK, so that an operation can end by jumping to it. */
enum tvm_outcome tvm_aggregate_add(const struct tvm_context *context, const struct tvm_array *array,
				   u32 cursor, s64 sample);

/*
 * False if the figure has no value. The result is then what to sort it by: 0 if the aggregate is
 * empty, and the largest integer for a variance that is larger still.
 */
bool tvm_aggregate_figure(const struct tvm_array *array, u32 cursor, enum tvm_figure figure,
			  s64 *result);

enum tvm_outcome tvm_aggregate_extract(struct tvm_context *context, const struct tvm_array *array,
				       u32 cursor, enum tvm_figure figure, s64 *result);
enum tvm_outcome tvm_aggregate_bucket(struct tvm_context *context, const struct tvm_array *array,
				      u32 cursor, s64 bucket, s64 *result);

/* Draws the histogram into `result`, or prints it if that is NULL. */
enum tvm_outcome tvm_aggregate_draw(struct tvm_context *context, const struct tvm_array *array,
				    u32 cursor, struct tvm_text *result);

#endif

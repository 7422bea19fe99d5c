// SPDX-License-Identifier: GPL-2.0-or-later
#include "bytecode/globals/aggregate.h"
#include "bytecode/globals/variance.h"
#include "bytecode/runtime/print.h"
#include "bytecode/runtime/ring.h"

#define LARGEST_FIGURE (~0ULL >> 1)

struct total {
	s64 count;
	s64 sum;
	s64 min;
	s64 max;
};

static struct tvm_moments *moments_of(const struct tvm_array *array,
				      struct tvm_aggregate *aggregate)
{
	return (struct tvm_moments *)&aggregate->buckets[array->histogram_buckets];
}

u32 tvm_aggregate_size(const struct tvm_global *global)
{
	return sizeof(struct tvm_aggregate) + tvm_histogram_buckets(global) * sizeof(u64) +
	       (global->flags & TVM_GLOBAL_VARIANCE ? sizeof(struct tvm_moments) : 0);
}

static noinline enum tvm_outcome add_elaborately(const struct tvm_array *array,
						 struct tvm_aggregate *aggregate, s64 sample)
{
	const struct tvm_global *global = array->global;

	if (array->histogram_buckets)
		aggregate->buckets[tvm_histogram_bucket(global, array->histogram_buckets, sample)]++;
	if (global->flags & TVM_GLOBAL_VARIANCE)
		tvm_moments_add(moments_of(array, aggregate), sample);
	return TVM_OK;
}

enum tvm_outcome tvm_aggregate_add(const struct tvm_context *context, const struct tvm_array *array,
				   u32 cursor, s64 sample)
{
	struct tvm_aggregate *aggregate = tvm_value(array, context->cpu, cursor);

	if (unlikely(!aggregate->count++)) {
		aggregate->min = sample;
		aggregate->max = sample;
	} else if (unlikely(sample < aggregate->min)) {
		aggregate->min = sample;
	} else if (unlikely(sample > aggregate->max)) {
		aggregate->max = sample;
	}
	aggregate->sum = tvm_add(aggregate->sum, sample);
	if (unlikely(array->elaborate))
		return add_elaborately(array, aggregate, sample);
	if (array->histogram_buckets)
		aggregate->buckets[tvm_log_bucket(sample)]++;
	return TVM_OK;
}

static struct total total_of(const struct tvm_array *array, u32 cursor)
{
	struct total total = { 0, 0, 0, 0 };
	u32 cpu;

	for (cpu = 0; cpu < array->copies; cpu++) {
		const struct tvm_aggregate *part = tvm_value(array, cpu, cursor);

		if (!part->count)
			continue;
		if (part->min < total.min || !total.count)
			total.min = part->min;
		if (part->max > total.max || !total.count)
			total.max = part->max;
		total.count += part->count;
		total.sum = tvm_add(total.sum, part->sum);
	}
	return total;
}

static bool variance_of(const struct tvm_array *array, u32 cursor, s64 count, s64 *result)
{
	struct tvm_moments all = { { 0 }, { 0 } };
	u32 cpu;

	for (cpu = 0; cpu < array->copies; cpu++)
		tvm_moments_merge(&all, moments_of(array, tvm_value(array, cpu, cursor)));
	if (tvm_variance(&all, count, result))
		return true;
	*result = LARGEST_FIGURE;
	return false;
}

bool tvm_aggregate_figure(const struct tvm_array *array, u32 cursor, enum tvm_figure figure,
			  s64 *result)
{
	struct total total = total_of(array, cursor);

	if (figure == TVM_FIGURE_COUNT)
		*result = total.count;
	else if (figure == TVM_FIGURE_SUM)
		*result = total.sum;
	else if (figure == TVM_FIGURE_MIN)
		*result = total.min;
	else if (figure == TVM_FIGURE_MAX)
		*result = total.max;
	else if (figure == TVM_FIGURE_AVG)
		*result = total.count ? tvm_div(total.sum, total.count) : 0;
	else if (!variance_of(array, cursor, total.count, result))
		return false;
	return total.count || figure == TVM_FIGURE_COUNT || figure == TVM_FIGURE_SUM;
}

static enum tvm_outcome fail_empty(struct tvm_context *context)
{
	return tvm_fail_as(context, TVM_CODE_EMPTY_AGGREGATE, "empty aggregate");
}

enum tvm_outcome tvm_aggregate_extract(struct tvm_context *context, const struct tvm_array *array,
				       u32 cursor, enum tvm_figure figure, s64 *result)
{
	s64 value;

	if (!tvm_aggregate_figure(array, cursor, figure, &value))
		return value ? tvm_fail(context, "the variance is too large for 64 bits") :
			       fail_empty(context);
	*result = value;
	return TVM_OK;
}

static u64 bucket_total(const struct tvm_array *array, u32 cursor, u32 bucket)
{
	u64 total = 0;
	u32 cpu;

	for (cpu = 0; cpu < array->copies; cpu++)
		total += ((struct tvm_aggregate *)tvm_value(array, cpu, cursor))->buckets[bucket];
	return total;
}

enum tvm_outcome tvm_aggregate_bucket(struct tvm_context *context, const struct tvm_array *array,
				      u32 cursor, s64 bucket, s64 *result)
{
	if (!total_of(array, cursor).count)
		return fail_empty(context);
	if ((u64)bucket >= array->histogram_buckets)
		return tvm_fail(context, "histogram index out of range");
	*result = bucket_total(array, cursor, bucket);
	return TVM_OK;
}

static void total_buckets(const struct tvm_array *array, u32 cursor, u64 *counts)
{
	u32 bucket;

	for (bucket = 0; bucket < array->histogram_buckets; bucket++)
		counts[bucket] = bucket_total(array, cursor, bucket);
}

enum tvm_outcome tvm_aggregate_draw(struct tvm_context *context, const struct tvm_array *array,
				    u32 cursor, struct tvm_text *result)
{
	u32 size = sizeof(struct tvm_item) + array->histogram_buckets * sizeof(u64);
	enum tvm_outcome outcome = tvm_spend(context, 8 * array->value_steps);
	u32 index = array->global - context->machine->image.globals;
	struct tvm_item *item;

	if (outcome)
		return outcome;
	if (!total_of(array, cursor).count)
		return fail_empty(context);
	if (result) {
		struct tvm_sink sink = tvm_open_text(context, result);

		total_buckets(array, cursor, context->scratch);
		tvm_histogram_draw(&sink, array->global, context->scratch);
		tvm_close_text(context, result, &sink);
		return TVM_OK;
	}
	item = tvm_ring_reserve(context, size);
	if (item) {
		total_buckets(array, cursor, (u64 *)(item + 1));
		tvm_ring_add(context, item, tvm_item_tag(TVM_ITEM_HISTOGRAM, index), size);
	}
	return TVM_OK;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "bytecode/runtime/format.h"
#include "bytecode/runtime/histogram.h"

#define BAR_WIDTH	50
/* How many empty buckets are shown on each side of one that is not. */
#define MARGIN		2
#define LABEL_SIZE	(TVM_DIGITS_SIZE + 2)

struct chart {
	const struct tvm_global *global;
	const u64 *counts;
	u32 buckets;
	u32 first;
	u32 label_width;
	u32 count_width;
	u64 scale;
};

u32 tvm_histogram_buckets(const struct tvm_global *global)
{
	u64 steps;

	if (global->histogram == TVM_HISTOGRAM_LOG)
		return TVM_LOG_BUCKETS;
	if (global->histogram != TVM_HISTOGRAM_LINEAR || global->step <= 0 ||
	    global->high < global->low)
		return 0;
	steps = tvm_udiv(tvm_sub(global->high, global->low), global->step);
	return steps <= TVM_MAX_BUCKETS - 3 ? steps + 3 : 0;
}

static bool is_out_of_range(const struct chart *chart, u32 bucket)
{
	return chart->global->histogram == TVM_HISTOGRAM_LINEAR &&
	       (!bucket || bucket == chart->buckets - 1);
}

static bool is_near_samples(const struct chart *chart, u32 bucket)
{
	u32 near;

	for (near = max_t(s32, bucket - MARGIN, 0); near <= bucket + MARGIN; near++)
		if (near < chart->buckets && chart->counts[near])
			return true;
	return false;
}

/* A log histogram has rows below zero only if it has samples there. */
static u32 first_bucket(const struct chart *chart)
{
	u32 bucket;

	if (chart->global->histogram != TVM_HISTOGRAM_LOG)
		return 0;
	for (bucket = 0; bucket < TVM_LOG_ZERO_BUCKET; bucket++)
		if (chart->counts[bucket])
			return 0;
	return TVM_LOG_ZERO_BUCKET;
}

static bool is_shown(const struct chart *chart, u32 bucket)
{
	if (bucket < chart->first)
		return false;
	return is_out_of_range(chart, bucket) ? chart->counts[bucket] :
						is_near_samples(chart, bucket);
}

static s64 bucket_value(const struct chart *chart, u32 bucket)
{
	const struct tvm_global *global = chart->global;

	if (global->histogram == TVM_HISTOGRAM_LINEAR)
		return tvm_add(global->low,
			       tvm_mul(clamp_t(u32, bucket, 1, chart->buckets - 2) - 1, global->step));
	if (bucket < TVM_LOG_ZERO_BUCKET)
		return tvm_shl(-1, TVM_LOG_ZERO_BUCKET - 1 - bucket);
	return bucket == TVM_LOG_ZERO_BUCKET ? 0 : tvm_shl(1, bucket - TVM_LOG_ZERO_BUCKET - 1);
}

/* Writes the label so that it stops at `end`. Returns its size. */
static u32 label(const struct chart *chart, u32 bucket, char *end)
{
	s64 value = bucket_value(chart, bucket);
	char *start = tvm_decimal(end, tvm_magnitude(value));

	if (value < 0)
		*--start = '-';
	if (is_out_of_range(chart, bucket))
		*--start = bucket ? '>' : '<';
	return end - start;
}

static void put_right(struct tvm_sink *sink, const char *end, u32 size, u32 width)
{
	tvm_sink_fill(sink, ' ', width - size);
	tvm_sink_write(sink, end - size, size);
}

static void measure(struct chart *chart)
{
	char buffer[LABEL_SIZE];
	char *end = buffer + sizeof(buffer);
	u64 most = 0;
	u32 bucket;

	chart->first = first_bucket(chart);
	chart->label_width = strlen("value");
	for (bucket = 0; bucket < chart->buckets; bucket++) {
		most = max_t(u64, most, chart->counts[bucket]);
		if (is_shown(chart, bucket))
			chart->label_width = max_t(u32, chart->label_width, label(chart, bucket, end));
	}
	chart->count_width = end - tvm_decimal(end, most);
	chart->scale = most ? tvm_udiv(most - 1, BAR_WIDTH) + 1 : 1;
}

static void put_row(struct tvm_sink *sink, const struct chart *chart, u32 bucket)
{
	u32 bar = tvm_udiv(chart->counts[bucket], chart->scale);
	char buffer[LABEL_SIZE];
	char *end = buffer + sizeof(buffer);

	put_right(sink, end, label(chart, bucket, end), chart->label_width);
	tvm_sink_text(sink, " |");
	tvm_sink_fill(sink, '@', bar);
	tvm_sink_fill(sink, ' ', BAR_WIDTH - bar + 1);
	put_right(sink, end, end - tvm_decimal(end, chart->counts[bucket]), chart->count_width);
	tvm_sink_text(sink, "\n");
}

void tvm_histogram_draw(struct tvm_sink *sink, const struct tvm_global *global, const u64 *counts)
{
	struct chart chart = { global, counts, tvm_histogram_buckets(global), 0, 0, 0, 0 };
	bool started = false, gap = false;
	u32 bucket;

	measure(&chart);
	tvm_sink_fill(sink, ' ', chart.label_width - strlen("value"));
	tvm_sink_text(sink, "value |");
	tvm_sink_fill(sink, '-', BAR_WIDTH);
	tvm_sink_text(sink, " count\n");
	for (bucket = 0; bucket < chart.buckets; bucket++) {
		if (!is_shown(&chart, bucket)) {
			gap = started;
			continue;
		}
		if (gap) {
			tvm_sink_fill(sink, ' ', chart.label_width);
			tvm_sink_text(sink, " ~\n");
		}
		put_row(sink, &chart, bucket);
		started = true;
		gap = false;
	}
	tvm_sink_text(sink, "\n");
}

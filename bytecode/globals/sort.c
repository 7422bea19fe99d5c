// SPDX-License-Identifier: GPL-2.0-or-later
/* Sorts an array's list in place, stably, as SystemTap's scripts can observe it. */
#include "bytecode/globals/aggregate.h"

/* Up to this limit only the top of the list is put in order. */
#define SMALL_LIMIT	30
#define MAX_RUNS	28
/* A handler that may give up its CPU does so after a merge into a run of this level. */
#define YIELDING_LEVEL	12

struct order {
	struct tvm_array *array;
	bool by_text;
	bool descending;
};

/* Whether `a` must come before `b`. */
static inline bool beats(const struct order *order, u32 a, u32 b)
{
	const struct tvm_entry *first = tvm_entry(order->array, order->descending ? b : a);
	const struct tvm_entry *second = tvm_entry(order->array, order->descending ? a : b);

	if (order->by_text)
		return tvm_text_compare(first->text_rank, second->text_rank) < 0;
	return first->rank < second->rank;
}

static void rank_entries(const struct order *order, u32 column)
{
	struct tvm_array *array = order->array;
	u32 key_offset = column < TVM_SORT_VALUE ? tvm_key_offset(array, column) : 0;
	struct tvm_entry *entry;
	u32 cursor;

	for (cursor = tvm_entry(array, 0)->next; cursor; cursor = entry->next) {
		entry = tvm_entry(array, cursor);
		if (column < TVM_SORT_VALUE && order->by_text)
			entry->text_rank = (struct tvm_text *)(entry->keys + key_offset);
		else if (column < TVM_SORT_VALUE)
			entry->rank = *(s64 *)(entry->keys + key_offset);
		else if (order->by_text)
			entry->text_rank = tvm_value(array, 0, cursor);
		else if (array->global->type == TVM_TYPE_INT)
			entry->rank = tvm_array_get(array, cursor);
		else
			tvm_aggregate_figure(array, cursor, column - TVM_SORT_VALUE, &entry->rank);
	}
}

static u32 merge(const struct order *order, u32 earlier, u32 later)
{
	u32 first, *link = &first;

	while (earlier && later) {
		u32 *winner = beats(order, later, earlier) ? &later : &earlier;

		*link = *winner;
		link = &tvm_entry(order->array, *winner)->next;
		*winner = *link;
	}
	*link = earlier ? earlier : later;
	return first;
}

static void sort_all(const struct order *order, bool may_yield)
{
	struct tvm_array *array = order->array;
	u32 cursor = tvm_entry(array, 0)->next;
	/* Run N is empty or holds 2^N entries, which came before those of lower runs. */
	u32 runs[MAX_RUNS] = { 0 };
	u32 run, level, previous;

	while (cursor) {
		run = cursor;
		cursor = tvm_entry(array, run)->next;
		tvm_entry(array, run)->next = 0;
		for (level = 0; runs[level]; level++) {
			run = merge(order, runs[level], run);
			runs[level] = 0;
			if (unlikely(level >= YIELDING_LEVEL) && may_yield)
				tvm_port_yield();
		}
		runs[level] = run;
	}
	for (run = 0, level = 0; level < MAX_RUNS; level++)
		run = merge(order, runs[level], run);
	tvm_entry(array, 0)->next = run;
	for (previous = 0; run; previous = run, run = tvm_entry(array, run)->next)
		tvm_entry(array, run)->previous = previous;
	tvm_entry(array, 0)->previous = previous;
}

static void sort_top(const struct order *order, u32 limit)
{
	struct tvm_array *array = order->array;
	u32 last = tvm_entry(array, 0)->next;
	u32 cursor, next, place, size = 1;

	/* The list up to `last` is the top so far, in order. */
	for (cursor = tvm_entry(array, last)->next; cursor; cursor = next) {
		next = tvm_entry(array, cursor)->next;
		if (beats(order, cursor, last)) {
			place = tvm_entry(array, 0)->next;
			while (!beats(order, cursor, place))
				place = tvm_entry(array, place)->next;
			tvm_unlist(array, tvm_entry(array, cursor));
			tvm_list_before(array, cursor, place);
			if (size == limit)
				last = tvm_entry(array, last)->previous;
		} else if (size < limit) {
			last = cursor;
		}
		size += size < limit;
	}
}

enum tvm_outcome tvm_array_sort(struct tvm_context *context, struct tvm_array *array, u32 column,
				bool descending, s64 limit)
{
	bool only_top = limit > 0 && limit <= SMALL_LIMIT;
	u32 comparisons = only_top ? 1 + (u32)limit / 8 : (u32)fls64(array->count);
	struct order order = { array, array->global->type == TVM_TYPE_STRING, descending };
	enum tvm_outcome outcome;

	if (column < TVM_SORT_VALUE)
		order.by_text = array->string_keys >> column & 1;
	if (order.by_text)
		comparisons *= 1 + context->machine->text_stride / 512;
	outcome = tvm_spend(context, (u64)array->count * (comparisons + 1 + array->copies / 4));
	if (outcome || array->count < 2)
		return outcome;
	rank_entries(&order, column);
	if (only_top)
		sort_top(&order, limit);
	else
		sort_all(&order, context->pending & TVM_RUNS_ALONE);
	return TVM_OK;
}

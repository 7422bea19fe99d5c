/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Arrays: a hash table over a pool of entries, which also form a list in iteration order.
 *
 * An entry's number is its cursor. Entry 0 heads the list and stands for "none". Values lie apart
 * from the keys, once or once for each CPU, and are zero whenever their entry is not in use. So a
 * missing key reads as zero, and adding a key to a per-CPU array touches no other CPU's memory.
 */
#ifndef TVM_ARRAY_H
#define TVM_ARRAY_H

#include "bytecode/runtime/state.h"

struct tvm_entry {
	u32 hash;
	/* The next entry in this bucket, or in the free list. */
	u32 chain;
	u32 previous;
	u32 next;
	/* What the entry is being sorted by. */
	union {
		s64 rank;
		const struct tvm_text *text_rank;
	};
	char keys[];
};

struct tvm_array {
	char *entries;
	char *values;
	u32 *buckets;
	u64 seed;
	/* A bucket's number is the top of the hash. */
	u32 bucket_shift;
	u32 entry_size;
	u32 value_size;
	u32 key_count;
	u32 string_keys;
	/* Where each key starts in an entry's keys, and then where they end. */
	u32 key_offsets[TVM_MAX_KEYS + 1];
	/* From one CPU's values to the next one's: 0 if they are shared. */
	size_t cpu_stride;
	u32 copies;
	u32 capacity;
	/* With so many entries, an insertion must see to room. The capacity, unless it grows. */
	u32 mark;
	/* What it costs to read or clear an entry's values on every CPU. */
	u32 value_steps;
	u32 histogram_buckets;
	/* An aggregate keeps a linear histogram or its variance. */
	bool elaborate;
	/* Each entry has one integer or one text. */
	bool has_plain_values;
	bool grows;
	const struct tvm_global *global;

	u32 count;
	u32 free;
	/* Entries above this have never been used. */
	u32 high_water;
	/* The capacity at which a hit asked for more, or 0. */
	u32 wants_room;
	/* CPUs that only add hold no lock in common, so they take this to insert. */
	u32 insert_lock;
};

struct tvm_array *tvm_array_create(struct tvm_machine *machine, const struct tvm_global *global,
				   struct tvm_refusal *refusal);
void tvm_array_destroy(struct tvm_machine *machine, struct tvm_array *array);

static inline struct tvm_entry *tvm_entry(const struct tvm_array *array, u32 cursor)
{
	return (struct tvm_entry *)(array->entries + (size_t)cursor * array->entry_size);
}

static inline void *tvm_value(const struct tvm_array *array, u32 cpu, u32 cursor)
{
	return array->values + cpu * array->cpu_stride + (size_t)cursor * array->value_size;
}

/* Key `key_count` is the end of the keys. */
static inline u32 tvm_key_offset(const struct tvm_array *array, u32 key)
{
	return array->key_offsets[key];
}

/*
 * Each gives a cursor (0 for `delete`), or the negated outcome of a failure. Keys come from the
 * context's arguments.
 */
s32 tvm_array_find(struct tvm_context *context, struct tvm_array *array);
s32 tvm_array_insert(struct tvm_context *context, struct tvm_array *array);
s32 tvm_array_delete(struct tvm_context *context, struct tvm_array *array);

s32 tvm_array_seek(struct tvm_context *context, struct tvm_array *array, u32 cursor, u32 mask);
enum tvm_outcome tvm_array_purge(struct tvm_context *context, struct tvm_array *array, u32 mask);
enum tvm_outcome tvm_array_sort(struct tvm_context *context, struct tvm_array *array, u32 column,
				bool descending, s64 limit);

static inline void tvm_unlist(struct tvm_array *array, const struct tvm_entry *entry)
{
	u32 previous = entry->previous, next = entry->next;
	struct tvm_entry *before = tvm_entry(array, previous), *after = tvm_entry(array, next);

	before->next = next;
	after->previous = previous;
}

static inline void tvm_list_before(struct tvm_array *array, u32 cursor, u32 place)
{
	struct tvm_entry *entry = tvm_entry(array, cursor);
	struct tvm_entry *after = tvm_entry(array, place);
	u32 previous = after->previous;

	tvm_entry(array, previous)->next = cursor;
	entry->next = place;
	entry->previous = previous;
	after->previous = cursor;
}

/* For arrays of integers. */
static inline s64 tvm_array_get(const struct tvm_array *array, u32 cursor)
{
	u64 sum = ((u64 *)array->values)[cursor];
	u32 cpu;

	for (cpu = 1; unlikely(cpu < array->copies); cpu++)
		sum += *(u64 *)tvm_value(array, cpu, cursor);
	return sum;
}

static inline void tvm_array_set(struct tvm_array *array, u32 cursor, s64 value)
{
	u32 cpu;

	((s64 *)array->values)[cursor] = value;
	for (cpu = 1; unlikely(cpu < array->copies); cpu++)
		*(s64 *)tvm_value(array, cpu, cursor) = 0;
}

#endif

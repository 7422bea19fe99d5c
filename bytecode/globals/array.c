// SPDX-License-Identifier: GPL-2.0-or-later
#include "bytecode/globals/aggregate.h"
#include "bytecode/runtime/locks.h"

static u32 value_size(const struct tvm_machine *machine, const struct tvm_global *global)
{
	if (global->type == TVM_TYPE_AGGREGATE)
		return tvm_aggregate_size(global);
	return global->type == TVM_TYPE_STRING ? machine->text_stride : sizeof(s64);
}

static void lay_out(struct tvm_array *array, const struct tvm_machine *machine,
		    const struct tvm_global *global)
{
	array->global = global;
	array->seed = tvm_port_seed();
	array->key_count = global->key_count;
	array->string_keys = global->string_keys;
	array->text_stride = machine->text_stride;
	array->entry_size = sizeof(struct tvm_entry) + tvm_key_offset(array, array->key_count);
	array->value_size = value_size(machine, global);
	array->copies = global->lock == TVM_LOCK_PER_CPU ? machine->host.cpus : 1;
	array->value_steps = 1 + array->copies * array->value_size / 512;
	array->histogram_buckets = tvm_histogram_buckets(global);
	array->capacity = global->capacity ? global->capacity : machine->parameters.map_entries;
	if (!global->key_count)
		array->capacity = 1;
	array->bucket_mask = (1U << fls64(array->capacity)) - 1;
}

struct tvm_array *tvm_array_create(struct tvm_machine *machine, const struct tvm_global *global,
				   struct tvm_refusal *refusal)
{
	const struct tvm_bytes *name = &machine->image.strings[global->name];
	struct tvm_array *array = tvm_allocate(machine, sizeof(*array), "an array", refusal);
	u64 entries, values, buckets;
	char what[64];

	if (!array)
		return NULL;
	lay_out(array, machine, global);
	entries = ALIGN((u64)(array->capacity + 1) * array->entry_size, TVM_CACHE_LINE);
	values = ALIGN((u64)(array->capacity + 1) * array->value_size, TVM_CACHE_LINE);
	buckets = (u64)(array->bucket_mask + 1) * sizeof(u32);
	snprintf(what, sizeof(what), "array '%.*s'", min_t(int, name->size, 48), name->data);
	array->entries = tvm_allocate(machine, entries + values * array->copies + buckets, what,
				      refusal);
	if (!array->entries)
		return NULL;
	array->values = array->entries + entries;
	array->buckets = (u32 *)(array->values + values * array->copies);
	array->cpu_stride = array->copies > 1 ? values : 0;
	return array;
}

/* Most arrays have a single key. Inlining with `single` constant gives them code with no loops. */
#define FOR_EACH_KEY(key, array, single) \
	for ((key) = 0; (key) < ((single) ? 1 : (array)->key_count); (key)++)

static __always_inline u32 hash_keys(const struct tvm_context *context,
				     const struct tvm_array *array, bool single)
{
	u64 hash = array->seed;
	u32 key, word;

	FOR_EACH_KEY(key, array, single) {
		const u64 *words = context->arguments[key];

		if (!(array->string_keys >> key & 1)) {
			hash = tvm_mix(hash, *words);
			continue;
		}
		for (word = 1; word < tvm_text_words(context->arguments[key]); word++)
			hash = tvm_mix(hash, words[word]);
	}
	return hash * TVM_GOLDEN_RATIO >> 32;
}

/* The arguments are the keys in the mask. */
static __always_inline bool has_keys(const struct tvm_context *context,
				     const struct tvm_array *array, const struct tvm_entry *entry,
				     u32 mask, bool single)
{
	const void *const *argument = context->arguments;
	const char *stored = entry->keys;
	u32 key;

	FOR_EACH_KEY(key, array, single) {
		bool string = array->string_keys >> key & 1;

		if (mask >> key & 1) {
			if (string ? !tvm_text_equal(*argument, (const struct tvm_text *)stored) :
				     *(const s64 *)*argument != *(const s64 *)stored)
				return false;
			argument++;
		}
		stored += string ? array->text_stride : sizeof(s64);
	}
	return true;
}

static __always_inline s32 look_up(struct tvm_context *context, const struct tvm_array *array,
				   u32 hash, bool single)
{
	/* An entry is whole before a bucket names it, and reading it depends on this load. */
	u32 cursor = READ_ONCE(array->buckets[hash & array->bucket_mask]);

	while (cursor) {
		const struct tvm_entry *entry = tvm_entry(array, cursor);
		enum tvm_outcome outcome;

		if (entry->hash == hash && has_keys(context, array, entry, ~0U, single))
			break;
		outcome = tvm_spend(context, 1);
		if (unlikely(outcome))
			return -outcome;
		cursor = entry->chain;
	}
	return cursor;
}

s32 tvm_array_find(struct tvm_context *context, struct tvm_array *array)
{
	if (array->key_count == 1)
		return look_up(context, array, hash_keys(context, array, true), true);
	return look_up(context, array, hash_keys(context, array, false), false);
}

static void clear_values(struct tvm_array *array, u32 cursor)
{
	u32 cpu;

	if (array->global->type == TVM_TYPE_INT) {
		tvm_array_set(array, cursor, 0);
	} else if (array->global->type == TVM_TYPE_STRING) {
		tvm_text_seal(tvm_value(array, 0, cursor), 0);
	} else {
		for (cpu = 0; cpu < array->copies; cpu++) {
			struct tvm_aggregate *aggregate = tvm_value(array, cpu, cursor);

			if (aggregate->count)
				memset(aggregate, 0, array->value_size);
		}
	}
}

static enum tvm_outcome remove_entry(struct tvm_context *context, struct tvm_array *array,
				     u32 cursor)
{
	struct tvm_entry *entry = tvm_entry(array, cursor);
	u32 *link = &array->buckets[entry->hash & array->bucket_mask];
	u32 steps = array->value_steps;

	for (; *link != cursor; steps++)
		link = &tvm_entry(array, *link)->chain;
	*link = entry->chain;
	tvm_unlist(array, entry);
	clear_values(array, cursor);
	entry->chain = array->free;
	array->free = cursor;
	array->count--;
	return tvm_spend(context, steps);
}

static void store_keys(const struct tvm_context *context, const struct tvm_array *array,
		       char *stored)
{
	u32 key;

	for (key = 0; key < array->key_count; key++) {
		if (array->string_keys >> key & 1) {
			tvm_text_copy((struct tvm_text *)stored, tvm_text_argument(context, key));
			stored += array->text_stride;
		} else {
			*(s64 *)stored = tvm_int_argument(context, key);
			stored += sizeof(s64);
		}
	}
}

static enum tvm_outcome make_room(struct tvm_context *context, struct tvm_array *array)
{
	if (array->global->flags & TVM_GLOBAL_WRAPS)
		return remove_entry(context, array, tvm_entry(array, 0)->next);
	if (array->global->capacity)
		return tvm_fail(context, "Array overflow, check size limit (%u)", array->capacity);
	return tvm_fail(context, "Array overflow, check MAXMAPENTRIES");
}

static noinline s32 add_entry(struct tvm_context *context, struct tvm_array *array, u32 hash)
{
	u32 *bucket = &array->buckets[hash & array->bucket_mask];
	struct tvm_entry *entry;
	u32 cursor;

	if (unlikely(array->count == array->capacity)) {
		enum tvm_outcome outcome = make_room(context, array);

		if (outcome)
			return -outcome;
	}
	cursor = array->free ? array->free : ++array->high_water;
	entry = tvm_entry(array, cursor);
	/* An entry that was never used has no chain, which leaves the free list empty. */
	array->free = entry->chain;
	array->count++;
	entry->hash = hash;
	entry->chain = *bucket;
	store_keys(context, array, entry->keys);
	tvm_list_before(array, cursor, 0);
	tvm_store_release(bucket, cursor);
	return cursor;
}

/* Another CPU may be adding the same key. */
static noinline s32 add_entry_in_turn(struct tvm_context *context, struct tvm_array *array, u32 hash)
{
	s32 cursor;

	if (!tvm_lock_word(context, &array->insert_lock))
		return -TVM_SKIPPED;
	cursor = tvm_array_find(context, array);
	if (!cursor)
		cursor = add_entry(context, array, hash);
	tvm_unlock_word(&array->insert_lock);
	return cursor;
}

static __always_inline s32 insert(struct tvm_context *context, struct tvm_array *array, bool single)
{
	u32 hash = hash_keys(context, array, single);
	s32 cursor = look_up(context, array, hash, single);

	if (cursor)
		return cursor;
	if (array->cpu_stride)
		return add_entry_in_turn(context, array, hash);
	return add_entry(context, array, hash);
}

s32 tvm_array_insert(struct tvm_context *context, struct tvm_array *array)
{
	if (array->key_count == 1)
		return insert(context, array, true);
	return insert(context, array, false);
}

enum tvm_outcome tvm_array_delete(struct tvm_context *context, struct tvm_array *array)
{
	s32 cursor = tvm_array_find(context, array);

	return cursor > 0 ? remove_entry(context, array, cursor) : (enum tvm_outcome)-cursor;
}

s32 tvm_array_seek(struct tvm_context *context, struct tvm_array *array, u32 cursor, u32 mask)
{
	while (cursor && !has_keys(context, array, tvm_entry(array, cursor), mask, false)) {
		enum tvm_outcome outcome = tvm_spend(context, 1);

		if (outcome)
			return -outcome;
		cursor = tvm_entry(array, cursor)->next;
	}
	return cursor;
}

enum tvm_outcome tvm_array_purge(struct tvm_context *context, struct tvm_array *array, u32 mask)
{
	s32 cursor = 0;

	for (;;) {
		enum tvm_outcome outcome;

		/* A removed entry still knows what came after it. */
		cursor = tvm_array_seek(context, array, tvm_entry(array, cursor)->next, mask);
		if (cursor <= 0)
			return -cursor;
		outcome = remove_entry(context, array, cursor);
		if (outcome)
			return outcome;
	}
}

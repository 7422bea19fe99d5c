// SPDX-License-Identifier: GPL-2.0-or-later
#include "bytecode/globals/aggregate.h"
#include "bytecode/runtime/fence.h"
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
	array->elaborate = global->histogram == TVM_HISTOGRAM_LINEAR ||
			   global->flags & TVM_GLOBAL_VARIANCE;
	array->capacity = global->capacity ? global->capacity : machine->parameters.map_entries;
	if (!global->key_count)
		array->capacity = 1;
	array->bucket_shift = 32 - fls64(array->capacity);
}

/* The entries, and each CPU's values, are parts of one block. */
static u64 part_size(const struct tvm_array *array, u32 item_size)
{
	return ALIGN((u64)(array->capacity + 1) * item_size + TVM_FENCE_SIZE, TVM_CACHE_LINE);
}

static void fence_parts(const struct tvm_array *array)
{
	u32 cpu;

	tvm_fence(tvm_entry(array, array->capacity + 1), TVM_FENCE_SIZE);
	for (cpu = 0; cpu < array->copies; cpu++)
		tvm_fence(tvm_value(array, cpu, array->capacity + 1), TVM_FENCE_SIZE);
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
	entries = part_size(array, array->entry_size);
	values = part_size(array, array->value_size);
	buckets = (u64)sizeof(u32) << (32 - array->bucket_shift);
	snprintf(what, sizeof(what), "array '%.*s'", min_t(int, name->size, 48), name->data);
	array->entries = tvm_allocate(machine, entries + values * array->copies + buckets, what,
				      refusal);
	if (!array->entries)
		return NULL;
	array->values = array->entries + entries;
	array->buckets = (u32 *)(array->values + values * array->copies);
	array->cpu_stride = array->copies > 1 ? values : 0;
	fence_parts(array);
	return array;
}

/* Most arrays have a single key. Inlining with a constant shape gives them code with no loops. */
enum shape { ONE_INT, ONE_TEXT, ANY_KEYS };

/* So many entries of a chain are looked at without a charge, and so without a call. */
#define FREE_LOOKS 4

#define FOR_EACH_KEY(key, array, shape) \
	for ((key) = 0; (key) < ((shape) == ANY_KEYS ? (array)->key_count : 1); (key)++)

static __always_inline bool is_text(const struct tvm_array *array, u32 key, enum shape shape)
{
	return shape == ANY_KEYS ? array->string_keys >> key & 1 : shape == ONE_TEXT;
}

static __always_inline u64 stir(u64 hash, u64 word)
{
	return (hash ^ hash >> 32 ^ word) * TVM_GOLDEN_RATIO;
}

static __always_inline u32 hash_keys(const struct tvm_array *array, const void *const *keys,
				     enum shape shape)
{
	u64 hash = 0;
	u32 key, word;

	FOR_EACH_KEY(key, array, shape) {
		const u64 *words = keys[key];

		hash = stir(hash, words[is_text(array, key, shape)] ^ array->seed);
		if (!is_text(array, key, shape))
			continue;
		for (word = 2; word < tvm_text_words(keys[key]); word++)
			hash = stir(hash, words[word]);
	}
	return hash >> 32;
}

static __always_inline u32 *bucket_of(const struct tvm_array *array, u32 hash)
{
	return &array->buckets[hash >> array->bucket_shift];
}

/* `keys` are those in the mask. */
static __always_inline bool has_keys(const struct tvm_array *array, const struct tvm_entry *entry,
				     const void *const *keys, u32 mask, enum shape shape)
{
	const char *stored = entry->keys;
	u32 key;

	FOR_EACH_KEY(key, array, shape) {
		bool text = is_text(array, key, shape);

		if (mask >> key & 1) {
			if (text ? !tvm_text_equal(*keys, (const struct tvm_text *)stored) :
				   *(const s64 *)*keys != *(const s64 *)stored)
				return false;
			keys++;
		}
		stored += text ? array->text_stride : sizeof(s64);
	}
	return true;
}

/*
 * Moves `link` on to that which names the keys' entry, or ends the chain, and gives its cursor.
 * False if it has looked at FREE_LOOKS entries in vain.
 */
static __always_inline bool follow(const struct tvm_array *array, u32 **link, u32 *cursor, u32 hash,
				   const void *const *keys, enum shape shape)
{
	u32 looks = FREE_LOOKS;

	do {
		struct tvm_entry *entry;

		/* An entry is whole before a link names it, and reading it depends on this load. */
		*cursor = READ_ONCE(**link);
		entry = tvm_entry(array, *cursor);
		if (!*cursor || likely((shape != ANY_KEYS || entry->hash == hash) &&
				       has_keys(array, entry, keys, ~0U, shape)))
			return true;
		*link = &entry->chain;
	} while (--looks);
	return false;
}

static s32 look_up(struct tvm_context *context, const struct tvm_array *array, u32 hash)
{
	u32 *link = bucket_of(array, hash);
	u32 cursor;

	while (!follow(array, &link, &cursor, hash, context->arguments, ANY_KEYS)) {
		enum tvm_outcome outcome = tvm_spend(context, FREE_LOOKS);

		if (outcome)
			return -outcome;
	}
	return cursor;
}

s32 tvm_array_find(struct tvm_context *context, struct tvm_array *array)
{
	return look_up(context, array, hash_keys(array, context->arguments, ANY_KEYS));
}

static noinline void clear_values(struct tvm_array *array, u32 cursor)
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

/* Its values are left to the caller. */
static __always_inline void release_entry(struct tvm_array *array, u32 *link, u32 cursor)
{
	struct tvm_entry *entry = tvm_entry(array, cursor);

	*link = entry->chain;
	tvm_unlist(array, entry);
	entry->chain = array->free;
	array->free = cursor;
	array->count--;
}

static enum tvm_outcome remove_entry(struct tvm_context *context, struct tvm_array *array,
				     u32 cursor)
{
	u32 *link = bucket_of(array, tvm_entry(array, cursor)->hash);
	u32 steps = array->value_steps;

	for (; *link != cursor; steps++)
		link = &tvm_entry(array, *link)->chain;
	release_entry(array, link, cursor);
	clear_values(array, cursor);
	return tvm_spend(context, steps);
}

s32 tvm_array_delete(struct tvm_context *context, struct tvm_array *array)
{
	s32 cursor = tvm_array_find(context, array);

	return cursor > 0 ? -(s32)remove_entry(context, array, cursor) : cursor;
}

/* There must be room. */
static __always_inline u32 add_entry(struct tvm_array *array, u32 hash, const void *const *keys,
				     enum shape shape)
{
	u32 cursor = array->free ? array->free : ++array->high_water;
	struct tvm_entry *entry = tvm_entry(array, cursor);
	u32 *bucket = bucket_of(array, hash);
	char *stored = entry->keys;
	u32 key;

	/* An entry that was never used has no chain, which leaves the free list empty. */
	array->free = entry->chain;
	array->count++;
	entry->hash = hash;
	entry->chain = *bucket;
	tvm_list_before(array, cursor, 0);
	FOR_EACH_KEY(key, array, shape) {
		if (is_text(array, key, shape)) {
			tvm_text_copy((struct tvm_text *)stored, keys[key]);
			stored += array->text_stride;
		} else {
			*(s64 *)stored = *(const s64 *)keys[key];
			stored += sizeof(s64);
		}
	}
	tvm_store_release(bucket, cursor);
	return cursor;
}

static enum tvm_outcome make_room(struct tvm_context *context, struct tvm_array *array)
{
	if (array->count < array->capacity)
		return TVM_OK;
	if (array->global->flags & TVM_GLOBAL_WRAPS)
		return remove_entry(context, array, tvm_entry(array, 0)->next);
	if (array->global->capacity)
		return tvm_fail(context, "Array overflow, check size limit (%u)", array->capacity);
	return tvm_fail(context, "Array overflow, check MAXMAPENTRIES");
}

static s32 add_listed(struct tvm_context *context, struct tvm_array *array, u32 hash)
{
	enum tvm_outcome outcome = make_room(context, array);

	return outcome ? -(s32)outcome : (s32)add_entry(array, hash, context->arguments, ANY_KEYS);
}

s32 tvm_array_insert(struct tvm_context *context, struct tvm_array *array)
{
	u32 hash = hash_keys(array, context->arguments, ANY_KEYS);
	s32 cursor = look_up(context, array, hash);

	if (cursor)
		return cursor;
	if (!array->cpu_stride)
		return add_listed(context, array, hash);

	/* Another CPU may be adding the same key. */
	if (!tvm_lock_word(context, &array->insert_lock))
		return -TVM_SKIPPED;
	cursor = look_up(context, array, hash);
	if (!cursor)
		cursor = add_listed(context, array, hash);
	tvm_unlock_word(&array->insert_lock);
	return cursor;
}

/* Those for one key do the common cases, and leave the rest to the general function. */
static __always_inline s32 in_general(tvm_keyed_fn *function, struct tvm_context *context,
				      struct tvm_array *array, const void *key)
{
	context->arguments[0] = key;
	return function(context, array);
}

static __always_inline s32 find_one(struct tvm_context *context, struct tvm_array *array,
				    const void *key, enum shape shape)
{
	u32 *link = bucket_of(array, hash_keys(array, &key, shape));
	u32 cursor;

	if (likely(follow(array, &link, &cursor, 0, &key, shape)))
		return cursor;
	return in_general(tvm_array_find, context, array, key);
}

static noinline s32 add_int(struct tvm_array *array, u32 hash, const void *key)
{
	return add_entry(array, hash, &key, ONE_INT);
}

static __always_inline s32 insert_one(struct tvm_context *context, struct tvm_array *array,
				      const void *key, enum shape shape)
{
	u32 hash = hash_keys(array, &key, shape);
	u32 *link = bucket_of(array, hash);
	u32 cursor;

	if (likely(follow(array, &link, &cursor, 0, &key, shape))) {
		if (cursor)
			return cursor;
		if (shape == ONE_INT && !array->cpu_stride && array->count < array->capacity)
			return add_int(array, hash, key);
	}
	return in_general(tvm_array_insert, context, array, key);
}

s32 tvm_array_find_int(struct tvm_context *context, struct tvm_array *array, const void *key)
{
	return find_one(context, array, key, ONE_INT);
}

s32 tvm_array_find_text(struct tvm_context *context, struct tvm_array *array, const void *key)
{
	return find_one(context, array, key, ONE_TEXT);
}

s32 tvm_array_insert_int(struct tvm_context *context, struct tvm_array *array, const void *key)
{
	return insert_one(context, array, key, ONE_INT);
}

s32 tvm_array_insert_text(struct tvm_context *context, struct tvm_array *array, const void *key)
{
	return insert_one(context, array, key, ONE_TEXT);
}

s32 tvm_array_delete_int(struct tvm_context *context, struct tvm_array *array, const void *key)
{
	u32 *link = bucket_of(array, hash_keys(array, &key, ONE_INT));
	u32 cursor;

	if (unlikely(array->value_size != sizeof(s64) || array->cpu_stride ||
		     !follow(array, &link, &cursor, 0, &key, ONE_INT)))
		return in_general(tvm_array_delete, context, array, key);
	if (cursor) {
		release_entry(array, link, cursor);
		((s64 *)array->values)[cursor] = 0;
	}
	return 0;
}

s32 tvm_array_delete_text(struct tvm_context *context, struct tvm_array *array, const void *key)
{
	return in_general(tvm_array_delete, context, array, key);
}

s32 tvm_array_seek(struct tvm_context *context, struct tvm_array *array, u32 cursor, u32 mask)
{
	while (cursor &&
	       !has_keys(array, tvm_entry(array, cursor), context->arguments, mask, ANY_KEYS)) {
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

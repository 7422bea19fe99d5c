/* SPDX-License-Identifier: GPL-2.0-or-later */
/* checkpatch-ignore: COMPLEX_MACRO TRAILING_STATEMENTS */
/*
 * Finding, adding and removing an array's keys. All is inline, so that a caller who knows the keys'
 * shape gets code with no loop over them. Each key is an s64 or a struct tvm_text.
 */
#ifndef TVM_KEYS_H
#define TVM_KEYS_H

#include "bytecode/globals/array.h"

struct tvm_shape {
	u32 count;
	/* Bit N is set if key N is a text. */
	u32 texts;
};

/* So many entries of a chain are looked at without a charge, and so without a call. */
#define TVM_FREE_LOOKS 4

#define TVM_FOR_EACH_KEY(key, shape) \
	_Pragma("GCC unroll 2") for ((key) = 0; (key) < (shape).count; (key)++)

static __always_inline u64 tvm_stir(u64 hash, u64 word)
{
	return ((hash << 32 | hash >> 32) ^ word) * TVM_GOLDEN_RATIO;
}

static __always_inline u32 tvm_hash_keys(const struct tvm_array *array, const void *const *keys,
					 struct tvm_shape shape)
{
	u64 hash = array->seed;
	size_t word;
	u32 key;

	TVM_FOR_EACH_KEY(key, shape) {
		const u64 *words = keys[key];
		bool is_text = shape.texts >> key & 1;

		hash = key ? tvm_stir(hash, words[is_text]) : (hash ^ words[is_text]) * TVM_GOLDEN_RATIO;
		if (!is_text || ((const struct tvm_text *)words)->size < 8)
			continue;
		for (word = tvm_text_words(keys[key]) - 2; word; word--)
			hash = tvm_stir(hash, words[word + 1]);
	}
	return hash >> 32;
}

static __always_inline u32 *tvm_bucket_of(const struct tvm_array *array, u32 hash)
{
	return &array->buckets[hash >> array->bucket_shift];
}

/* `keys` are those in the mask. */
static __always_inline bool tvm_has_keys(const struct tvm_array *array, const struct tvm_entry *entry,
					 const void *const *keys, u32 mask, struct tvm_shape shape)
{
	const char *stored = entry->keys;
	u32 key;

	TVM_FOR_EACH_KEY(key, shape) {
		bool is_text = shape.texts >> key & 1;

		if (mask >> key & 1) {
			if (is_text ? !tvm_text_equal(*keys, (const struct tvm_text *)stored) :
				      *(const s64 *)*keys != *(const s64 *)stored)
				return false;
			keys++;
		}
		stored = is_text ? entry->keys + tvm_key_offset(array, key + 1) : stored + sizeof(s64);
	}
	return true;
}

/*
 * Moves `link` on to that which names the keys' entry, or ends the chain, and gives its cursor.
 * False if it has looked at TVM_FREE_LOOKS entries in vain.
 */
static __always_inline bool tvm_follow(const struct tvm_array *array, u32 **link, u32 *cursor,
				       u32 hash, const void *const *keys, struct tvm_shape shape)
{
	u32 looks = TVM_FREE_LOOKS;

	do {
		struct tvm_entry *entry;

		/* An entry is whole before a link names it, and reading it depends on this load. */
		*cursor = tvm_load_consume(*link);
		if (!*cursor)
			return true;
		entry = tvm_entry(array, *cursor);
		if (likely((shape.count <= 2 || entry->hash == hash) &&
			   tvm_has_keys(array, entry, keys, ~0U, shape)))
			return true;
		*link = &entry->chain;
	} while (--looks);
	return false;
}

/* There must be room. */
static __always_inline u32 tvm_add_entry(struct tvm_array *array, u32 hash, const void *const *keys,
					 struct tvm_shape shape)
{
	u32 cursor = array->free ? array->free : ++array->high_water;
	struct tvm_entry *entry = tvm_entry(array, cursor);
	u32 *bucket = tvm_bucket_of(array, hash);
	char *stored = entry->keys;
	u32 key;

	/* An entry that was never used has no chain, which leaves the free list empty. */
	array->free = entry->chain;
	/* Other CPUs read a scalar aggregate's count with no lock. */
	WRITE_ONCE(array->count, array->count + 1);
	entry->hash = hash;
	entry->chain = *bucket;
	tvm_list_before(array, cursor, 0);
	TVM_FOR_EACH_KEY(key, shape) {
		if (shape.texts >> key & 1) {
			tvm_text_copy((struct tvm_text *)stored, keys[key]);
			stored = entry->keys + tvm_key_offset(array, key + 1);
		} else {
			*(s64 *)stored = *(const s64 *)keys[key];
			stored += sizeof(s64);
		}
	}
	tvm_store_release(bucket, cursor);
	return cursor;
}

/* Its values are left to the caller. */
static __always_inline void tvm_release_entry(struct tvm_array *array, u32 *link, u32 cursor)
{
	struct tvm_entry *entry = tvm_entry(array, cursor);

	*link = entry->chain;
	tvm_unlist(array, entry);
	entry->chain = array->free;
	array->free = cursor;
	array->count--;
}

/*
 * The cases of tvm_array_find(), _insert() and _delete() that need no call and cannot fail.
 * False, with nothing changed, for the others.
 */
static __always_inline bool tvm_quick_find(struct tvm_array *array, u32 *cursor,
					   const void *const *keys, struct tvm_shape shape)
{
	u32 hash = tvm_hash_keys(array, keys, shape);
	u32 *link = tvm_bucket_of(array, hash);

	return tvm_follow(array, &link, cursor, hash, keys, shape);
}

static __always_inline bool tvm_quick_insert(struct tvm_array *array, u32 *cursor,
					     const void *const *keys, struct tvm_shape shape)
{
	u32 hash = tvm_hash_keys(array, keys, shape);
	u32 *link = tvm_bucket_of(array, hash);

	if (unlikely(!tvm_follow(array, &link, cursor, hash, keys, shape)))
		return false;
	if (*cursor)
		return true;
	/* Numbers such as a thread's id come and go. A text is mostly added once. */
	if (shape.texts || array->cpu_stride || array->count >= array->mark)
		return false;
	*cursor = tvm_add_entry(array, hash, keys, shape);
	return true;
}

/* An insertion that expects to find the keys there. */
#define tvm_array_update tvm_array_insert

static __always_inline bool tvm_quick_update(struct tvm_array *array, u32 *cursor,
					     const void *const *keys, struct tvm_shape shape)
{
	return tvm_quick_find(array, cursor, keys, shape) && *cursor;
}

static __always_inline bool tvm_quick_delete(struct tvm_array *array, u32 *cursor,
					     const void *const *keys, struct tvm_shape shape)
{
	u32 hash = tvm_hash_keys(array, keys, shape);
	u32 *link = tvm_bucket_of(array, hash);

	if (unlikely(!array->has_plain_values || !tvm_follow(array, &link, cursor, hash, keys, shape)))
		return false;
	if (*cursor) {
		/* Zero, or an empty text. */
		u64 *value = tvm_value(array, 0, *cursor);

		value[0] = 0;
		value[array->value_size > sizeof(s64)] = 0;
		tvm_release_entry(array, link, *cursor);
	}
	return true;
}

#endif

// SPDX-License-Identifier: GPL-2.0-or-later
#include "bytecode/format/refusal.h"
#include "bytecode/globals/aggregate.h"
#include "bytecode/globals/growth.h"
#include "bytecode/globals/keys.h"
#include "bytecode/globals/pool.h"
#include "bytecode/runtime/locks.h"
#include "bytecode/runtime/packed_stack.h"

static u32 value_size(const struct tvm_machine *machine, const struct tvm_global *global)
{
	if (global->type == TVM_TYPE_AGGREGATE)
		return tvm_aggregate_size(global);
	return global->type == TVM_TYPE_STRING ? machine->text_stride : sizeof(s64);
}

static u32 key_size(const struct tvm_machine *machine, const struct tvm_global *global, u32 key)
{
	u32 longest_stack = tvm_packed_stack_size(machine->parameters.backtrace_depth);

	if (tvm_stack_keys(global) >> key & 1)
		return min_t(u32, machine->text_stride, tvm_text_stride(longest_stack + 1));
	return global->string_keys >> key & 1 ? machine->text_stride : sizeof(s64);
}

static void lay_out(struct tvm_array *array, const struct tvm_machine *machine,
		    const struct tvm_global *global)
{
	u32 key;

	array->global = global;
	array->seed = tvm_port_seed();
	array->key_count = global->key_count;
	array->string_keys = global->string_keys;
	for (key = 0; key < global->key_count; key++)
		array->key_offsets[key + 1] = array->key_offsets[key] + key_size(machine, global, key);
	array->entry_size = sizeof(struct tvm_entry) + tvm_key_offset(array, array->key_count);
	array->value_size = value_size(machine, global);
	array->copies = global->lock == TVM_LOCK_PER_CPU ? machine->host.cpus : 1;
	array->has_plain_values = array->copies == 1 && global->type != TVM_TYPE_AGGREGATE;
	array->value_steps = 1 + array->copies * array->value_size / 512;
	array->histogram_buckets = tvm_histogram_buckets(global);
	array->elaborate = global->histogram == TVM_HISTOGRAM_LINEAR ||
			   global->flags & TVM_GLOBAL_VARIANCE;
	array->grows = machine->parameters.flags & TVM_RUN_GROWING_ARRAYS && global->key_count &&
		       !global->capacity && !(global->flags & TVM_GLOBAL_WRAPS);
}

static u32 first_capacity(const struct tvm_machine *machine, const struct tvm_global *global)
{
	if (!global->key_count)
		return 1;
	return global->capacity ? global->capacity : machine->parameters.map_entries;
}

struct tvm_array *tvm_array_create(struct tvm_machine *machine, const struct tvm_global *global,
				   struct tvm_refusal *refusal)
{
	const struct tvm_bytes *name = &machine->image.strings[global->name];
	struct tvm_array *array = tvm_allocate(machine, sizeof(*array), "an array", refusal);
	struct tvm_pool pool;
	char what[64];

	if (!array)
		return NULL;
	lay_out(array, machine, global);
	pool = tvm_pool_create(machine, array, first_capacity(machine, global),
			       machine->host.memory_limit);
	if (!pool.block) {
		snprintf(what, sizeof(what), "array '%.*s'", min_t(int, name->size, 48), name->data);
		tvm_refuse_memory(refusal, what, tvm_pool_size(array, pool.capacity));
		return NULL;
	}
	tvm_move_array(array, pool);
	tvm_set_mark(array);
	return array;
}

void tvm_array_destroy(struct tvm_machine *machine, struct tvm_array *array)
{
	if (array)
		tvm_pool_destroy(machine, array, (struct tvm_pool){ array->entries, array->capacity });
}

static __always_inline struct tvm_shape shape_of(const struct tvm_array *array)
{
	return (struct tvm_shape){ array->key_count, array->string_keys };
}

static u32 hash_listed(const struct tvm_context *context, const struct tvm_array *array)
{
	return tvm_hash_keys(array, context->arguments, shape_of(array));
}

static s32 look_up(struct tvm_context *context, const struct tvm_array *array, u32 hash)
{
	u32 *link = tvm_bucket_of(array, hash);
	u32 cursor;

	while (!tvm_follow(array, &link, &cursor, hash, context->arguments, shape_of(array))) {
		enum tvm_outcome outcome = tvm_spend(context, TVM_FREE_LOOKS);

		if (outcome)
			return -outcome;
	}
	return cursor;
}

s32 tvm_array_find(struct tvm_context *context, struct tvm_array *array)
{
	return look_up(context, array, hash_listed(context, array));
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

static enum tvm_outcome remove_entry(struct tvm_context *context, struct tvm_array *array,
				     u32 cursor)
{
	u32 *link = tvm_bucket_of(array, tvm_entry(array, cursor)->hash);
	u32 steps = array->value_steps;

	for (; *link != cursor; steps++)
		link = &tvm_entry(array, *link)->chain;
	tvm_release_entry(array, link, cursor);
	clear_values(array, cursor);
	return tvm_spend(context, steps);
}

s32 tvm_array_delete(struct tvm_context *context, struct tvm_array *array)
{
	s32 cursor = tvm_array_find(context, array);

	return cursor > 0 ? -(s32)remove_entry(context, array, cursor) : cursor;
}

static enum tvm_outcome make_room(struct tvm_context *context, struct tvm_array *array)
{
	if (likely(array->count < array->mark))
		return TVM_OK;
	if (array->grows && array->count < array->capacity)
		tvm_pass_mark(context, array);
	if (array->count < array->capacity)
		return TVM_OK;
	if (array->global->flags & TVM_GLOBAL_WRAPS)
		return remove_entry(context, array, tvm_entry(array, 0)->next);
	if (array->global->capacity)
		return tvm_fail_as(context, TVM_CODE_ARRAY_SIZE,
				   "Array overflow, check size limit (%u)", array->capacity);
	return tvm_fail_as(context, TVM_CODE_MAP_ENTRIES, "Array overflow, check MAXMAPENTRIES");
}

/* The verifier lets any string go where there is room only for a packed stack. */
static enum tvm_outcome check_stack_keys(struct tvm_context *context, const struct tvm_array *array)
{
	u32 stack_keys = tvm_stack_keys(array->global), key;

	for (key = 0; stack_keys >> key; key++)
		if (stack_keys >> key & 1 &&
		    tvm_text_words(tvm_text_argument(context, key)) * sizeof(u64) >
			    tvm_key_offset(array, key + 1) - tvm_key_offset(array, key))
			return tvm_fail(context, "the key is too long to be a packed stack");
	return TVM_OK;
}

static s32 add_listed(struct tvm_context *context, struct tvm_array *array, u32 hash)
{
	enum tvm_outcome outcome = check_stack_keys(context, array) ?: make_room(context, array);

	if (outcome)
		return -(s32)outcome;
	return tvm_add_entry(array, hash, context->arguments, shape_of(array));
}

s32 tvm_array_insert(struct tvm_context *context, struct tvm_array *array)
{
	u32 hash = hash_listed(context, array);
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

s32 tvm_array_seek(struct tvm_context *context, struct tvm_array *array, u32 cursor, u32 mask)
{
	while (cursor &&
	       !tvm_has_keys(array, tvm_entry(array, cursor), context->arguments, mask, shape_of(array))) {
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

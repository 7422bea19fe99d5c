// SPDX-License-Identifier: GPL-2.0-or-later
#include "bytecode/globals/keys.h"
#include "bytecode/globals/pool.h"
#include "bytecode/runtime/fence.h"

static u64 part_size(u32 capacity, u32 item_size)
{
	return ALIGN((u64)(capacity + 1) * item_size + TVM_FENCE_SIZE, TVM_CACHE_LINE);
}

u64 tvm_pool_size(const struct tvm_array *array, u32 capacity)
{
	return part_size(capacity, array->entry_size) +
	       part_size(capacity, array->value_size) * array->copies +
	       ((u64)sizeof(u32) << fls64(capacity));
}

struct tvm_pool tvm_pool_create(struct tvm_machine *machine, const struct tvm_array *array,
				u32 capacity, u64 limit)
{
	u64 size = tvm_pool_size(array, capacity);
	struct tvm_pool pool = { NULL, capacity };

	if (size == (size_t)size && tvm_memory_used(machine) + size <= limit)
		pool.block = tvm_port_alloc(size);
	if (pool.block)
		WRITE_ONCE(machine->pool_memory, machine->pool_memory + size);
	tvm_port_yield();
	return pool;
}

void tvm_pool_destroy(struct tvm_machine *machine, const struct tvm_array *array,
		      struct tvm_pool pool)
{
	if (!pool.block)
		return;
	tvm_port_free(pool.block);
	WRITE_ONCE(machine->pool_memory, machine->pool_memory - tvm_pool_size(array, pool.capacity));
	tvm_port_yield();
}

static void divide_pool(struct tvm_array *array, struct tvm_pool pool)
{
	size_t values = part_size(pool.capacity, array->value_size);
	u32 cpu;

	array->capacity = pool.capacity;
	array->entries = pool.block;
	array->values = array->entries + part_size(pool.capacity, array->entry_size);
	array->cpu_stride = array->copies > 1 ? values : 0;
	array->buckets = (u32 *)(array->values + values * array->copies);
	array->bucket_shift = 32 - fls64(pool.capacity);

	tvm_fence(tvm_entry(array, array->capacity + 1), TVM_FENCE_SIZE);
	for (cpu = 0; cpu < array->copies; cpu++)
		tvm_fence(tvm_value(array, cpu, array->capacity + 1), TVM_FENCE_SIZE);
}

static void fill_buckets(struct tvm_array *array)
{
	struct tvm_entry *entry;
	u32 cursor;

	for (cursor = tvm_entry(array, 0)->next; cursor; cursor = entry->next) {
		entry = tvm_entry(array, cursor);
		entry->chain = *tvm_bucket_of(array, entry->hash);
		*tvm_bucket_of(array, entry->hash) = cursor;
	}
}

struct tvm_pool tvm_move_array(struct tvm_array *array, struct tvm_pool pool)
{
	const struct tvm_array old = *array;
	size_t used = array->high_water + 1;
	u32 cpu;

	divide_pool(array, pool);
	if (old.high_water) {
		memcpy(array->entries, old.entries, used * array->entry_size);
		for (cpu = 0; cpu < array->copies; cpu++)
			memcpy(tvm_value(array, cpu, 0), tvm_value(&old, cpu, 0),
			       used * array->value_size);
		fill_buckets(array);
	}
	return (struct tvm_pool){ old.entries, old.capacity };
}

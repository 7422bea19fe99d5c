// SPDX-License-Identifier: GPL-2.0-or-later
#include "bytecode/globals/growth.h"
#include "bytecode/globals/pool.h"
#include "bytecode/isa/arithmetic.h"

/* The machine waits while an array is moved, so one of this size grows no further. */
#define MOST_ENTRIES		(1U << 22)
#define LARGEST_MOVED		(256U << 20)

#define FIRST_MARK		2048

/* Memory takes time to clear, so the reserves are bounded: each, and all together. */
#define RESERVED_ENTRIES	(1U << 17)
#define LARGEST_RESERVE		(16U << 20)
#define ALL_RESERVES		(64U << 20)
#define RESERVED_SHARE		16

/* NULL if the global is not an array that grows. */
static struct tvm_array *growing_array(const struct tvm_machine *machine, u32 global)
{
	struct tvm_array *array = machine->globals[global].array;

	return machine->image.globals[global].flags & TVM_GLOBAL_ARRAY && array->grows ? array : NULL;
}

/* A small array asks early, since a burst would soon fill what is left of it. */
static u32 asking_point(const struct tvm_array *array)
{
	return array->capacity / (array->capacity < RESERVED_ENTRIES ? 4 : 2);
}

/* Before it asks, an array has a mark at each doubling, for the budgets that grow with it. */
void tvm_set_mark(struct tvm_array *array)
{
	u32 doubled = max_t(u32, 2 * array->count, FIRST_MARK);

	array->mark = array->grows ? min_t(u32, asking_point(array), doubled) : array->capacity;
}

/* Settles for less where memory is short. */
static struct tvm_pool larger_pool(struct tvm_machine *machine, const struct tvm_array *array,
				   u32 wanted, u64 limit)
{
	struct tvm_pool pool = { NULL, 0 };

	if (tvm_pool_size(array, array->capacity) > LARGEST_MOVED)
		return pool;
	wanted = min_t(u32, wanted, MOST_ENTRIES);
	for (; !pool.block && wanted > array->capacity + array->capacity / 8;
	     wanted -= (wanted - array->capacity + 3) / 4)
		pool = tvm_pool_create(machine, array, wanted, limit);
	return pool;
}

struct move {
	struct tvm_array *array;
	/* The new pool, and afterwards the old. */
	struct tvm_pool pool;
};

static void carry_out(void *data)
{
	struct move *move = data;

	move->pool = tvm_move_array(move->array, move->pool);
	tvm_set_mark(move->array);
}

static void grow(struct tvm_machine *machine, struct tvm_array *array, u32 wanted, u64 limit,
		 bool hits_may_come)
{
	struct move move = { array, larger_pool(machine, array, wanted, limit) };

	if (move.pool.block && hits_may_come)
		machine->host.between_hits(carry_out, &move);
	else if (move.pool.block)
		carry_out(&move);
	tvm_pool_destroy(machine, array, move.pool);
}

void tvm_pass_mark(struct tvm_context *context, struct tvm_array *array)
{
	struct tvm_machine *machine = context->machine;
	u32 factor = 2 * array->count / machine->parameters.map_entries;

	if (factor > READ_ONCE(machine->growth_factor))
		WRITE_ONCE(machine->growth_factor, factor);
	if (array->count < asking_point(array)) {
		tvm_set_mark(array);
		return;
	}
	/* Should no room come, it asks again when half of the rest has gone. */
	array->mark = array->capacity - (array->capacity - array->count) / 2;
	if (context->pending & TVM_RUNS_ALONE || !machine->host.ask_for_room) {
		grow(machine, array, 2 * array->capacity, machine->host.growth_limit, false);
	} else if (READ_ONCE(array->wants_room) != array->capacity) {
		WRITE_ONCE(array->wants_room, array->capacity);
		machine->host.ask_for_room(machine->host.owner, false);
	} else {
		/* Keys outrun the growth, so from now on every CPU that adds one asks. */
		array->mark = array->count;
		machine->host.ask_for_room(machine->host.owner, true);
	}
}

void tvm_machine_grow_arrays(struct tvm_machine *machine, u64 used_by_host)
{
	u64 limit = machine->host.growth_limit - min_t(u64, used_by_host, machine->host.growth_limit);
	u32 i;

	for (i = 0; i < machine->image.global_count; i++) {
		struct tvm_array *array = growing_array(machine, i);
		u32 capacity = array ? array->capacity : 0;

		if (!array || READ_ONCE(array->wants_room) != capacity)
			continue;
		grow(machine, array, 2 * capacity, limit, true);
		/* If it has grown, a hit may have asked again already. */
		cmpxchg(&array->wants_room, capacity, 0);
	}
}

static bool needs_reserve(const struct tvm_machine *machine, const struct tvm_array *array)
{
	return array && machine->host.ask_for_room && array->global->lock != TVM_LOCK_NONE;
}

void tvm_reserve_room(struct tvm_machine *machine)
{
	u32 all = min_t(u64, machine->host.growth_limit / RESERVED_SHARE, ALL_RESERVES);
	u32 count = 0, i;

	for (i = 0; i < machine->image.global_count; i++)
		count += needs_reserve(machine, growing_array(machine, i));
	for (i = 0; i < machine->image.global_count; i++) {
		struct tvm_array *array = growing_array(machine, i);
		u64 entries;

		if (!needs_reserve(machine, array))
			continue;
		entries = tvm_udiv((u64)min_t(u32, all / count, LARGEST_RESERVE) * array->capacity,
				   tvm_pool_size(array, array->capacity));
		grow(machine, array, min_t(u64, entries, RESERVED_ENTRIES), machine->host.growth_limit,
		     false);
	}
}

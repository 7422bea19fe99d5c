/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The one block of memory that holds an array's entries, each CPU's values, and the buckets. */
#ifndef TVM_POOL_H
#define TVM_POOL_H

#include "bytecode/globals/array.h"

struct tvm_pool {
	/* NULL if there is none. */
	char *block;
	u32 capacity;
};

u64 tvm_pool_size(const struct tvm_array *array, u32 capacity);

/* Has no block if that would take the machine's memory past `limit`. May sleep. */
struct tvm_pool tvm_pool_create(struct tvm_machine *machine, const struct tvm_array *array,
				u32 capacity, u64 limit);
void tvm_pool_destroy(struct tvm_machine *machine, const struct tvm_array *array,
		      struct tvm_pool pool);

/* Moves an array to a larger pool, and returns the one that it had. Cursors keep their meaning. */
struct tvm_pool tvm_move_array(struct tvm_array *array, struct tvm_pool pool);

#endif

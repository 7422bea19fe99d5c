/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads at addresses that the script chooses. A bad one is an error, never a fault. */
#ifndef TVM_MEMORY_H
#define TVM_MEMORY_H

#include "bytecode/runtime/state.h"

#define TVM_STEPS_PER_READ 8

/* Its first bytes hold an integer of any of these sizes. */
union tvm_sized_integer {
	u8 one;
	u16 two;
	u32 four;
	s64 eight;
};

static inline u32 tvm_left_in_block(s64 address)
{
	return TVM_READ_BLOCK - (address & (TVM_READ_BLOCK - 1));
}

/* Fails the handler for an address. `what` names the access. */
enum tvm_outcome tvm_unreadable(struct tvm_context *context, const char *what, s64 address,
				bool user);
enum tvm_outcome tvm_read_bytes(struct tvm_context *context, char *to, s64 address, u32 size,
				bool user);

#endif

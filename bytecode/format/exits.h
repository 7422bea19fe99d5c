/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A table of the instructions by which a program's function is left, or begun again. It is all
 * little-endian words. The first says where Go keeps the current goroutine. Three follow for each
 * exit: its offset in the file, its role with `pops` in the upper half, and `rise`.
 */
#ifndef TVM_EXITS_H
#define TVM_EXITS_H

#include "bytecode/format/image.h"

TVM_BEGIN_C

#define TVM_EXITS_HEADER_SIZE	4
#define TVM_EXIT_SIZE		12

/* Any negative number is instead an offset from x86's thread pointer. */
#define TVM_GOROUTINE_NONE	0
#define TVM_GOROUTINE_REGISTER	1

/* At one instruction they take effect in this order. A callee is one that it calls in its tail. */
enum tvm_exit_role {
	/* A conditional jump back to the function's first instruction was not taken. */
	TVM_EXIT_STAYS,
	/* A callee begins. */
	TVM_EXIT_ENTERS,
	/* The function jumps back to its first instruction, which is no new call. */
	TVM_EXIT_LOOPS,
	/* The function may be making a tail call. */
	TVM_EXIT_JUMPS,
	/* A callee may be. */
	TVM_EXIT_PASSES,
	/* Either may be going to code whose exits are not known. */
	TVM_EXIT_LEAVES,
	TVM_EXIT_RETURNS,
	/* A callee returns. */
	TVM_EXIT_ENDS,
	TVM_EXIT_ROLES,
};

struct tvm_exit {
	u32 offset;
	u16 role;
	/* Of a return: the ARM registers that it takes off the stack, and what it adds to the pointer. */
	u16 pops;
	u32 rise;
};

static inline s32 tvm_exits_goroutine(struct tvm_bytes table)
{
	return (s32)tvm_word_at(table.data);
}

static inline u32 tvm_exit_count(struct tvm_bytes table)
{
	return (table.size - TVM_EXITS_HEADER_SIZE) / TVM_EXIT_SIZE;
}

struct tvm_exit tvm_exit_at(struct tvm_bytes table, u32 index);

/* What is wrong with a table, or NULL. */
const char *tvm_exits_check(struct tvm_bytes table);

TVM_END_C

#endif

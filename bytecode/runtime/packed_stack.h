/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A stack as a string that is quick to make and to hash. It stands for the text "0xADDRESS 0x… ",
 * is never longer than that text, and compares with other packed stacks as the texts would.
 *
 * An address is the bits of its hex digits, from the first, seven to a byte whose top bit is set.
 * If it has fewer digits than a word holds, a byte with their number follows. Any other byte
 * without the top bit stands for the "... " that ends a cut stack.
 */
#ifndef TVM_PACKED_STACK_H
#define TVM_PACKED_STACK_H

#include "bytecode/runtime/sink.h"
#include "bytecode/runtime/text.h"

TVM_BEGIN_C

#define TVM_STEPS_PER_FRAME 64

/* The most bytes that one address takes. */
#define TVM_PACKED_FRAME_SIZE ((8 * sizeof(long) + 6) / 7)

/* The most bytes that a stack of this depth takes. */
static inline u32 tvm_packed_stack_size(u32 depth)
{
	return depth * TVM_PACKED_FRAME_SIZE + 1;
}

/*
 * Packs the frames whose text fits in `limit` bytes, which is at least 8. False if not all do. Such
 * a stack, or one that is not `whole` to begin with, ends with the mark.
 */
bool tvm_pack_stack(struct tvm_text *packed, const unsigned long *frames, u32 count, u32 limit,
		    bool whole);

/* Any string is safe to unpack. */
void tvm_unpack_stack(struct tvm_sink *sink, const struct tvm_text *packed);

TVM_END_C

#endif

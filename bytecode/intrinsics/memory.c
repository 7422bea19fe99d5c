// SPDX-License-Identifier: GPL-2.0-or-later
#include "bytecode/intrinsics/intrinsics.h"
#include "bytecode/isa/arithmetic.h"
#include "bytecode/runtime/memory.h"

#define STEPS_PER_PACKET 1024

/* A writer that this hit interrupted never finishes. */
#define MOST_SPINS 4096

static enum tvm_outcome read_integer(struct tvm_context *context, s64 *result, bool user)
{
	s64 address = tvm_int_argument(context, 0);
	s64 size = tvm_int_argument(context, 1);
	bool is_signed = tvm_int_argument(context, 2);
	union tvm_sized_integer value;

	if (size != 1 && size != 2 && size != 4 && size != 8)
		return tvm_fail(context, "cannot read an integer of %lld bytes", (long long)size);
	if (!tvm_port_read(&value, address, size, user))
		return tvm_unreadable(context, "read", address, user);
	if (size == 8)
		*result = value.eight;
	else if (size == 4)
		*result = is_signed ? (s64)(s32)value.four : value.four;
	else if (size == 2)
		*result = is_signed ? (s16)value.two : value.two;
	else
		*result = is_signed ? (s8)value.one : value.one;
	return TVM_OK;
}

TVM_DEFINE_INTRINSIC(read_kernel)
{
	return read_integer(context, result, false);
}

TVM_DEFINE_INTRINSIC(read_user)
{
	return read_integer(context, result, true);
}

TVM_DEFINE_INTRINSIC(unread)
{
	context->values_unread++;
	return tvm_give(result, tvm_int_argument(context, 0));
}

TVM_DEFINE_INTRINSIC(unread_text)
{
	context->values_unread++;
	tvm_text_copy(result, tvm_text_argument(context, 0));
	return TVM_OK;
}

TVM_DEFINE_INTRINSIC(read_sequence)
{
	s64 address = tvm_int_argument(context, 0);
	u32 sequence, spins;

	/* What the last count guarded has been read by now. */
	smp_rmb();
	for (spins = 0;; spins++) {
		if (!tvm_port_read(&sequence, address, sizeof(sequence), false))
			return tvm_unreadable(context, "read", address, false);
		if (!(sequence & 1) || spins == MOST_SPINS)
			break;
		cpu_relax();
	}
	/* What this one guards is read after it. */
	smp_rmb();
	tvm_give(result, sequence);
	return tvm_spend(context, spins * TVM_STEPS_PER_READ);
}

TVM_DEFINE_INTRINSIC(copy_packet)
{
	s64 packet = tvm_int_argument(context, 0);
	u64 offset = tvm_int_argument(context, 1);
	u64 size = tvm_int_argument(context, 2);
	char *copy = context->packet_copies[!!tvm_int_argument(context, 3)];

	if (offset != (u32)offset || size > TVM_READ_BLOCK ||
	    !tvm_port_read_packet(copy, packet, offset, size))
		return tvm_unreadable(context, "packet read", packet, false);
	tvm_give(result, (unsigned long)copy);
	return tvm_spend(context, STEPS_PER_PACKET);
}

/* Like tvm_port_peek_user_string(). */
static __always_inline int peek_kernel_string(char *to, s64 address, u32 room)
{
	unsigned long word;
	u32 size;

	for (size = 0; size < room; size += sizeof(word)) {
		if (!tvm_port_peek(&word, tvm_add(address, size), sizeof(word)))
			return -1;
		*(unsigned long *)(to + size) = word;
		if (tvm_mark_zero(word))
			return size + tvm_first_marked(tvm_mark_zero(word));
	}
	return size;
}

static __always_inline void end_string(struct tvm_context *context, struct tvm_text *result, u32 size)
{
	if (unlikely(size > context->string_limit)) {
		context->strings_cut++;
		size = context->string_limit;
	}
	tvm_text_seal(result, size);
}

static noinline enum tvm_outcome read_string_in_blocks(struct tvm_context *context,
						       struct tvm_text *result, u32 wanted, bool user)
{
	s64 address = tvm_int_argument(context, 0);
	char block[TVM_READ_BLOCK];
	u32 size = 0;

	while (size < wanted) {
		s64 from = tvm_add(address, size);
		u32 part = min_t(u32, wanted - size, tvm_left_in_block(from));
		enum tvm_outcome outcome = tvm_spend(context, TVM_STEPS_PER_READ);
		u32 found;

		if (outcome)
			return outcome;
		if (!tvm_port_read(block, from, part, user))
			return tvm_unreadable(context, "string copy", from, user);
		found = strnlen(block, part);
		memcpy(result->bytes + size, block, found);
		size += found;
		if (found < part)
			break;
	}
	end_string(context, result, size);
	return TVM_OK;
}

static __always_inline enum tvm_outcome read_string(struct tvm_context *context,
						    struct tvm_text *result, bool user)
{
	s64 address = tvm_int_argument(context, 0);
	/* One byte more than fits shows whether the string is cut. A text has room for its word. */
	u32 wanted = min_t(u64, tvm_int_argument(context, 1), context->string_limit + 1);
	int size = user ? tvm_port_peek_user_string(result->bytes, address, wanted) :
			  peek_kernel_string(result->bytes, address, wanted);

	if (unlikely(size < 0))
		return read_string_in_blocks(context, result, wanted, user);
	end_string(context, result, min_t(u32, size, wanted));
	return tvm_spend(context, TVM_STEPS_PER_READ + (u32)size / sizeof(long));
}

TVM_DEFINE_INTRINSIC(kernel_string)
{
	return read_string(context, result, false);
}

TVM_DEFINE_INTRINSIC(user_string)
{
	return read_string(context, result, true);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "bytecode/isa/arithmetic.h"
#include "bytecode/runtime/memory.h"

enum tvm_outcome tvm_unreadable(struct tvm_context *context, const char *what, s64 address,
				bool user)
{
	return tvm_fail_as(context, TVM_CODE_FAULT, "%s %s fault at 0x%llx",
			   user ? "user" : "kernel", what, (unsigned long long)address);
}

enum tvm_outcome tvm_read_bytes(struct tvm_context *context, char *to, s64 address, u32 size,
				bool user)
{
	char block[TVM_READ_BLOCK];
	u32 done, part;

	for (done = 0; done < size; done += part) {
		s64 from = tvm_add(address, done);
		enum tvm_outcome outcome = tvm_spend(context, TVM_STEPS_PER_READ);

		if (outcome)
			return outcome;
		part = min_t(u32, size - done, tvm_left_in_block(from));
		if (!tvm_port_read(block, from, part, user))
			return tvm_unreadable(context, "read", from, user);
		memcpy(to + done, block, part);
	}
	return TVM_OK;
}

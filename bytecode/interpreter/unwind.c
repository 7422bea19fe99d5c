// SPDX-License-Identifier: GPL-2.0-or-later
#include "bytecode/interpreter/code.h"

bool tvm_unwind(struct tvm_context *context, const struct tvm_code *code, char *frame,
		enum tvm_outcome outcome)
{
	const struct tvm_machine *machine = context->machine;
	u32 depth;

	memset(context->trace, 0xff, sizeof(context->trace));
	for (depth = 0;; depth++) {
		const struct tvm_frame *header = (struct tvm_frame *)frame;
		const struct tvm_guard *guard = tvm_guard_at(&machine->image, code - machine->code);

		if (guard && outcome == TVM_FAILED) {
			context->resume = &machine->code[guard->target];
			context->resume_frame = frame;
			return true;
		}
		if (depth < TVM_TRACE_DEPTH)
			context->trace[depth] = code - machine->code;
		if (!header->depth)
			return false;
		code = header->call;
		frame = header->caller;
	}
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Calls, and the way back out of them after an error. */
#include "bytecode/interpreter/operations.h"

enum tvm_outcome tvm_enter(struct tvm_context *context, const struct tvm_code *code, char *frame,
			   bool interpreted)
{
	const struct tvm_routine *callee = code->object;
	struct tvm_frame *header = (struct tvm_frame *)(frame + code->b);
	char *text = (char *)header + callee->strings_offset;
	u32 depth = ((struct tvm_frame *)frame)->depth;
	s64 *ints = (s64 *)(header + 1);
	u32 i;

	if (depth >= context->machine->parameters.nesting) {
		/* A failed call is paid for too, or catching it would make calls free. */
		enum tvm_outcome outcome = tvm_spend(context, TVM_STEPS_PER_ACTION);

		return outcome ? outcome : tvm_fail_as(context, TVM_CODE_NESTING, "MAXNESTING exceeded");
	}
	*header = (struct tvm_frame){ code, frame, depth + 1, interpreted };
	for (i = 0; i < callee->int_parameters; i++)
		ints[i] = *(const s64 *)tvm_resolve(context, frame, code->list[i]);
	for (; i < code->count; i++, text += context->machine->text_stride)
		tvm_text_copy((struct tvm_text *)text, tvm_resolve(context, frame, code->list[i]));
	return tvm_spend(context, code->c);
}

enum tvm_outcome tvm_call(struct tvm_context *context, const struct tvm_code *code, char *frame)
{
	enum tvm_outcome outcome = tvm_enter(context, code, frame, false);
	const struct tvm_routine *callee = code->object;

	if (unlikely(outcome))
		return tvm_locate(context, code, frame, outcome);
	context->frame = frame + code->b;
	if (((struct tvm_frame *)frame)->depth < TVM_COMPILED_DEPTH)
		outcome = READ_ONCE(callee->run)(context, callee->code);
	else
		outcome = tvm_interpret(context, callee->code);
	context->frame = frame;
	return outcome;
}

enum tvm_outcome tvm_locate(struct tvm_context *context, const struct tvm_code *code, char *frame,
			    enum tvm_outcome outcome)
{
	u32 depth;

	memset(context->trace, 0xff, sizeof(context->trace));
	for (depth = 0; depth < TVM_TRACE_DEPTH; depth++) {
		const struct tvm_frame *header = (struct tvm_frame *)frame;

		context->trace[depth] = code - context->machine->code;
		if (!header->depth)
			break;
		code = header->call;
		frame = header->caller;
	}
	return outcome;
}

bool tvm_unwind(struct tvm_context *context, const struct tvm_code *code, char *frame,
		enum tvm_outcome outcome)
{
	const struct tvm_machine *machine = context->machine;

	tvm_locate(context, code, frame, outcome);
	while (outcome == TVM_FAILED) {
		const struct tvm_frame *header = (struct tvm_frame *)frame;
		const struct tvm_guard *guard = tvm_guard_at(&machine->image, code - machine->code);

		if (guard) {
			context->resume = &machine->code[guard->target];
			context->resume_frame = frame;
			return true;
		}
		if (!header->interpreted_caller)
			break;
		code = header->call;
		frame = header->caller;
	}
	return false;
}

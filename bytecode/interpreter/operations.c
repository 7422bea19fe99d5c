// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The operations as functions, for compiled code to call.
 *
 * checkpatch-ignore: MACRO_WITH_FLOW_CONTROL COMPLEX_MACRO BRACKET_SPACE
 */
#include "bytecode/interpreter/operations.h"

#define TVM_OPERATION(name, ...)							\
	noinline enum tvm_outcome tvm_run_##name(struct tvm_context *context,		\
						 const struct tvm_code *code, char *frame) \
	{										\
		enum tvm_outcome outcome = tvm_do_##name(context, code, frame);		\
											\
		if (likely(!outcome) || locates_itself(TVM_FORM_##name))		\
			return outcome;							\
		return tvm_locate(context, code, frame, outcome);			\
	}

/* A fast form fails only in its general one. So it can end with a jump there, and save nothing. */
static __always_inline bool locates_itself(enum tvm_form form)
{
	return (u32)form >= TVM_OPCODE_COUNT;
}

#include "bytecode/interpreter/each_operation.def"
#undef TVM_OPERATION

static enum tvm_outcome return_text(struct tvm_context *context, const struct tvm_code *code,
				    char *frame)
{
	tvm_text_copy(tvm_result_of(frame), TVM_ANY_TEXT(a));
	return TVM_OK;
}

tvm_operation_fn *const tvm_operations[TVM_FORM_COUNT] = {
#define TVM_OPERATION(name, ...) [TVM_FORM_##name] = tvm_run_##name,
#include "bytecode/interpreter/each_operation.def"
#undef TVM_OPERATION
	[TVM_FORM_CALL] = tvm_call,
	[TVM_FORM_CALL_I] = tvm_call,
	[TVM_FORM_CALL_S] = tvm_call,
	[TVM_FORM_RET_S] = return_text,
};

enum tvm_outcome tvm_overdraw(struct tvm_context *context, const struct tvm_code *code, char *frame)
{
	enum tvm_outcome outcome;

	context->budget += code->c;
	outcome = tvm_refill(context, code->c);
	return outcome ? tvm_locate(context, code, frame, outcome) : TVM_OK;
}

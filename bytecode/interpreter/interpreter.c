// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The interpreter. It checks only what the verifier cannot: divisors, cursors, call depth and the
 * budget. It never recurses, and keeps its frames in the context.
 *
 * Its macros are labels and jumps, by design.
 * checkpatch-ignore: MACRO_WITH_FLOW_CONTROL SPACING MULTISTATEMENT_MACRO_USE_DO_WHILE
 * checkpatch-ignore: COMPLEX_MACRO TRAILING_SEMICOLON
 */
#include "bytecode/interpreter/operations.h"

#define INT		TVM_INT
#define ANY_INT		TVM_ANY_INT
#define HEADER		((struct tvm_frame *)frame)

#define DISPATCH	({ goto *labels[code->form]; })
#define NEXT		({ code++; DISPATCH; })
#define TRY(call)	({ outcome = (call); if (unlikely(outcome)) goto failed; })

/* A forward jump costs 0. */
#define JUMP_IF(condition) ({					\
	if (condition) {					\
		context->budget -= code->c;			\
		if (unlikely(context->budget < 0))		\
			goto overdrawn;				\
		code = code->target;				\
		DISPATCH;					\
	}							\
})

/* The code for a form that goes on to the next instruction. */
#define FORM(name, work) name: work; NEXT

/* Each form that goes on to the next has one of these. Those with keys are too large to inline. */
#define STEP(name)									\
	static __always_inline enum tvm_outcome step_##name(struct tvm_context *context,	\
							    const struct tvm_code *code, char *frame)

#define TVM_OPERATION(name, ...) STEP(name) { return tvm_run_##name(context, code, frame); }
#include "bytecode/interpreter/each_keyed.def"
#undef TVM_OPERATION
#define TVM_OPERATION(name, ...) STEP(name) { return tvm_do_##name(context, code, frame); }
#include "bytecode/interpreter/operations.def"
#undef TVM_OPERATION

#define ARITHMETIC(name, left, right, value)						\
	STEP(name)									\
	{										\
		s64 x = left, y = right;						\
											\
		(void)context;								\
		INT(a) = (value);							\
		return TVM_OK;								\
	}
#define TVM_BINARY(opcode, value)				\
	ARITHMETIC(opcode, ANY_INT(b), ANY_INT(c), value)	\
	ARITHMETIC(opcode##_RR, INT(b), INT(c), value)		\
	ARITHMETIC(opcode##_RI, INT(b), code->constant, value)
#define TVM_BRANCH(opcode, operator)
#define TVM_FUSE(first, second)
#define TVM_FORM(name)
#include "bytecode/interpreter/forms.def"
#undef TVM_BINARY
#undef TVM_BRANCH
#undef TVM_FUSE
#undef TVM_FORM

#define DO(name)	TRY(step_##name(context, code, frame))

enum tvm_outcome tvm_interpret(struct tvm_context *context, const struct tvm_code *code)
{
	static const void *const labels[TVM_FORM_COUNT] __annotate_jump_table = {
#define TVM_OPCODE(name, ...) &&name,
#include "bytecode/isa/opcodes.def"
#undef TVM_OPCODE
#define TVM_FORM(name) &&name,
#include "bytecode/interpreter/each_form.def"
#undef TVM_FORM
	};
	char *frame = context->frame;
	enum tvm_outcome outcome;

	DISPATCH;

#define TVM_OPERATION(name, ...) FORM(name, DO(name));
#include "bytecode/interpreter/each_operation.def"

#define TVM_BINARY(opcode, value)					\
	TVM_OPERATION(opcode) TVM_OPERATION(opcode##_RR) TVM_OPERATION(opcode##_RI)
#define TVM_BRANCH(opcode, operator)					\
	FORM(opcode, JUMP_IF(ANY_INT(a) operator ANY_INT(b)));		\
	FORM(opcode##_RR, JUMP_IF(INT(a) operator INT(b)));		\
	FORM(opcode##_RI, JUMP_IF(INT(a) operator code->constant));
#define TVM_FUSE(first, second) first##__##second: DO(first); code++; goto second;
#define TVM_FORM(name)
#include "bytecode/interpreter/forms.def"

	FORM(JUMP, JUMP_IF(true));

CALL:
CALL_I:
CALL_S:
	TRY(tvm_enter(context, code, frame, true));
	frame += code->b;
	code = ((const struct tvm_routine *)code->object)->code;
	DISPATCH;

RET_I:
	*(s64 *)tvm_result_of(frame) = ANY_INT(a);
	goto RET;
RET_S:
	tvm_text_copy(tvm_result_of(frame), TVM_ANY_TEXT(a));
RET:
	if (likely(!HEADER->interpreted_caller))
		return TVM_OK;
	code = HEADER->call;
	frame = HEADER->caller;
	NEXT;

overdrawn:
	context->budget += code->c;
	TRY(tvm_refill(context, code->c));
	code = code->target;
	DISPATCH;

failed:
	if (!tvm_unwind(context, code, frame, outcome))
		return outcome;
	code = context->resume;
	frame = context->resume_frame;
	DISPATCH;
}

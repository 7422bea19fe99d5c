/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The vocabulary of generated C. Each function of a program becomes one C function, in which `rN`
 * is integer register N and the label `at_N` is instruction N.
 *
 * Arithmetic and jumps are plain C. Any other instruction runs the interpreter's own operation,
 * inline, on a copy of its struct tvm_code. Some operands of that copy are overwritten with
 * constants that mean the same, so that the C compiler can fold their decoding away.
 *
 * `guard` is the instruction that catches a failure, or `none`.
 *
 * checkpatch-ignore: MACRO_WITH_FLOW_CONTROL COMPLEX_MACRO TRAILING_SEMICOLON
 * checkpatch-ignore: MULTISTATEMENT_MACRO_USE_DO_WHILE SPACING
 */
#ifndef TAPVM_PROGRAM_H
#define TAPVM_PROGRAM_H

#include <linux/module.h>

/* A copy of an instruction does not tell where it lies, so its failure is located here. */
#define tvm_in_general(context, code, frame, form) tvm_do_##form(context, code, frame)

#include "bytecode/interpreter/operations.h"
#include "bytecode/isa/arithmetic.h"
#include "kvm-module/native/native.h"

#define TVM_BINARY(opcode, value) \
	static __always_inline s64 do_##opcode(s64 x, s64 y) { return value; }
#define TVM_BRANCH(opcode, operator)
#define TVM_FORM(name)
#define TVM_FUSE(first, second)
#include "bytecode/interpreter/forms.def"

#define FUNCTION(name) \
	static enum tvm_outcome name(struct tvm_context *context, const struct tvm_code *code)

#define PROLOGUE						\
	char *frame __maybe_unused = context->frame;		\
	enum tvm_outcome outcome __maybe_unused = TVM_OK;	\
	u32 failed_at __maybe_unused = 0

/* An integer register in the frame. One that has a variable is there only when needed. */
#define INT_AT(number)	(sizeof(struct tvm_frame) + (number) * sizeof(s64))
#define INT(number)	(*(s64 *)(frame + INT_AT(number)))

/* Operands whose offsets are known only once the program is loaded. */
#define IN_FRAME(field)	(op.field & ~TVM_CONSTANT)
#define IN_POOL(field)	(op.field | TVM_CONSTANT)
#define LIST(...)	(op.list = (const u32[]){ __VA_ARGS__ }, \
			 op.count = sizeof((const u32[]){ __VA_ARGS__ }) / sizeof(u32))

#define OPERATE(n, form, guard, operands, ...) do {			\
	struct tvm_code op = code[n];					\
									\
	(void)(__VA_ARGS__);						\
	outcome = tvm_do_##form(context, &op, operands);		\
	if (unlikely(outcome)) {					\
		failed_at = n;						\
		goto raise_##guard;					\
	}								\
} while (0)

/* An instruction on registers in the frame. */
#define DO(n, form, guard, ...) OPERATE(n, form, guard, frame, __VA_ARGS__)

/* An instruction on a list of integers, which VALUE() numbers. It gives the first of them. */
#define APPLY(n, form, guard, integers, ...) ({				\
	s64 values[] = { UNPACK integers };				\
									\
	OPERATE(n, form, guard, (char *)values, __VA_ARGS__);		\
	values[0];							\
})
#define UNPACK(...)	__VA_ARGS__
#define VALUE(number)	((number) * sizeof(s64))

/* Out of line. These note the place of a failure themselves. */
#define INVOKE(n, guard, operation) do {				\
	outcome = (operation)(context, &code[n], frame);		\
	if (unlikely(outcome))						\
		goto pass_##guard;					\
} while (0)
#define CALL(n, guard)		INVOKE(n, guard, tvm_call)
#define PERFORM(n, guard)	INVOKE(n, guard, tvm_operations[code[n].plain_form])

#define RESULT (*(s64 *)tvm_result_of(frame))

/* Pays for a backward jump. No guard catches a spent budget. */
#define SPEND(n) do {							\
	context->budget -= code[n].c;					\
	if (unlikely(context->budget < 0)) {				\
		outcome = tvm_overdraw(context, &code[n], frame);	\
		if (outcome)						\
			return outcome;					\
	}								\
} while (0)

/* Pays for all the backward jumps of a loop, if the present slice of the budget holds them. */
static __always_inline bool prepay(struct tvm_context *context, const struct tvm_code *jump,
				   u64 turns)
{
	if (turns > TVM_BUDGET_SLICE || turns * jump->c > (u32)context->budget)
		return false;
	context->budget -= turns * jump->c;
	return true;
}

/* For a loop that ends by adding 1 to `counter` and then jumps back while it is below, or up to. */
#define PREPAY_BELOW(n, counter, bound) \
	((counter) < (bound) && prepay(context, &code[n], (u64)(bound) - (counter) - 1))
#define PREPAY_UP_TO(n, counter, bound) \
	((counter) <= (bound) && (bound) < S64_MAX && prepay(context, &code[n], (u64)(bound) - (counter)))

#define LOCATE(guard)								\
raise_##guard: __maybe_unused;							\
	outcome = tvm_locate(context, &code[failed_at], frame, outcome);	\
pass_##guard: __maybe_unused

/* The ends of a function: one for each guard, and one for the instructions that have none. */
#define CAUGHT_AT(guard)	LOCATE(guard); if (outcome == TVM_FAILED) goto at_##guard; return outcome
#define UNCAUGHT		LOCATE(none); return outcome

/* The loader gives `session` as a parameter. Without one, the module does not load. */
#define NATIVE_MODULE(programs)								\
static int session = -1;								\
module_param(session, int, 0);								\
static int __init tapvm_native_init(void)						\
{											\
	return tapvm_native_register(TAPVM_RUNTIME_ID, session, THIS_MODULE, programs,	\
				     ARRAY_SIZE(programs));				\
}											\
static void __exit tapvm_native_exit(void) {}						\
module_init(tapvm_native_init);								\
module_exit(tapvm_native_exit);								\
MODULE_INFO(tapvm_runtime, __stringify(TAPVM_RUNTIME_ID));				\
MODULE_INFO(tapvm_kernel, TAPVM_KERNEL_ID);						\
MODULE_DESCRIPTION("The handlers of a tapvm script");					\
MODULE_LICENSE("GPL")

#endif

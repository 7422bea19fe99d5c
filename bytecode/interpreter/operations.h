/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What each instruction does, for every engine: tvm_do_FORM() for each form in operations.def and
 * keyed.def. Jumps, arithmetic that cannot fail and the interpreter's own calls are left to the
 * engines.
 *
 * checkpatch-ignore: MACRO_WITH_FLOW_CONTROL MULTISTATEMENT_MACRO_USE_DO_WHILE COMPLEX_MACRO
 * checkpatch-ignore: TRAILING_SEMICOLON
 */
#ifndef TVM_OPERATIONS_H
#define TVM_OPERATIONS_H

#include "bytecode/globals/aggregate.h"
#include "bytecode/globals/globals.h"
#include "bytecode/globals/keys.h"
#include "bytecode/interpreter/code.h"
#include "bytecode/runtime/locks.h"
#include "bytecode/runtime/print.h"

#ifndef TVM_WHY_NO_ADDRESS
#define TVM_WHY_NO_ADDRESS "the variable's module is not loaded, or has no such symbol"
#endif

/* The operations as functions. */
#define TVM_OPERATION(name, ...) tvm_operation_fn tvm_run_##name;
#include "bytecode/interpreter/each_operation.def"
#undef TVM_OPERATION

static __always_inline const void *tvm_resolve(const struct tvm_context *context, const char *frame,
					       u32 reference)
{
	return (reference & TVM_CONSTANT ? context->constants : frame) + reference;
}

static __always_inline void tvm_gather(struct tvm_context *context, const struct tvm_code *code,
				       const char *frame)
{
	u32 left = code->count;

	while (left--)
		context->arguments[left] = tvm_resolve(context, frame, code->list[left]);
}

/* Cursors are plain integers. Any entry is safe to read, in use or not, so a range check does. */
static __always_inline s32 tvm_check_cursor(struct tvm_context *context,
					    const struct tvm_array *array, u64 cursor)
{
	if (unlikely(cursor > array->capacity))
		return -tvm_fail(context, "a cursor is outside its array");
	return cursor;
}

/* The operands of `code` in `frame`. */
#define TVM_INT(field)		(*(s64 *)(frame + code->field))
#define TVM_TEXT(field)		((struct tvm_text *)(frame + code->field))
#define TVM_ANY_INT(field)	(*(const s64 *)tvm_resolve(context, frame, code->field))
#define TVM_ANY_TEXT(field)	((const struct tvm_text *)tvm_resolve(context, frame, code->field))

#define ARRAY		((struct tvm_array *)code->object)
#define KEY(cursor)	(tvm_entry(ARRAY, cursor)->keys + tvm_key_offset(ARRAY, code->c))
#define SLOT(field)	(context->entry + code->field)
#define TRY(call)	({ enum tvm_outcome outcome = (call); if (unlikely(outcome)) return outcome; })
#define WITH_LIST(call)	({ tvm_gather(context, code, frame); TRY(call); })
/* The value of a call that gives a cursor. */
#define CURSOR(call)	({ s32 got = (call); if (unlikely(got < 0)) return -got; got; })
#define LISTED(n)	(frame + code->list[n])
#define QUOTIENT	tvm_divide_by(TVM_INT(b), code->constant, code->count)
#define PEEKED(type) ({								\
	type value;								\
										\
	if (unlikely(!tvm_port_peek(&value, *(s64 *)LISTED(0), sizeof(value))))	\
		return tvm_in_general(context, code, frame, INTR_I);		\
	TVM_INT(a) = value;							\
})
#define AT(field)	CURSOR(tvm_check_cursor(context, ARRAY, TVM_ANY_INT(field)))
#define DIVISOR ({								\
	if (unlikely(!TVM_ANY_INT(c)))						\
		return tvm_fail_as(context, TVM_CODE_DIVISION, "division by 0");	\
	TVM_ANY_INT(c);								\
})
#define MAKE_TEXT(call) ({							\
	struct tvm_text *text = code->c ? context->result : TVM_TEXT(a);	\
										\
	WITH_LIST(call);							\
	if (code->c)								\
		tvm_text_copy(TVM_TEXT(a), context->result);			\
})

/* For the rare cases of a fast form. It is out of line, and notes the place of a failure. */
#ifndef tvm_in_general
#define tvm_in_general(context, code, frame, form) tvm_run_##form(context, code, frame)
#endif

#define TVM_OPERATION(name, ...)							\
	static __always_inline enum tvm_outcome tvm_do_##name(struct tvm_context *context,	\
							      const struct tvm_code *code,	\
							      char *frame)			\
	{										\
		(void)context, (void)code, (void)frame;					\
		__VA_ARGS__;								\
		return TVM_OK;								\
	}
#define TVM_SHAPED(opcode, name, count, texts, search, ...)				\
	TVM_OPERATION(opcode##_##name,							\
		const void *const keys[] = { LISTED(0), LISTED((count) - 1) };		\
		const struct tvm_shape shape = { count, texts };			\
		u32 cursor;								\
											\
		if (unlikely(!tvm_quick_##search(ARRAY, &cursor, keys, shape)))		\
			return tvm_in_general(context, code, frame, opcode);		\
		__VA_ARGS__)
#define TVM_KEYED(opcode, search, ...)							\
	TVM_OPERATION(opcode,								\
		u32 cursor;								\
											\
		tvm_gather(context, code, frame);					\
		cursor = CURSOR(tvm_array_##search(context, ARRAY));			\
		__VA_ARGS__)								\
	TVM_EACH_SHAPE(TVM_SHAPED, opcode, search, __VA_ARGS__)
#include "bytecode/interpreter/keyed.def"
#include "bytecode/interpreter/operations.def"
#undef TVM_OPERATION
#undef TVM_SHAPED
#undef TVM_KEYED

#undef ARRAY
#undef KEY
#undef SLOT
#undef TRY
#undef WITH_LIST
#undef CURSOR
#undef LISTED
#undef QUOTIENT
#undef PEEKED
#undef AT
#undef DIVISOR
#undef MAKE_TEXT

/* The register in its caller's frame that takes a function's result. */
static __always_inline void *tvm_result_of(const char *frame)
{
	const struct tvm_frame *header = (const struct tvm_frame *)frame;

	return header->caller + header->call->a;
}

#endif

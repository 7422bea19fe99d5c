// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The interpreter. It checks only what the verifier cannot: divisors, cursors, call depth and the
 * budget. It never recurses, and keeps its frames in the context.
 *
 * Its macros are labels and jumps, by design.
 * checkpatch-ignore: MACRO_WITH_FLOW_CONTROL SPACING MULTISTATEMENT_MACRO_USE_DO_WHILE
 * checkpatch-ignore: COMPLEX_MACRO TRAILING_SEMICOLON
 */
#include "bytecode/globals/aggregate.h"
#include "bytecode/globals/globals.h"
#include "bytecode/interpreter/code.h"
#include "bytecode/runtime/locks.h"
#include "bytecode/runtime/print.h"

static __always_inline const void *resolve(const struct tvm_context *context, const char *frame,
					   u32 reference)
{
	return (reference & TVM_CONSTANT ? context->constants : frame) + reference;
}

static __always_inline void gather(struct tvm_context *context, const char *frame,
				   const struct tvm_code *code)
{
	u32 left = code->count;

	while (left--)
		context->arguments[left] = resolve(context, frame, code->list[left]);
}

static noinline enum tvm_outcome enter(struct tvm_context *context, char *frame,
				       const struct tvm_code *code)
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

		return outcome ? outcome : tvm_fail(context, "MAXNESTING exceeded");
	}
	*header = (struct tvm_frame){ code, frame, depth + 1 };
	for (i = 0; i < callee->int_parameters; i++)
		ints[i] = *(const s64 *)resolve(context, frame, code->list[i]);
	for (; i < code->count; i++, text += context->machine->text_stride)
		tvm_text_copy((struct tvm_text *)text, resolve(context, frame, code->list[i]));
	return tvm_spend(context, code->c);
}

/* Cursors are plain integers. Any entry is safe to read, in use or not, so a range check does. */
static __always_inline s32 checked(struct tvm_context *context, const struct tvm_array *array,
				   u64 cursor)
{
	if (unlikely(cursor > array->capacity))
		return -tvm_fail(context, "a cursor is outside its array");
	return cursor;
}

#define INT(field)	(*(s64 *)(frame + code->field))
#define TEXT(field)	((struct tvm_text *)(frame + code->field))
#define ANY_INT(field)	(*(const s64 *)resolve(context, frame, code->field))
#define ANY_TEXT(field)	((const struct tvm_text *)resolve(context, frame, code->field))
#define ARRAY		((struct tvm_array *)code->object)
#define KEY(cursor)	(tvm_entry(ARRAY, cursor)->keys + tvm_key_offset(ARRAY, code->c))
#define SLOT(field)	(context->entry + code->field)
#define HEADER		((struct tvm_frame *)frame)

#define DISPATCH	({ goto *labels[code->form]; })
#define NEXT		({ code++; DISPATCH; })
#define TRY(call)	({ outcome = (call); if (unlikely(outcome)) goto failed; })
/* The value of a call that gives a cursor. */
#define CURSOR(call)	({ s32 got = (call); if (unlikely(got < 0)) TRY(-got); got; })
#define KEYED(function)	({ gather(context, frame, code); CURSOR(function(context, ARRAY)); })
#define AT(field)	CURSOR(checked(context, ARRAY, ANY_INT(field)))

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

#define MAKE_TEXT(call) ({						\
	struct tvm_text *text = code->c ? context->result : TEXT(a);	\
									\
	gather(context, frame, code);					\
	TRY(call);							\
	if (code->c)							\
		tvm_text_copy(TEXT(a), context->result);		\
})

/* The work of each form that can be the first of a fused pair. */
#define DO_SET		(INT(a) = code->constant)
#define DO_PID		(INT(a) = tvm_port_pid())
#define DO_TID		(INT(a) = tvm_port_tid())
#define DO_ADD_RI	(INT(a) = tvm_add(INT(b), code->constant))
#define DO_COMPARE	(INT(a) = tvm_text_compare(ANY_TEXT(b), ANY_TEXT(c)))
#define DO_LOCK		TRY(tvm_lock(context))
#define DO_GSTORE	(*(s64 *)code->object = ANY_INT(a))
#define DO_COUNTER_ADD	(*(u64 *)(context->counters + code->b) += ANY_INT(a))
#define DO_AFIND	(INT(a) = KEYED(tvm_array_find))
#define DO_ASET		({ cursor = KEYED(tvm_array_insert); tvm_array_set(ARRAY, cursor, ANY_INT(a)); })
#define DO_AADD ({							\
	cursor = KEYED(tvm_array_insert);				\
	*(u64 *)tvm_value(ARRAY, context->cpu, cursor) += ANY_INT(a);	\
})
#define WITH_LIST(call)	({ gather(context, frame, code); TRY(call); })
#define DO_ASAMPLE	WITH_LIST(tvm_aggregate_add(context, ARRAY, ANY_INT(a)))
#define DO_ADELETE	WITH_LIST(tvm_array_delete(context, ARRAY))
#define DO_PRINT	WITH_LIST(tvm_print(context, code->object))

/* The code for a form that goes on to the next instruction. */
#define FORM(name, work) name: work; NEXT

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
	char *frame = context->stack;
	enum tvm_outcome outcome;
	s32 cursor;
	s64 x, y;

	DISPATCH;

#define TVM_BINARY(opcode, value)						\
	FORM(opcode, ({ x = ANY_INT(b); y = ANY_INT(c); INT(a) = (value); }));	\
	FORM(opcode##_RR, ({ x = INT(b); y = INT(c); INT(a) = (value); }));	\
	FORM(opcode##_RI, ({ x = INT(b); y = code->constant; INT(a) = (value); }));
#define TVM_BRANCH(opcode, operator)					\
	FORM(opcode, JUMP_IF(ANY_INT(a) operator ANY_INT(b)));		\
	FORM(opcode##_RR, JUMP_IF(INT(a) operator INT(b)));		\
	FORM(opcode##_RI, JUMP_IF(INT(a) operator code->constant));
#define TVM_FUSE(first, second) first##__##second: DO_##first; code++; goto second;
#define TVM_FORM(name)
#include "bytecode/interpreter/forms.def"

	FORM(JUMP, JUMP_IF(true));
	FORM(SET, DO_SET);
	FORM(MOVE, INT(a) = ANY_INT(b));
	FORM(PID, DO_PID);
	FORM(TID, DO_TID);
	FORM(REGISTER, INT(a) = *(unsigned long *)((char *)context->registers + code->b));
	FORM(INTR, WITH_LIST(code->intrinsic(context, NULL)));
	FORM(INTR_I, WITH_LIST(code->intrinsic(context, &INT(a))));
	FORM(INTR_S, MAKE_TEXT(code->intrinsic(context, text)));

	FORM(MOVE_S, tvm_text_copy(TEXT(a), ANY_TEXT(b)));
	FORM(CONCAT, tvm_concat(context, TEXT(a), ANY_TEXT(b), ANY_TEXT(c)));
	FORM(COMPARE, DO_COMPARE);
	FORM(MATCH, TRY(tvm_match(context, code->object, ANY_TEXT(b), &INT(a))));
	FORM(PRINT, DO_PRINT);
	FORM(FORMAT, MAKE_TEXT(tvm_sprint(context, code->object, text)));

	FORM(LOCK, DO_LOCK);
	FORM(GLOAD, INT(a) = *(s64 *)code->object);
	FORM(GSTORE, DO_GSTORE);
	FORM(GADD, *(u64 *)code->object += ANY_INT(a));
	FORM(COUNTER_LOAD, INT(a) = tvm_counter_get(context->machine, code->b));
	FORM(COUNTER_STORE, tvm_counter_set(context->machine, code->b, ANY_INT(a)));
	FORM(COUNTER_ADD, DO_COUNTER_ADD);
	FORM(GLOAD_S, tvm_text_copy(TEXT(a), code->object));
	FORM(GSTORE_S, tvm_text_copy(code->object, ANY_TEXT(a)));

	FORM(AGET, INT(a) = tvm_array_get(ARRAY, KEYED(tvm_array_find)));
	FORM(AGET_S, tvm_text_copy(TEXT(a), tvm_value(ARRAY, 0, KEYED(tvm_array_find))));
	FORM(ASET, DO_ASET);
	FORM(ASET_S, tvm_text_copy(tvm_value(ARRAY, 0, KEYED(tvm_array_insert)), ANY_TEXT(a)));
	FORM(AADD, DO_AADD);
	FORM(ASAMPLE, DO_ASAMPLE);
	FORM(ADELETE, DO_ADELETE);
	FORM(ACLEAR, TRY(tvm_array_purge(context, ARRAY, 0)));
	FORM(APURGE, WITH_LIST(tvm_array_purge(context, ARRAY, code->a)));
	FORM(ASORT, TRY(tvm_array_sort(context, ARRAY, code->a, code->b, ANY_INT(c))));
	FORM(AFIND, DO_AFIND);
	FORM(AFIRST, INT(a) = tvm_entry(ARRAY, 0)->next);
	FORM(ANEXT, ({ cursor = AT(b); INT(a) = cursor ? tvm_entry(ARRAY, cursor)->next : 0; }));
	FORM(AKEY, INT(a) = *(s64 *)KEY(AT(b)));
	FORM(AKEY_S, tvm_text_copy(TEXT(a), (struct tvm_text *)KEY(AT(b))));
	FORM(AVALUE, INT(a) = tvm_array_get(ARRAY, AT(b)));
	FORM(AVALUE_S, tvm_text_copy(TEXT(a), tvm_value(ARRAY, 0, AT(b))));
	FORM(EXTRACT, TRY(tvm_aggregate_extract(context, ARRAY, AT(b), code->c, &INT(a))));
	FORM(BUCKET, TRY(tvm_aggregate_bucket(context, ARRAY, AT(b), ANY_INT(c), &INT(a))));
	FORM(HPRINT, TRY(tvm_aggregate_draw(context, ARRAY, AT(a), NULL)));
	FORM(HFORMAT, TRY(tvm_aggregate_draw(context, ARRAY, AT(b), TEXT(a))));

	FORM(ELOAD, INT(a) = *(s64 *)SLOT(b));
	FORM(ESTORE, *(s64 *)SLOT(a) = ANY_INT(b));
	FORM(ELOAD_S, tvm_text_copy(TEXT(a), (struct tvm_text *)SLOT(b)));
	FORM(ESTORE_S, tvm_text_copy((struct tvm_text *)SLOT(a), ANY_TEXT(b)));

WORD:
	if (unlikely(code->b >= ((struct tvm_words *)context->event)->count))
		goto INTR_I;
	INT(a) = ((struct tvm_words *)context->event)->words[code->b];
	NEXT;

ASEEK:
	gather(context, frame, code);
	cursor = AT(b);
	INT(a) = CURSOR(tvm_array_seek(context, ARRAY, cursor, code->c));
	NEXT;

ADDRESS:
	x = READ_ONCE(*(unsigned long *)code->object);
	if (!x)
		TRY(tvm_fail(context, "the variable's module is not loaded, or has no such symbol"));
	INT(a) = x;
	NEXT;

DIV:
MOD:
	x = ANY_INT(b);
	y = ANY_INT(c);
	if (unlikely(!y))
		TRY(tvm_fail(context, "division by 0"));
	INT(a) = code->form == TVM_FORM_DIV ? tvm_div(x, y) : tvm_mod(x, y);
	NEXT;

CALL:
CALL_I:
CALL_S:
	TRY(enter(context, frame, code));
	frame += code->b;
	code = ((const struct tvm_routine *)code->object)->code;
	DISPATCH;

RET_I:
	*(s64 *)(HEADER->caller + HEADER->call->a) = ANY_INT(a);
	goto RET;
RET_S:
	tvm_text_copy((struct tvm_text *)(HEADER->caller + HEADER->call->a), ANY_TEXT(a));
RET:
	if (likely(!HEADER->depth))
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

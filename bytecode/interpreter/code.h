/* SPDX-License-Identifier: GPL-2.0-or-later */
/* checkpatch-ignore: COMPLEX_MACRO */
/* Instructions as the interpreter runs them: one for each in the file, with nothing left to decode. */
#ifndef TVM_CODE_H
#define TVM_CODE_H

#include "bytecode/intrinsics/intrinsics.h"

/* The shapes of keys that have forms: what(opcode, name, how many keys, which are texts, ...). */
#define TVM_EACH_SHAPE(what, opcode, ...)						\
	what(opcode, I, 1, 0, __VA_ARGS__) what(opcode, T, 1, 1, __VA_ARGS__)		\
	what(opcode, II, 2, 0, __VA_ARGS__) what(opcode, TI, 2, 1, __VA_ARGS__)		\
	what(opcode, IT, 2, 2, __VA_ARGS__) what(opcode, TT, 2, 3, __VA_ARGS__)

/* An opcode's general form has the opcode's number. */
enum tvm_form {
#define TVM_OPCODE(name, ...) TVM_FORM_##name,
#include "bytecode/isa/opcodes.def"
#undef TVM_OPCODE
#define TVM_FORM(name) TVM_FORM_##name,
#include "bytecode/interpreter/each_form.def"
#undef TVM_FORM
	TVM_FORM_COUNT
};

/* A reference is a register's offset in the frame, or a constant's in the pool with this set. */
#define TVM_CONSTANT 1

/*
 * In a general form, the operands that are references or small numbers fill a, b and c in order.
 * Those that name a global, function, intrinsic, format, table or address become `object`.
 * A jump or call keeps its cost in c, and a call its own frame's size in b.
 * An intrinsic or format sets c if its string result must not go straight to the register.
 */
struct tvm_code {
	u8 form;
	/* The form before fusing, which is what the other engines go by. */
	u8 plain_form;
	u16 count;
	u32 a;
	u32 b;
	u32 c;
	union {
		s64 constant;
		void *object;
		tvm_intrinsic_fn *intrinsic;
	};
	union {
		const struct tvm_code *target;
		const u32 *list;
	};
};

/* A frame is this, the integer registers, and the string registers. */
struct tvm_frame {
	const struct tvm_code *call;
	char *caller;
	/* 0 for a handler's frame, whose header is never written. */
	u32 depth;
	/* The interpreter goes on in the caller, rather than returning. */
	u32 interpreted_caller;
} __aligned(8);

struct tvm_routine {
	const struct tvm_code *code;
	tvm_run_fn *run;
	enum tvm_engine engine;
	u32 frame_size;
	u32 strings_offset;
	u32 int_parameters;
	/* What a call costs. */
	u32 steps;
	/* Those of its own instructions alone. */
	struct tvm_uses uses;
	bool calls;
	bool is_called;
};

/* Fills in the machine's code, routines and constants, and what its contexts need. */
bool tvm_expand(struct tvm_machine *machine, struct tvm_refusal *refusal);

/* Turns general forms into faster ones. */
void tvm_specialize(struct tvm_machine *machine, const struct tvm_instruction *instruction,
		    struct tvm_code *code);
/* The locks that a handler writes under while others may run. No other lock is worth taking. */
u32 tvm_contended_locks(const struct tvm_image *image);
/* For an instruction that has been specialized. */
struct tvm_uses tvm_uses_of(const struct tvm_machine *machine,
			    const struct tvm_instruction *instruction, const struct tvm_code *code);
void tvm_fuse(struct tvm_code *code, u32 count);

tvm_run_fn tvm_interpret;

/* Makes the frame for a call, and pays for it. */
enum tvm_outcome tvm_enter(struct tvm_context *context, const struct tvm_code *code, char *frame,
			   bool interpreted);

/* Finds the guard for an error. True if the context's `resume` says where to go on. */
bool tvm_unwind(struct tvm_context *context, const struct tvm_code *code, char *frame,
		enum tvm_outcome outcome);

/*
 * For compiled code. Each function of the program is one tvm_run_fn, whose frame is the context's
 * `frame`. When an instruction fails, it goes to that instruction's guard if there is one and the
 * outcome is TVM_FAILED, and otherwise returns the outcome.
 */

/* Calls deeper than this are interpreted, since compiled ones use the kernel's stack. */
#define TVM_COMPILED_DEPTH 4

/* Notes where an error arose, and hands back the outcome. Those below do this themselves. */
enum tvm_outcome tvm_locate(struct tvm_context *context, const struct tvm_code *code, char *frame,
			    enum tvm_outcome outcome);

typedef enum tvm_outcome tvm_operation_fn(struct tvm_context *context, const struct tvm_code *code,
					  char *frame);

/* By plain form: those of operations.def, the calls, and the copying that `ret.s` does. */
extern tvm_operation_fn *const tvm_operations[TVM_FORM_COUNT];
tvm_operation_fn tvm_call;
/* For a jump whose cost has taken the budget below 0. */
tvm_operation_fn tvm_overdraw;

/* Hits may be running. Sites go on with the old engine until tvm_adopt_engines(). */
void tvm_set_engine(struct tvm_routine *routine, enum tvm_engine engine, tvm_run_fn *run);
void tvm_adopt_engines(struct tvm_machine *machine);

#endif

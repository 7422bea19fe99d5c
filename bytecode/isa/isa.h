/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The vocabularies of the virtual machine, each derived from its one table. */
#ifndef TVM_ISA_H
#define TVM_ISA_H

#include "bytecode/platform/base.h"

TVM_BEGIN_C

/*
 * Operand letters:
 *   D  integer register, written        I  integer register or constant, read
 *   T  string register, written         S  string register or constant, read
 *   L  instruction of this function     F  function            N  intrinsic
 *   P  string that is a format          X  regex table         Y  address
 *   G  integer global                   H  string global       A  any array
 *   i  array of integers                s  array of strings    a  array of aggregates
 *   h  array of aggregates with a histogram
 *   k  key position, from 0             M  mask of key positions
 *   E  enum tvm_figure                  O  sort column         B  0 or 1
 *   e  integer entry slot               f  string entry slot
 *   *  any number of I and S: the arguments, or the keys (those in the mask, if there is one)
 *
 * Any operand may name the same register as another. An instruction that fails leaves its
 * destination as it was.
 */

/* Control never reaches the next instruction. */
#define TVM_OP_STOPS	0x01
/* May raise an error. So may any backward jump, when the budget is spent. */
#define TVM_OP_FAILS	0x02
/* How the instruction uses its global; see tvm_access_needs(). */
#define TVM_OP_READS	0x04
#define TVM_OP_WRITES	0x08
#define TVM_OP_ADDS	0x10

/* A call of an intrinsic with no TVM_FX_ACTS may be dropped when its result is unused. */
#define TVM_FX_ACTS	0x01
#define TVM_FX_FAILS	0x02
/* Allowed only in guru mode. */
#define TVM_FX_GURU	0x04
/* It looks in the hit's registers for where the hit is. Without this they may not be saved. */
#define TVM_FX_PLACE	0x08
#define TVM_FX_DANGEROUS (TVM_FX_ACTS | TVM_FX_FAILS | TVM_FX_GURU)

/* What a kind of site offers, and what a function needs. */
#define TVM_CONTEXT_REGISTERS	0x01
/* Slots that last from a function's entry to its return. */
#define TVM_CONTEXT_ENTRY	0x02
/* Process context, while no other handler of the script runs. */
#define TVM_CONTEXT_ALONE	0x04
/* Words that describe the event, such as its arguments. */
#define TVM_CONTEXT_WORDS	0x08
/* A text that a process sends to the script, or asks of it. */
#define TVM_CONTEXT_REQUEST	0x10
#define TVM_CONTEXT_ALL		0x1f

#define TVM_MAX_EVENT_WORDS	24

#define TVM_SYSCALL_EVERY_CALL		(-1)
#define TVM_SYSCALL_BOTH_ABIS		2
/* A site behind i386's socketcall or ipc has the call's code this far above the gate's number. */
#define TVM_SYSCALL_SUBCALL_SHIFT	24

enum tvm_syscall_word {
	TVM_SYSCALL_NUMBER,
	/* Six of them. At the return they are as they were, unless the call was an exec. */
	TVM_SYSCALL_ARGUMENTS,
	/* 1 for a 32-bit call on a 64-bit kernel, or for one of ARM's old ABI. */
	TVM_SYSCALL_COMPAT = TVM_SYSCALL_ARGUMENTS + 6,
	/* Only at the return. Of a compat call's results, only an error is sign-extended. */
	TVM_SYSCALL_RESULT,
	TVM_SYSCALL_WORDS
};

/* The bits of a process site's `amount`. */
#define TVM_PROCESS_END		0x1
#define TVM_PROCESS_THREAD	0x2

enum tvm_opcode {
#define TVM_OPCODE(name, ...) TVM_##name,
#include "bytecode/isa/opcodes.def"
#undef TVM_OPCODE
	TVM_OPCODE_COUNT
};

enum tvm_intrinsic {
#define TVM_INTRINSIC(name, ...) TVM_INTRINSIC_##name,
#include "bytecode/isa/intrinsics.def"
#undef TVM_INTRINSIC
	TVM_INTRINSIC_COUNT
};

enum tvm_probe_kind {
#define TVM_PROBE_KIND(name, ...) TVM_PROBE_##name,
#include "bytecode/isa/probe_kinds.def"
#undef TVM_PROBE_KIND
	TVM_PROBE_KIND_COUNT
};

enum tvm_figure {
	TVM_FIGURE_COUNT,
	TVM_FIGURE_SUM,
	TVM_FIGURE_MIN,
	TVM_FIGURE_MAX,
	TVM_FIGURE_AVG,
	TVM_FIGURE_VARIANCE,
	TVM_FIGURES
};

/* A sort column is a key position, or this: plus an enum tvm_figure, for aggregates. */
#define TVM_SORT_VALUE 16

struct tvm_opcode_info {
	const char *mnemonic;
	const char *operands;
	u32 flags;
};

struct tvm_intrinsic_info {
	const char *name;
	const char *result;
	const char *arguments;
	u16 flags;
	u16 context;
};

struct tvm_probe_kind_info {
	const char *name;
	u32 context;
};

extern const struct tvm_opcode_info tvm_opcodes[TVM_OPCODE_COUNT];
extern const struct tvm_intrinsic_info tvm_intrinsics[TVM_INTRINSIC_COUNT];
extern const struct tvm_probe_kind_info tvm_probe_kinds[TVM_PROBE_KIND_COUNT];

/*
 * Each global names one of 32 locks.
 *
 * Globals under the per-CPU lock keep a value for each CPU. Holding it to read lets a handler add
 * to its own CPU's values; holding it to write excludes every CPU and allows anything.
 * Globals under the last lock change only in handlers that run alone, so it is never taken.
 * The others are reader-writer locks.
 */
#define TVM_LOCK_PER_CPU	0
#define TVM_LOCK_NONE		31

struct tvm_lock_set {
	u32 reads;
	u32 writes;
};

/* The locks that an instruction with these flags needs, for a global under this lock. */
struct tvm_lock_set tvm_access_needs(u32 opcode_flags, u32 lock);

/* Whether a letter stands for registers or constants. */
static inline bool tvm_is_value_operand(char letter)
{
	return letter == 'D' || letter == 'T' || letter == 'I' || letter == 'S' || letter == '*';
}

/* Whether a letter names a global. */
bool tvm_is_global_operand(char letter);

TVM_END_C

#endif

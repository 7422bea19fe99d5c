/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Writes the eBPF for one piece of a function. A piece is written twice: first with nowhere to put
 * it, which finds its size and its labels.
 */
#ifndef TAPVM_JIT_ASSEMBLER_H
#define TAPVM_JIT_ASSEMBLER_H

#include <linux/filter.h>

#include "bytecode/interpreter/code.h"

/* Both outlive calls. 32-bit ARM keeps only the first in machine registers. */
#define R_FRAME		BPF_REG_6
#define R_CONTEXT	BPF_REG_7
/* Free within one instruction. */
#define R_LEFT		BPF_REG_0
#define R_RIGHT		BPF_REG_1

/* Whether an eBPF call hands over pointers as C does. */
#define PASSES_POINTERS	(BITS_PER_LONG == 64)
#define POINTER_SIZE	(sizeof(void *) == 8 ? BPF_DW : BPF_W)
#define IN_CONTEXT(member) offsetof(struct tvm_context, member)

/* Each of the program's instructions has these. */
enum tapvm_label_kind {
	LABEL_START,
	LABEL_END,
	/* Where it goes if it fails. */
	LABEL_FAILURE,
	/* At the head of a loop, once its registers are loaded. */
	LABEL_BODY,
	/* Where a jump that leaves such a loop stores them. */
	LABEL_LEAVE,
	LABEL_KINDS
};

struct tapvm_label {
	u32 position;
	bool used;
};

#define TAPVM_MOST_HELD 5

/* A register of the script that an eBPF register stands for. */
struct tapvm_held {
	u32 reference;
	u8 home;
	bool written;
};

struct tapvm_assembler {
	const struct tvm_machine *machine;
	/* The piece's instructions. */
	const struct tvm_code *first;
	const struct tvm_code *end;
	struct tapvm_label *labels;
	/* The function is only ever a handler, and so needs no R_FRAME to find its frame. */
	bool has_first_frame;

	struct bpf_insn *output;
	u32 count;
	/* An offset or an address was out of eBPF's reach. */
	bool failed;

	/* The script's register whose value R_LEFT has too, or 0. */
	u32 in_left;
	struct tapvm_held held[TAPVM_MOST_HELD];
	u32 held_count;
	/* If set, gives the register to write for each one named. */
	const u8 *renaming;
};

static inline struct tapvm_label *tapvm_label(struct tapvm_assembler *out,
					      const struct tvm_code *code, enum tapvm_label_kind kind)
{
	return &out->labels[(code - out->first) * LABEL_KINDS + kind];
}

void tapvm_emit(struct tapvm_assembler *out, struct bpf_insn instruction);
void tapvm_place(struct tapvm_assembler *out, struct tapvm_label *label);
/* Fills in the jump's offset. */
void tapvm_emit_jump(struct tapvm_assembler *out, struct bpf_insn jump, struct tapvm_label *label);
void tapvm_emit_call(struct tapvm_assembler *out, const void *function);
void tapvm_emit_number(struct tapvm_assembler *out, u8 to, s64 number);

static inline void tapvm_emit_pointer(struct tapvm_assembler *out, u8 to, const void *pointer)
{
	tapvm_emit_number(out, to, (unsigned long)pointer);
}

/* Whether a reference is to a constant that an eBPF instruction can hold. */
bool tapvm_is_immediate(const struct tapvm_assembler *out, u32 reference, s32 *value);
/* The eBPF register that stands for one of the script's, or `otherwise`. */
u8 tapvm_home_of(const struct tapvm_assembler *out, u32 reference, u8 otherwise);

/* These two pass by any home that the register has. */
void tapvm_emit_frame_load(struct tapvm_assembler *out, u8 to, u32 reference);
void tapvm_emit_frame_store(struct tapvm_assembler *out, u32 reference, u8 from);

void tapvm_emit_load(struct tapvm_assembler *out, u8 to, u32 reference);
/* Returns an eBPF register that has the value: its home, or else `scratch`. */
u8 tapvm_emit_use(struct tapvm_assembler *out, u8 scratch, u32 reference);
void tapvm_emit_store(struct tapvm_assembler *out, u32 reference, u8 from);
/* Not while registers are held. */
void tapvm_emit_address(struct tapvm_assembler *out, u8 to, u32 reference);

#endif

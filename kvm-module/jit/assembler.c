// SPDX-License-Identifier: GPL-2.0-or-later
#include "kvm-module/jit/assembler.h"

static bool writes_left(struct bpf_insn instruction)
{
	u8 class = BPF_CLASS(instruction.code);

	if (instruction.code == (BPF_JMP | BPF_CALL))
		return true;
	return instruction.dst_reg == R_LEFT &&
	       (class == BPF_ALU || class == BPF_ALU64 || class == BPF_LD || class == BPF_LDX);
}

static struct bpf_insn renamed(struct bpf_insn instruction, const u8 *renaming)
{
	u8 class = BPF_CLASS(instruction.code);

	/* A code of 0 is the second half of a wide number. */
	if (!instruction.code || instruction.code == (BPF_JMP | BPF_JA))
		return instruction;
	instruction.dst_reg = renaming[instruction.dst_reg];
	if (class == BPF_LDX || class == BPF_STX ||
	    (class != BPF_LD && class != BPF_ST && BPF_SRC(instruction.code) == BPF_X))
		instruction.src_reg = renaming[instruction.src_reg];
	return instruction;
}

void tapvm_emit(struct tapvm_assembler *out, struct bpf_insn instruction)
{
	if (writes_left(instruction))
		out->in_left = 0;
	if (out->renaming)
		instruction = renamed(instruction, out->renaming);
	if (out->output)
		out->output[out->count] = instruction;
	out->count++;
}

void tapvm_place(struct tapvm_assembler *out, struct tapvm_label *label)
{
	label->position = out->count;
	out->in_left = 0;
}

void tapvm_emit_jump(struct tapvm_assembler *out, struct bpf_insn jump, struct tapvm_label *label)
{
	label->used = true;
	jump.off = label->position - out->count - 1;
	tapvm_emit(out, jump);
}

void tapvm_emit_call(struct tapvm_assembler *out, const void *function)
{
	long distance = (unsigned long)function - (unsigned long)__bpf_call_base;

	out->failed |= distance != (s32)distance;
	tapvm_emit(out, BPF_RAW_INSN(BPF_JMP | BPF_CALL, 0, 0, 0, distance));
}

void tapvm_emit_number(struct tapvm_assembler *out, u8 to, s64 number)
{
	const struct bpf_insn wide[] = { BPF_LD_IMM64(to, number) };

	if (number == (s32)number) {
		tapvm_emit(out, BPF_MOV64_IMM(to, number));
	} else {
		tapvm_emit(out, wide[0]);
		tapvm_emit(out, wide[1]);
	}
}

static const void *constant_at(const struct tapvm_assembler *out, u32 reference)
{
	return out->machine->constants + reference - TVM_CONSTANT;
}

bool tapvm_is_immediate(const struct tapvm_assembler *out, u32 reference, s32 *value)
{
	if (!(reference & TVM_CONSTANT))
		return false;
	*value = *(const s64 *)constant_at(out, reference);
	return *value == *(const s64 *)constant_at(out, reference);
}

u8 tapvm_home_of(const struct tapvm_assembler *out, u32 reference, u8 otherwise)
{
	u32 i;

	for (i = 0; i < out->held_count; i++)
		if (out->held[i].reference == reference)
			return out->held[i].home;
	return otherwise;
}

static u8 frame_base(const struct tapvm_assembler *out)
{
	return out->has_first_frame ? R_CONTEXT : R_FRAME;
}

static s32 frame_offset(struct tapvm_assembler *out, u32 reference, u32 most)
{
	u64 offset = (u64)reference + (out->has_first_frame ? sizeof(struct tvm_context) : 0);

	out->failed |= offset > most;
	return offset;
}

void tapvm_emit_frame_load(struct tapvm_assembler *out, u8 to, u32 reference)
{
	tapvm_emit(out, BPF_LDX_MEM(BPF_DW, to, frame_base(out), frame_offset(out, reference, S16_MAX)));
}

void tapvm_emit_frame_store(struct tapvm_assembler *out, u32 reference, u8 from)
{
	tapvm_emit(out,
		   BPF_STX_MEM(BPF_DW, frame_base(out), from, frame_offset(out, reference, S16_MAX)));
}

void tapvm_emit_load(struct tapvm_assembler *out, u8 to, u32 reference)
{
	u8 from = tapvm_home_of(out, reference, reference == out->in_left ? R_LEFT : R_FRAME);

	if (reference & TVM_CONSTANT)
		tapvm_emit_number(out, to, *(const s64 *)constant_at(out, reference));
	else if (from == R_FRAME)
		tapvm_emit_frame_load(out, to, reference);
	else if (from != to)
		tapvm_emit(out, BPF_MOV64_REG(to, from));
}

u8 tapvm_emit_use(struct tapvm_assembler *out, u8 scratch, u32 reference)
{
	u8 home = tapvm_home_of(out, reference, scratch);

	tapvm_emit_load(out, home, reference);
	return home;
}

void tapvm_emit_store(struct tapvm_assembler *out, u32 reference, u8 from)
{
	u8 home = tapvm_home_of(out, reference, R_FRAME);

	if (home != R_FRAME) {
		if (home != from)
			tapvm_emit(out, BPF_MOV64_REG(home, from));
		return;
	}
	tapvm_emit_frame_store(out, reference, from);
	if (from == R_LEFT)
		out->in_left = reference;
	else if (out->in_left == reference)
		out->in_left = 0;
}

void tapvm_emit_address(struct tapvm_assembler *out, u8 to, u32 reference)
{
	if (reference & TVM_CONSTANT) {
		tapvm_emit_pointer(out, to, constant_at(out, reference));
		return;
	}
	/* In this order, 32-bit ARM needs no spare pair of registers for the constant. */
	tapvm_emit(out, BPF_MOV64_IMM(to, frame_offset(out, reference, S32_MAX)));
	tapvm_emit(out, BPF_ALU64_REG(BPF_ADD, to, frame_base(out)));
}

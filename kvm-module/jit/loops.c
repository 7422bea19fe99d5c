// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Loops of simple instructions. They keep the script's registers, and the budget, in eBPF's.
 *
 * One that counts up by 1 does not touch the budget on each turn: it is cut short at the last turn
 * that the budget covers, and pays as it leaves. Either way, the jump that the budget does not
 * cover is the ordinary one that follows, so it runs out just where the interpreter's would.
 */
#include "kvm-module/jit/translate.h"

#define LONGEST_LOOP 128

static const u8 homes[] = { BPF_REG_2, BPF_REG_3, BPF_REG_4, BPF_REG_5, BPF_REG_8, BPF_REG_9 };

/*
 * 32-bit ARM keeps all registers but 0, 1 and 6 on the stack. A loop that has a home for every value
 * seldom needs those three for their usual jobs, so they trade places with the first homes.
 */
static const u8 homes_first[MAX_BPF_REG] = { 2, 3, 0, 1, 6, 5, 4, 7, 8, 9, 10 };

struct loop {
	const struct tvm_code *head;
	const struct tvm_code *foot;
	/* The script's register that counts the turns, or 0. It is the first held. */
	u32 counter;
	/* The eBPF register with the counter's bound, or with no counter the budget. */
	u8 keeper;
	const u8 *renaming;
};

static bool operands_of(const struct tvm_code *code, u32 *written, u32 read[2])
{
	if (tapvm_is_simple(code, written, read))
		return true;
	if (tapvm_is_jump(code) && code->plain_form != TVM_FORM_JUMP) {
		read[0] = code->a;
		read[1] = code->b;
	}
	return tapvm_is_jump(code);
}

const struct tvm_code *tapvm_tight_loop_at(const struct tapvm_function *function,
					   const struct tvm_code *head, const struct tvm_code *end)
{
	const struct tvm_code *code, *furthest = head;
	u32 written, read[2];

	if (!tapvm_sources_of(function, head)->last || tapvm_sources_of(function, head)->last < head)
		return NULL;
	for (code = head; code < end && code - head < LONGEST_LOOP; code++) {
		const struct tapvm_sources *sources = tapvm_sources_of(function, code);

		if (!operands_of(code, &written, read))
			return NULL;
		if (code != head && sources->first) {
			if (sources->first < head)
				return NULL;
			furthest = max(furthest, sources->last);
		}
		if (tapvm_is_jump(code) && code->target <= code)
			return code->target == head && furthest <= code ? code : NULL;
	}
	return NULL;
}

static u32 find_counter(const struct tapvm_function *function, const struct loop *loop)
{
	const struct tvm_code *foot = loop->foot, *step = foot - 1, *code;
	u32 written, read[2];

	if (foot->plain_form != TVM_FORM_JLT_RR && foot->plain_form != TVM_FORM_JLT_RI &&
	    foot->plain_form != TVM_FORM_JLE_RR && foot->plain_form != TVM_FORM_JLE_RI)
		return 0;
	if (foot == loop->head || tapvm_sources_of(function, foot)->first || foot->a == foot->b ||
	    step->plain_form != TVM_FORM_ADD_RI || step->constant != 1 || step->a != foot->a ||
	    step->b != foot->a)
		return 0;
	for (code = loop->head; code < step; code++)
		if (tapvm_is_simple(code, &written, read) && (written == foot->a || written == foot->b))
			return 0;
	return foot->a;
}

/* False if there is no home left for it. */
static bool hold(struct tapvm_assembler *out, u32 reference, bool written)
{
	struct tapvm_held *held = out->held;

	if (!reference || reference & TVM_CONSTANT)
		return true;
	while (held < out->held + out->held_count && held->reference != reference)
		held++;
	if (held == out->held + TAPVM_MOST_HELD)
		return false;
	if (held == out->held + out->held_count)
		*held = (struct tapvm_held){ reference, homes[out->held_count++], false };
	held->written |= written;
	return true;
}

static void choose_homes(struct tapvm_assembler *out, struct loop *loop)
{
	bool all = hold(out, loop->counter, true);
	const struct tvm_code *code;
	u32 written, read[2];

	for (code = loop->head; code < loop->foot + !loop->counter; code++) {
		operands_of(code, &written, read);
		all &= hold(out, read[0], false);
		all &= hold(out, read[1], false);
		all &= hold(out, written, true);
	}
	if (BITS_PER_LONG == 32 && all)
		loop->renaming = homes_first;
	else if (BITS_PER_LONG == 32)
		out->held_count = 1;
	loop->keeper = homes[out->held_count];
}

/* With a renaming, the frame's address has to move to its new register, and later back. */
static void emit_renaming(struct tapvm_assembler *out, const struct loop *loop, bool entering)
{
	if (!loop->renaming)
		return;
	out->renaming = entering ? loop->renaming : NULL;
	out->in_left = 0;
	tapvm_emit(out, BPF_MOV64_REG(R_FRAME, loop->renaming[R_FRAME]));
}

static void emit_entering(struct tapvm_assembler *out, const struct loop *loop)
{
	u32 count = out->held_count;

	emit_renaming(out, loop, true);
	for (out->held_count = 0; out->held_count < count; out->held_count++)
		tapvm_emit_load(out, out->held[out->held_count].home,
				out->held[out->held_count].reference);
	tapvm_emit(out, BPF_LDX_MEM(BPF_W, loop->keeper, R_CONTEXT, IN_CONTEXT(budget)));
}

/* The keeper becomes the lesser of the loop's own bound and the first count not paid for. */
static void emit_bound(struct tapvm_assembler *out, const struct loop *loop)
{
	u32 cost = loop->foot->c;

	if (is_power_of_2(cost))
		tapvm_emit(out, BPF_ALU32_IMM(BPF_RSH, loop->keeper, ilog2(cost)));
	else
		tapvm_emit(out, BPF_ALU32_IMM(BPF_DIV, loop->keeper, cost));
	tapvm_emit(out, BPF_ALU64_IMM(BPF_ADD, loop->keeper, 1));
	tapvm_emit(out, BPF_ALU64_REG(BPF_ADD, loop->keeper, out->held[0].home));
	tapvm_emit_load(out, R_RIGHT, loop->foot->b);
	tapvm_emit(out, BPF_JMP_REG(BPF_JSLE, loop->keeper, R_RIGHT, 1));
	tapvm_emit(out, BPF_MOV64_REG(loop->keeper, R_RIGHT));
}

/* `stepped` says that the counter has been raised since the last jump back. */
static void emit_leaving(struct tapvm_assembler *out, const struct loop *loop, bool stepped)
{
	const struct tapvm_held *held;

	out->renaming = loop->renaming;
	if (loop->counter) {
		/* The frame still has the counter's first value. */
		tapvm_emit_frame_load(out, R_RIGHT, loop->counter);
		tapvm_emit(out, BPF_ALU64_REG(BPF_SUB, R_RIGHT, out->held[0].home));
		if (stepped)
			tapvm_emit(out, BPF_ALU64_IMM(BPF_ADD, R_RIGHT, 1));
		tapvm_emit(out, BPF_ALU32_IMM(BPF_MUL, R_RIGHT, loop->foot->c));
		tapvm_emit(out, BPF_LDX_MEM(BPF_W, loop->keeper, R_CONTEXT, IN_CONTEXT(budget)));
		tapvm_emit(out, BPF_ALU32_REG(BPF_ADD, loop->keeper, R_RIGHT));
	}
	tapvm_emit(out, BPF_STX_MEM(BPF_W, R_CONTEXT, loop->keeper, IN_CONTEXT(budget)));
	for (held = out->held; held < out->held + out->held_count; held++)
		if (held->written)
			tapvm_emit_frame_store(out, held->reference, held->home);
	emit_renaming(out, loop, false);
}

static void emit_turn(struct tapvm_assembler *out, const struct loop *loop)
{
	struct tapvm_label *body = tapvm_label(out, loop->head, LABEL_BODY);
	struct tapvm_label *leave = tapvm_label(out, loop->foot, LABEL_LEAVE);

	if (loop->counter) {
		/* 32-bit ARM fetches a left operand from its stack in one load, and a right in two. */
		tapvm_emit_jump(out, BPF_JMP_REG(BPF_JSGT, loop->keeper, out->held[0].home, 0), body);
		return;
	}
	tapvm_emit_test(out, loop->foot, true, leave);
	tapvm_emit(out, BPF_ALU32_IMM(BPF_SUB, loop->keeper, loop->foot->c));
	tapvm_emit_jump(out, BPF_JMP32_IMM(BPF_JSGE, loop->keeper, 0, 0), body);
	tapvm_emit(out, BPF_ALU32_IMM(BPF_ADD, loop->keeper, loop->foot->c));
	tapvm_place(out, leave);
}

static bool leaves(const struct loop *loop, const struct tvm_code *code)
{
	return tapvm_is_jump(code) && code->target > loop->foot;
}

static void emit_side_exits(struct tapvm_assembler *out, const struct loop *loop)
{
	struct tapvm_label *past = tapvm_label(out, loop->foot, LABEL_BODY);
	const struct tvm_code *code;
	bool any = false;

	for (code = loop->head; code < loop->foot; code++) {
		if (!leaves(loop, code))
			continue;
		if (!any)
			tapvm_emit_jump(out, BPF_JMP_A(0), past);
		any = true;
		tapvm_place(out, tapvm_label(out, code, LABEL_LEAVE));
		emit_leaving(out, loop, false);
		tapvm_emit_goto(out, code->target);
	}
	if (any)
		tapvm_place(out, past);
}

void tapvm_emit_tight_loop(struct tapvm_assembler *out, const struct tapvm_function *function,
			   const struct tvm_code *head, const struct tvm_code *foot)
{
	struct loop loop = { .head = head, .foot = foot };
	const struct tvm_code *code;

	loop.counter = find_counter(function, &loop);
	choose_homes(out, &loop);
	emit_entering(out, &loop);
	if (loop.counter)
		emit_bound(out, &loop);

	tapvm_place(out, tapvm_label(out, head, LABEL_BODY));
	for (code = head; code <= foot; code++) {
		if (code != head && tapvm_sources_of(function, code)->first)
			tapvm_place(out, tapvm_label(out, code, LABEL_START));
		if (code == foot)
			emit_turn(out, &loop);
		else if (leaves(&loop, code))
			tapvm_emit_test(out, code, false, tapvm_label(out, code, LABEL_LEAVE));
		else if (tapvm_is_jump(code))
			tapvm_emit_test(out, code, false, tapvm_label(out, code->target, LABEL_START));
		else
			tapvm_emit_simple(out, code);
	}
	emit_leaving(out, &loop, true);
	emit_side_exits(out, &loop);
	out->held_count = 0;
}

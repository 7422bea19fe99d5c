// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Follows a function's paths in one forward pass, tracking what is certain on all of them: which
 * registers are written, and whether the locks are held. Such facts are never lost along a path,
 * so a backward jump needs no second pass, only a check that it brings all that its target assumed.
 */
#include "bytecode/verifier/checks.h"

#define MAX_FACT_BYTES	(64U << 20)
#define FACT_LOCKED	0

struct flow {
	struct tvm_subject *subject;
	u32 words;
	/* For each instruction, the number of its set in `sets` if it is a target, else 0. */
	u32 *set_of;
	/* Set 0 holds the facts at the instruction under examination. */
	u32 *sets;
};

static void learn(struct flow *flow, u32 fact)
{
	flow->sets[fact / 32] |= 1U << fact % 32;
}

static bool knows(const struct flow *flow, u32 fact)
{
	return flow->sets[fact / 32] >> fact % 32 & 1;
}

static u32 written(const struct flow *flow, bool string, u32 number)
{
	return 1 + (string ? flow->subject->function->int_registers : 0) + number;
}

static u32 *facts_at(const struct flow *flow, u32 label)
{
	return flow->sets + (size_t)flow->set_of[label] * flow->words;
}

static void keep_common(const struct flow *flow, u32 *facts, const u32 *others)
{
	u32 i;

	for (i = 0; i < flow->words; i++)
		facts[i] &= others[i];
}

static bool follow(struct flow *flow, u32 label)
{
	u32 *assumed = facts_at(flow, label);
	u32 i;

	if (label > flow->subject->at - flow->subject->first) {
		keep_common(flow, assumed, flow->sets);
		return true;
	}
	for (i = 0; i < flow->words; i++)
		if (assumed[i] & ~flow->sets[i])
			return tvm_refuse(flow->subject->refusal, TVM_RULE_LOOP,
					  "a backward jump lacks what its target relies on");
	return true;
}

static bool check_operand(struct flow *flow, char letter, const struct tvm_operand *operand)
{
	const struct tvm_subject *subject = flow->subject;
	bool string = operand->kind == TVM_OPERAND_STRING_REGISTER;

	if (letter == 'L')
		return follow(flow, operand->value);
	if (tvm_is_global_operand(letter))
		return knows(flow, FACT_LOCKED) ||
		       subject->image->globals[operand->value].lock == TVM_LOCK_NONE ||
		       tvm_refuse(subject->refusal, TVM_RULE_UNLOCKED,
				  "a global may be used before `lock`");
	if (!tvm_is_value_operand(letter) || (!string && operand->kind != TVM_OPERAND_INT_REGISTER))
		return true;
	return knows(flow, written(flow, string, operand->value)) ||
	       tvm_refuse(subject->refusal, TVM_RULE_UNDEFINED,
			  "register %c%u may be read before it is written", string ? 's' : 'r',
			  (u32)operand->value);
}

static bool step(struct flow *flow)
{
	const struct tvm_subject *subject = flow->subject;
	const struct tvm_instruction *instruction = &subject->image->instructions[subject->at];
	const struct tvm_operand *operands = tvm_operands(subject->image, instruction);
	const struct tvm_opcode_info *opcode = &tvm_opcodes[instruction->opcode];
	const struct tvm_guard *guard = tvm_guard_at(subject->image, subject->at);
	bool writes = opcode->operands[0] == 'D' || opcode->operands[0] == 'T';
	const char *letter = opcode->operands + writes;
	u32 here = subject->at - subject->first;
	u32 i;

	if (flow->set_of[here]) {
		keep_common(flow, flow->sets, facts_at(flow, here));
		keep_common(flow, facts_at(flow, here), flow->sets);
	}
	if (guard)
		follow(flow, guard->target - subject->first);
	for (i = writes; i < instruction->operand_count; i++, letter += *letter != '*')
		if (!check_operand(flow, *letter, &operands[i]))
			return false;
	if (writes)
		learn(flow, written(flow, opcode->operands[0] == 'T', operands[0].value));
	if (instruction->opcode == TVM_LOCK)
		learn(flow, FACT_LOCKED);
	/* No path goes on from here, so it rules nothing out. */
	if (opcode->flags & TVM_OP_STOPS)
		memset(flow->sets, 0xff, flow->words * sizeof(u32));
	else if (here + 1 == subject->function->instruction_count)
		return tvm_refuse(subject->refusal, TVM_RULE_FALLS_OFF,
				  "a function runs past its last instruction");
	return true;
}

/* Returns the number of sets needed. */
static u32 number_targets(struct flow *flow)
{
	const struct tvm_subject *subject = flow->subject;
	const struct tvm_image *image = subject->image;
	u32 count = subject->function->instruction_count;
	u32 sets = 1;
	u32 i;

	for (i = 0; i < count; i++) {
		const struct tvm_instruction *instruction = &image->instructions[subject->first + i];
		const struct tvm_guard *guard = tvm_guard_at(image, subject->first + i);
		const char *letters = tvm_opcodes[instruction->opcode].operands;
		const char *label = strchr(letters, 'L');

		if (label)
			flow->set_of[tvm_operands(image, instruction)[label - letters].value] = 1;
		if (guard)
			flow->set_of[guard->target - subject->first] = 1;
	}
	for (i = 0; i < count; i++)
		if (flow->set_of[i])
			flow->set_of[i] = sets++;
	return sets;
}

static bool walk(struct flow *flow)
{
	struct tvm_subject *subject = flow->subject;
	const struct tvm_function *function = subject->function;
	u64 size = (u64)number_targets(flow) * flow->words * sizeof(u32);
	u32 i;

	flow->sets = size <= MAX_FACT_BYTES ? tvm_port_alloc(size) : NULL;
	if (!flow->sets)
		return tvm_refuse_memory(subject->refusal, "verifying a function", size);
	memset(flow->sets + flow->words, 0xff, size - flow->words * sizeof(u32));
	for (i = 0; i < function->int_parameters; i++)
		learn(flow, written(flow, false, i));
	for (i = 0; i < function->string_parameters; i++)
		learn(flow, written(flow, true, i));
	for (; subject->at < subject->first + function->instruction_count; subject->at++) {
		if (!step(flow))
			return false;
		tvm_port_yield();
	}
	return true;
}

bool tvm_check_flow(struct tvm_subject *subject)
{
	const struct tvm_function *function = subject->function;
	size_t size = function->instruction_count * sizeof(u32);
	struct flow flow = {
		.subject = subject,
		.words = (function->int_registers + function->string_registers) / 32 + 1,
		.set_of = tvm_port_alloc(size),
	};
	bool passed;

	if (!flow.set_of)
		return tvm_refuse_memory(subject->refusal, "verifying a function", size);
	passed = walk(&flow);
	tvm_port_free(flow.sets);
	tvm_port_free(flow.set_of);
	return passed;
}

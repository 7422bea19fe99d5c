// SPDX-License-Identifier: GPL-2.0-or-later
#include "bytecode/verifier/checks.h"

static bool check_function(struct tvm_subject *subject)
{
	u32 end = subject->first + subject->function->instruction_count;

	for (subject->at = subject->first; subject->at < end; subject->at++) {
		if (!tvm_check_instruction(subject))
			return false;
		tvm_port_yield();
	}
	subject->at = subject->first;
	return tvm_check_flow(subject);
}

bool tvm_verify(const struct tvm_image *image, struct tvm_refusal *refusal)
{
	struct tvm_subject subject = { .image = image, .refusal = refusal };
	u32 i;

	if (!tvm_check_declarations(image, refusal))
		return false;
	for (i = 0; i < image->function_count; i++) {
		subject.function = &image->functions[i];
		if (!check_function(&subject)) {
			refusal->instruction = subject.at;
			refusal->offset = image->instructions[subject.at].file_offset;
			return false;
		}
		subject.first += subject.function->instruction_count;
	}
	return true;
}

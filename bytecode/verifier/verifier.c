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

static bool check_functions(struct tvm_subject *subject)
{
	const struct tvm_image *image = subject->image;
	u32 i;

	for (i = 0; i < image->function_count; i++) {
		subject->function = &image->functions[i];
		if (!check_function(subject)) {
			subject->refusal->instruction = subject->at;
			subject->refusal->offset = image->instructions[subject->at].file_offset;
			return false;
		}
		subject->first += subject->function->instruction_count;
	}
	return true;
}

bool tvm_verify(const struct tvm_image *image, struct tvm_refusal *refusal)
{
	struct tvm_subject subject = { .image = image, .refusal = refusal };
	size_t size = image->string_count * sizeof(*subject.formats);
	bool passed;

	if (!tvm_check_declarations(image, refusal))
		return false;
	subject.formats = tvm_port_alloc(size);
	if (!subject.formats)
		return tvm_refuse_memory(refusal, "verifying the program", size);
	passed = check_functions(&subject);
	tvm_port_free(subject.formats);
	return passed;
}

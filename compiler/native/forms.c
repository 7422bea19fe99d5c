// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/native/forms.h"

#include "bytecode/interpreter/code.h"

static const char *const form_names[TVM_FORM_COUNT] = {
#define TVM_OPCODE(name, ...) #name,
#include "bytecode/isa/opcodes.def"
#undef TVM_OPCODE
#define TVM_FORM(name) NAME_OF(name),
#define NAME_OF(name) #name
#include "bytecode/interpreter/each_form.def"
};

bool tvm_name_forms(const void *file, size_t size, const char **names, struct tvm_refusal *refusal)
{
	const struct tvm_host host = { .cpus = 1, .memory_limit = ~0ULL };
	struct tvm_parameters parameters;
	struct tvm_machine *machine;
	u32 i;

	/* Forms depend on the program alone, so it gets as little memory as can be. */
	tvm_default_parameters(&parameters);
	parameters.flags = TVM_RUN_GURU;
	parameters.string_size = 0;
	parameters.map_entries = 0;
	parameters.nesting = 0;
	parameters.ring_size = 0;
	machine = tvm_machine_create(file, size, &parameters, &host, refusal);
	if (!machine)
		return false;
	for (i = 0; i < machine->image.instruction_count; i++)
		names[i] = form_names[machine->code[i].plain_form];
	tvm_machine_destroy(machine);
	return true;
}

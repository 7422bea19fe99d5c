// SPDX-License-Identifier: GPL-2.0-or-later
#include "bytecode/globals/array.h"
#include "bytecode/globals/globals.h"

void tvm_set_constant(const struct tvm_machine *machine, struct tvm_text *text, u32 index)
{
	const struct tvm_bytes *string = &machine->image.strings[index];

	tvm_text_set(text, string->data,
		     min_t(u32, string->size, machine->parameters.string_size - 1));
}

static bool create_global(struct tvm_machine *machine, const struct tvm_global *global,
			  union tvm_storage *storage, struct tvm_refusal *refusal)
{
	u32 histogram_size = tvm_histogram_buckets(global) * sizeof(u64);

	if (global->flags & TVM_GLOBAL_ARRAY) {
		tvm_need_item(machine, sizeof(struct tvm_item) + histogram_size);
		tvm_need_scratch(machine, histogram_size);
		storage->array = tvm_array_create(machine, global, refusal);
		return storage->array;
	}
	if (tvm_is_counter(global)) {
		storage->offset = machine->counters_size;
		machine->counters_size += sizeof(s64);
		return true;
	}
	if (global->type == TVM_TYPE_STRING) {
		storage->text = tvm_allocate(machine, machine->text_stride, "globals", refusal);
		if (storage->text)
			tvm_set_constant(machine, storage->text, global->initial);
		return storage->text;
	}
	storage->value = tvm_allocate(machine, sizeof(s64), "globals", refusal);
	if (storage->value)
		*storage->value = global->initial;
	return storage->value;
}

bool tvm_create_globals(struct tvm_machine *machine, struct tvm_refusal *refusal)
{
	const struct tvm_image *image = &machine->image;
	u32 i;

	machine->globals = tvm_allocate(machine, image->global_count * sizeof(*machine->globals),
					"globals", refusal);
	for (i = 0; machine->globals && i < image->global_count; i++)
		if (!create_global(machine, &image->globals[i], &machine->globals[i], refusal))
			return false;
	return machine->globals;
}

void tvm_destroy_globals(struct tvm_machine *machine)
{
	u32 i;

	for (i = 0; machine->globals && i < machine->image.global_count; i++)
		if (machine->image.globals[i].flags & TVM_GLOBAL_ARRAY)
			tvm_array_destroy(machine, machine->globals[i].array);
}

void tvm_initialize_counters(struct tvm_machine *machine)
{
	const struct tvm_image *image = &machine->image;
	u32 i;

	for (i = 0; i < image->global_count; i++)
		if (tvm_is_counter(&image->globals[i]))
			*(s64 *)(machine->contexts[0]->counters + machine->globals[i].offset) =
				image->globals[i].initial;
}

s64 tvm_counter_get(const struct tvm_machine *machine, u32 offset)
{
	u64 sum = 0;
	u32 cpu;

	for (cpu = 0; cpu < machine->host.cpus; cpu++)
		sum += *(u64 *)(machine->contexts[cpu]->counters + offset);
	return sum;
}

void tvm_counter_set(struct tvm_machine *machine, u32 offset, s64 value)
{
	u32 cpu;

	for (cpu = 0; cpu < machine->host.cpus; cpu++)
		*(s64 *)(machine->contexts[cpu]->counters + offset) = cpu ? 0 : value;
}

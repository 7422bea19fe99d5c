// SPDX-License-Identifier: GPL-2.0-or-later
#include "bytecode/globals/array.h"
#include "tests/fuzz/machine/invariants.h"
#include "tests/fuzz/require.h"

void fuzz_require_idle(const struct tvm_machine *machine)
{
	u32 i;

	for (i = 0; i < TVM_LOCK_NONE; i++)
		FUZZ_REQUIRE(!machine->locks[i].word);
	for (i = 0; i < machine->host.cpus; i++)
		FUZZ_REQUIRE(!machine->contexts[i]->lock && !machine->contexts[i]->pending);
}

static void require_text(const struct tvm_machine *machine, const struct tvm_text *text)
{
	u32 i;

	FUZZ_REQUIRE(text->size < machine->parameters.string_size && !text->zero);
	FUZZ_REQUIRE(!memchr(text->bytes, 0, text->size));
	for (i = text->size; i < (tvm_text_words(text) - 1) * 8; i++)
		FUZZ_REQUIRE(!text->bytes[i]);
}

static void require_entry(const struct tvm_machine *machine, const struct tvm_array *array,
			  u32 cursor)
{
	const struct tvm_entry *entry = tvm_entry(array, cursor);
	u32 link = array->buckets[entry->hash >> array->bucket_shift];
	u32 key;

	for (; link != cursor; link = tvm_entry(array, link)->chain)
		FUZZ_REQUIRE(link);
	FUZZ_REQUIRE(tvm_entry(array, entry->next)->previous == cursor);
	for (key = 0; key < array->key_count; key++)
		if (array->string_keys >> key & 1)
			require_text(machine, (const void *)(entry->keys + tvm_key_offset(array, key)));
	if (array->global->type == TVM_TYPE_STRING)
		require_text(machine, tvm_value(array, 0, cursor));
}

static void require_array(const struct tvm_machine *machine, const struct tvm_array *array)
{
	u32 cursor, listed = 0;

	FUZZ_REQUIRE(array->count <= array->capacity && !array->insert_lock);
	for (cursor = tvm_entry(array, 0)->next; cursor; cursor = tvm_entry(array, cursor)->next) {
		FUZZ_REQUIRE(cursor <= array->high_water && ++listed <= array->count);
		require_entry(machine, array, cursor);
	}
	FUZZ_REQUIRE(listed == array->count);
}

void fuzz_require_sound_globals(const struct tvm_machine *machine)
{
	u32 i;

	for (i = 0; i < machine->image.global_count; i++) {
		const struct tvm_global *global = &machine->image.globals[i];

		if (global->flags & TVM_GLOBAL_ARRAY)
			require_array(machine, machine->globals[i].array);
		else if (global->type == TVM_TYPE_STRING)
			require_text(machine, machine->globals[i].text);
	}
}

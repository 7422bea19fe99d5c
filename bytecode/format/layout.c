// SPDX-License-Identifier: GPL-2.0-or-later
/* checkpatch-ignore: COMPLEX_MACRO */
#include "bytecode/format/layout.h"

#define FIELD(type, record, field) { TVM_FIELD_##type, offsetof(struct tvm_##record, field) }
#define SECTION(id, record, records, count) \
	id, sizeof(struct tvm_##record), offsetof(struct tvm_image, records), \
	offsetof(struct tvm_image, count)

const struct tvm_section tvm_sections[TVM_SECTION_COUNT] = {
	{ SECTION(1, bytes, strings, string_count), { { TVM_FIELD_BYTES, 0 } } },
	{ SECTION(2, global, globals, global_count), {
		FIELD(U32, global, name),
		FIELD(U32, global, type),
		FIELD(U32, global, flags),
		FIELD(U32, global, lock),
		FIELD(S64, global, initial),
		FIELD(U32, global, key_count),
		FIELD(U32, global, string_keys),
		FIELD(U32, global, capacity),
		FIELD(U32, global, variance_shift),
		FIELD(U32, global, histogram),
		FIELD(S64, global, low),
		FIELD(S64, global, high),
		FIELD(S64, global, step),
	} },
	{ SECTION(3, function, functions, function_count), {
		FIELD(U32, function, name),
		FIELD(U32, function, instruction_count),
		FIELD(U32, function, result),
		FIELD(U32, function, int_parameters),
		FIELD(U32, function, string_parameters),
		FIELD(U32, function, int_registers),
		FIELD(U32, function, string_registers),
		FIELD(U32, function, read_locks),
		FIELD(U32, function, write_locks),
		FIELD(U32, function, context),
		FIELD(U32, function, entry_ints),
		FIELD(U32, function, entry_strings),
	} },
	{ SECTION(4, instruction, instructions, instruction_count), {
		{ TVM_FIELD_INSTRUCTION, 0 },
	} },
	{ SECTION(5, guard, guards, guard_count), {
		FIELD(U32, guard, start),
		FIELD(U32, guard, end),
		FIELD(U32, guard, target),
	} },
	{ SECTION(6, site, sites, site_count), {
		FIELD(U32, site, kind),
		FIELD(U32, site, flags),
		FIELD(U32, site, handler),
		FIELD(U32, site, entry_handler),
		FIELD(U32, site, point),
		FIELD(U32, site, name),
		FIELD(U32, site, function_name),
		FIELD(U32, site, module),
		FIELD(U32, site, symbol),
		FIELD(S64, site, offset),
		FIELD(S64, site, amount),
		FIELD(S64, site, spread),
	} },
	{ SECTION(7, address, addresses, address_count), {
		FIELD(U32, address, module),
		FIELD(U32, address, symbol),
		FIELD(S64, address, offset),
	} },
	{ SECTION(8, table, tables, table_count), {
		FIELD(U32, table, kind),
		FIELD(BYTES, table, bytes),
	} },
	{ SECTION(64, setting, settings, setting_count), {
		FIELD(U32, setting, key),
		FIELD(U32, setting, value),
	} },
	{ SECTION(65, location, locations, location_count), {
		FIELD(U32, location, instruction),
		FIELD(U32, location, file),
		FIELD(U32, location, line),
		FIELD(U32, location, column),
		FIELD(U32, location, token),
		FIELD(U32, location, flags),
	} },
	{ SECTION(66, meaning, meanings, meaning_count), {
		FIELD(U32, meaning, kind),
		FIELD(U32, meaning, name),
		FIELD(U32, meaning, subject),
	} },
	{ SECTION(70, bytes, native_modules, native_module_count), { { TVM_FIELD_BYTES, 0 } } },
};

// SPDX-License-Identifier: GPL-2.0-or-later
#include "bytecode/format/exits.h"

struct tvm_exit tvm_exit_at(struct tvm_bytes table, u32 index)
{
	const char *entry = table.data + TVM_EXITS_HEADER_SIZE + (size_t)index * TVM_EXIT_SIZE;
	u32 role = tvm_word_at(entry + 4);

	return (struct tvm_exit){ tvm_word_at(entry), role & 0xffff, role >> 16, tvm_word_at(entry + 8) };
}

const char *tvm_exits_check(struct tvm_bytes table)
{
	u32 i;

	if (table.size % TVM_EXIT_SIZE != TVM_EXITS_HEADER_SIZE)
		return "it is cut short";
	for (i = 0; i < tvm_exit_count(table); i++)
		if (tvm_exit_at(table, i).role >= TVM_EXIT_ROLES)
			return "an exit has an unknown role";
	return NULL;
}

/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A table about one program or library: its symbols, source lines and unwind rules.
 *
 * It is made of little-endian 4-byte words, which need not be aligned, and starts with those of
 * enum tvm_user_field. A place is an offset in the file; zeroed data goes on from its segment's end.
 * Only the header is checked at load: a word outside its part reads as 0.
 */
#ifndef TVM_USER_TABLE_H
#define TVM_USER_TABLE_H

#include "bytecode/format/image.h"

TVM_BEGIN_C

#define TVM_USER_TABLE_VERSION	1
/* The most that a string takes, with its NUL. */
#define TVM_USER_STRING_SIZE	4096

enum tvm_user_field {
	TVM_USER_VERSION,
	TVM_USER_WORD_SIZE,
	/* The place at which what the file maps ends. */
	TVM_USER_END,
	TVM_USER_MARK_PLACE,
	/* Each of the rest is a part: its offset in the table, then its size in bytes. */

	/* Bytes of the file, by which it is known to be the same: its build id, or its code. */
	TVM_USER_MARK,
	/* Strings that end with a NUL. The first is the file's path, or "[vdso]". */
	TVM_USER_STRINGS = TVM_USER_MARK + 2,
	/* Sorted: place, size, the name's offset among the strings. */
	TVM_USER_SYMBOLS = TVM_USER_STRINGS + 2,
	/* Sorted, each holding up to the next: place, line (0 for none), the source's name. */
	TVM_USER_LINES = TVM_USER_SYMBOLS + 2,
	/* Likewise: place, the number of a rule's first word. */
	TVM_USER_ROWS = TVM_USER_LINES + 2,
	/* A rule is a word of flags and its number of steps, and then two words for each step. */
	TVM_USER_RULES = TVM_USER_ROWS + 2,
	TVM_USER_FIELDS = TVM_USER_RULES + 2
};

#define TVM_USER_SYMBOL_WORDS	3
#define TVM_USER_LINE_WORDS	3
#define TVM_USER_ROW_WORDS	2

/* With no steps and no flags, the code is not covered. Word 0 of the rules is such a rule. */
#define TVM_UNWIND_STEPS	0x3f
/* The code has no caller. */
#define TVM_UNWIND_OUTERMOST	0x100
/* Its caller was interrupted, rather than making a call. */
#define TVM_UNWIND_SIGNAL	0x200
/* The rule is known to hold only while the code is in a call. */
#define TVM_UNWIND_IN_CALLS	0x400

/*
 * A step sets one of the caller's registers from one of the callee's. Its first word is
 * target | base << 8 | enum tvm_unwind_how << 16, and its second a signed offset. Registers have
 * their DWARF numbers, or one of these. The frame's address is set first, and can then be a base.
 */
#define TVM_UNWIND_REGISTERS	32
#define TVM_UNWIND_FRAME	32
#define TVM_UNWIND_PC		33
#define TVM_UNWIND_SLOTS	34

enum tvm_unwind_how {
	TVM_UNWIND_LOST,
	TVM_UNWIND_IS,		/* base + offset */
	TVM_UNWIND_AT,		/* the word in memory there */
};

/* What a program's intrinsics need of a table. */
#define TVM_USER_NEEDS_SYMBOLS	0x01
#define TVM_USER_NEEDS_LINES	0x02
#define TVM_USER_NEEDS_RULES	0x04
/* It sends stacks to the loader, which names them. */
#define TVM_USER_NEEDS_LOADER	0x08
#define TVM_USER_NEEDS_TABLES	0x0f
/* It gets bare addresses, whose places must be remembered if they are to be named later. */
#define TVM_USER_GIVES_ADDRESSES 0x10
/* It takes a placed stack that cannot be completed later. */
#define TVM_USER_CANNOT_WAIT	0x20

u32 tvm_user_needs_of(s64 intrinsic);
u32 tvm_user_needs(const struct tvm_instruction *instructions, u32 count,
		   const struct tvm_operand *operands);

/* What is wrong with a table, or NULL. The functions after it want one that has passed. */
const char *tvm_user_table_check(struct tvm_bytes table);

u32 tvm_user_field(struct tvm_bytes table, enum tvm_user_field field);
struct tvm_bytes tvm_user_part(struct tvm_bytes table, enum tvm_user_field part);
u32 tvm_user_word(struct tvm_bytes part, u32 number);
/* A NUL follows the bytes. */
struct tvm_bytes tvm_user_string(struct tvm_bytes table, u32 offset);

static inline struct tvm_bytes tvm_user_path(struct tvm_bytes table)
{
	return tvm_user_string(table, 0);
}

/* The last entry of a sorted part that is at or before a place. Its size is 0 if there is none. */
struct tvm_bytes tvm_user_entry(struct tvm_bytes table, enum tvm_user_field part, u32 words,
				u32 place);
/* Likewise, the symbol that holds a place. A caller's place follows its call. */
struct tvm_bytes tvm_user_symbol(struct tvm_bytes table, u32 place, bool is_caller);

TVM_END_C

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A table of named constants: a count, that many entries, and then the names. All is little-endian,
 * and need not be aligned. An entry is a value (4 bytes), the mask of the bits that it covers (4),
 * and its name's offset in the table (2) and size (2).
 */
#ifndef TVM_NAMES_H
#define TVM_NAMES_H

#include "bytecode/format/image.h"

TVM_BEGIN_C

#define TVM_NAMES_HEADER_SIZE	4
#define TVM_NAMES_ENTRY_SIZE	12
#define TVM_NAMES_MAX_SIZE	0xffff
#define TVM_NAMES_MAX_NAME	64

/* What is wrong with a table, or NULL. */
const char *tvm_names_check(struct tvm_bytes table);

TVM_END_C

#endif

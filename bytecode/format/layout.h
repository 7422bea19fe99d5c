/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The layout of a .tvm file, as the reader and the writer share it. */
#ifndef TVM_LAYOUT_H
#define TVM_LAYOUT_H

#include "bytecode/format/crc32.h"
#include "bytecode/format/image.h"

#define TVM_MAGIC		0x4d56547fU
#define TVM_HEADER_SIZE		16
#define TVM_FIRST_OPTIONAL_SECTION 64
#define TVM_OPERAND_KIND_BITS	2

enum tvm_field_type {
	TVM_FIELD_END,
	TVM_FIELD_U32,
	TVM_FIELD_S64,
	TVM_FIELD_BYTES,
	TVM_FIELD_INSTRUCTION,
};

struct tvm_field {
	u8 type;
	u8 offset;
};

struct tvm_section {
	u8 id;
	u8 record_size;
	/* Where struct tvm_image keeps the records and their number. */
	u8 records;
	u8 count;
	struct tvm_field fields[14];
};

#define TVM_SECTION_COUNT 12

/* By rising id. */
extern const struct tvm_section tvm_sections[TVM_SECTION_COUNT];

static inline char **tvm_section_records(const struct tvm_image *image,
					 const struct tvm_section *section)
{
	return (char **)((char *)image + section->records);
}

static inline u32 *tvm_section_count(const struct tvm_image *image,
				     const struct tvm_section *section)
{
	return (u32 *)((char *)image + section->count);
}

#endif

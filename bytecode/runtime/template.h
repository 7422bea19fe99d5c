/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A format, parsed once, with what is needed to carry its arguments through a ring. */
#ifndef TVM_TEMPLATE_H
#define TVM_TEMPLATE_H

#include "bytecode/format/image.h"
#include "bytecode/runtime/format.h"
#include "bytecode/runtime/text.h"

enum tvm_slot_kind {
	TVM_SLOT_INT,
	TVM_SLOT_TEXT,
	/* An address in the script, and a text once it has been read. */
	TVM_SLOT_KERNEL_MEMORY,
	TVM_SLOT_USER_MEMORY,
};

struct tvm_slot {
	u8 kind;
	/* How much memory to read; 0 if the argument before says. */
	u16 size;
};

struct tvm_plain_format;

struct tvm_template {
	/* The format's string. */
	u32 index;
	/* The most that an item of its arguments takes. */
	u32 item_size;
	u32 slot_count;
	u32 piece_count;
	bool reads_memory;
	/* It is "%c" and no more. */
	bool is_character;
	/* It is neither of those. */
	bool is_ordinary;
	/* NULL if there is no quick way to draw it: from its arguments, and from an item. */
	const struct tvm_plain_format *plain;
	const struct tvm_plain_format *plain_item;
	struct tvm_slot *slots;
	struct tvm_piece pieces[];
};

/* With no flags, width or precision. */
static inline bool tvm_is_bare(const struct tvm_piece *piece)
{
	return !piece->flags && piece->width < 0 && piece->precision < 0;
}

/* The memory for a format's template; 0 if the format is not valid. */
u64 tvm_template_size(struct tvm_bytes format);

/* Fills zeroed memory of that size. The format must outlive it. */
void tvm_template_init(struct tvm_template *template, const struct tvm_image *image, u32 index,
		       u32 string_size);

/* Points `arguments` into an item's values. False if those do not suit the template. */
bool tvm_template_unpack(const struct tvm_template *template, const struct tvm_item *item,
			 const void **arguments);

/* Memory arguments must be texts by now. */
void tvm_template_draw(const struct tvm_template *template, const void *const *arguments,
		       struct tvm_sink *sink);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* checkpatch-ignore: MULTISTATEMENT_MACRO_USE_DO_WHILE TRAILING_SEMICOLON */
/*
 * The intrinsics' functions. Arguments come from the context. `result` is an s64 or a
 * struct tvm_text; a text is never one of the arguments, and may be spoilt by a failure.
 */
#ifndef TVM_INTRINSICS_H
#define TVM_INTRINSICS_H

#include "bytecode/runtime/state.h"

typedef enum tvm_outcome tvm_intrinsic_fn(struct tvm_context *context, void *result);

#define TVM_DEFINE_INTRINSIC(name) \
	enum tvm_outcome tvm_intrinsic_##name(struct tvm_context *context, void *result)

#define TVM_INTRINSIC(name, ...) tvm_intrinsic_fn tvm_intrinsic_##name;
#include "bytecode/isa/intrinsics.def"
#undef TVM_INTRINSIC

static inline enum tvm_outcome tvm_give(void *result, s64 value)
{
	*(s64 *)result = value;
	return TVM_OK;
}

static inline const struct tvm_site *tvm_site_of(const struct tvm_context *context)
{
	return &context->machine->image.sites[context->probe->site];
}

/* Adds an item that is one text to the output. */
enum tvm_outcome tvm_send_text(struct tvm_context *context, enum tvm_item_kind kind, u32 index,
			       const struct tvm_text *text);

enum tvm_outcome tvm_give_stack_text(struct tvm_context *context, struct tvm_text *result,
				     const struct tvm_text *packed);

/* As strtol(), from the very start of the text. */
s64 tvm_read_integer(const char *at, u32 base);

enum tvm_outcome tvm_needs_kernel(struct tvm_context *context, const char *what);

/* The `match` instruction, which shares its state with `matched` and `ngroups`. */
enum tvm_outcome tvm_match(struct tvm_context *context, const struct tvm_table *regex,
			   const struct tvm_text *subject, s64 *result);

#endif

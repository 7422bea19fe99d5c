/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns output records into text. The loader's half of printing. */
#ifndef TVM_RENDER_H
#define TVM_RENDER_H

#include "bytecode/format/image.h"
#include "bytecode/runtime/sink.h"

TVM_BEGIN_C

struct tvm_renderer;

typedef void tvm_warning_fn(void *owner, const char *text, u32 size);
typedef void tvm_command_fn(void *owner, enum tvm_command command, const char *text, u32 size);

/* A print or a histogram whose layout has been checked. */
struct tvm_values {
	u32 index;			/* of the format, or of the histogram's global */
	const void *const *arguments;	/* of a print: each an s64, or for tvm_value_text() */
	const u64 *counts;		/* of a histogram's buckets; NULL for a print */
};

typedef void tvm_values_fn(void *owner, const struct tvm_values *values);

/* The image must be verified, and must outlive the renderer. NULL if memory is short. */
struct tvm_renderer *tvm_renderer_create(const struct tvm_image *image, tvm_warning_fn *warn,
					 void *owner);
/* Until this is called, commands are passed over. It gets the same owner as the warnings. */
void tvm_renderer_on_command(struct tvm_renderer *renderer, tvm_command_fn *command);
/* These hand items to the owner in place of drawing them. They come before the first record. */
void tvm_renderer_claim_format(struct tvm_renderer *renderer, u32 format, tvm_values_fn *take);
void tvm_renderer_claim_histograms(struct tvm_renderer *renderer, tvm_values_fn *take);
void tvm_renderer_destroy(struct tvm_renderer *renderer);

/* Draws an item that has been claimed, while the owner has it. */
void tvm_render_values(const struct tvm_renderer *renderer, const struct tvm_values *values,
		       struct tvm_sink *sink);
struct tvm_bytes tvm_value_text(const void *argument);

/* Renders whole records, 8-aligned in memory. False if they do not suit the image. */
bool tvm_render(struct tvm_renderer *renderer, const void *records, size_t size,
		struct tvm_sink *sink);

TVM_END_C

#endif

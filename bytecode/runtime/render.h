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

/* The image must be verified, and must outlive the renderer. NULL if memory is short. */
struct tvm_renderer *tvm_renderer_create(const struct tvm_image *image, tvm_warning_fn *warn,
					 void *owner);
/* Until this is called, commands are passed over. It gets the same owner as the warnings. */
void tvm_renderer_on_command(struct tvm_renderer *renderer, tvm_command_fn *command);
void tvm_renderer_destroy(struct tvm_renderer *renderer);

/* Renders whole records, 8-aligned in memory. False if they do not suit the image. */
bool tvm_render(struct tvm_renderer *renderer, const void *records, size_t size,
		struct tvm_sink *sink);

TVM_END_C

#endif

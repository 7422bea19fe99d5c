/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The print family, and other ways of making strings. Arguments come from the context. */
#ifndef TVM_PRINT_H
#define TVM_PRINT_H

#include "bytecode/runtime/state.h"
#include "bytecode/runtime/template.h"

enum tvm_outcome tvm_print(struct tvm_context *context, const struct tvm_template *template);

/* The result may not be an argument. A template that reads memory needs its item in scratch. */
enum tvm_outcome tvm_sprint(struct tvm_context *context, const struct tvm_template *template,
			    struct tvm_text *result);

/* Any of the three may be the same. */
void tvm_concat(struct tvm_context *context, struct tvm_text *result, const struct tvm_text *left,
		const struct tvm_text *right);

/* A sink that fills a text up to the string size. */
static inline struct tvm_sink tvm_open_text(const struct tvm_context *context, struct tvm_text *text)
{
	return (struct tvm_sink){ .at = text->bytes, .end = text->bytes + context->string_limit };
}

/* As %p does. */
static inline void tvm_sink_address(struct tvm_sink *sink, s64 address)
{
	static const struct tvm_piece hex = { .conversion = 'p', .width = -1, .precision = -1 };

	tvm_format_int(sink, &hex, address);
}

/* Ends the text there or at its first NUL, and counts a cut. */
void tvm_close_text(struct tvm_context *context, struct tvm_text *text, const struct tvm_sink *sink);

/* Sets a text from bytes outside it, likewise. */
void tvm_put_text(struct tvm_context *context, struct tvm_text *text, const char *bytes, size_t size);

#endif

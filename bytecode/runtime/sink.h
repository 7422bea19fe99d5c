/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where formatted text goes: a buffer that is emptied when full, or else cuts the text. */
#ifndef TVM_SINK_H
#define TVM_SINK_H

#include "bytecode/platform/base.h"

TVM_BEGIN_C

struct tvm_sink {
	char *at;
	char *end;
	/* Makes room by moving `at` and `end`. Without it, text past the end is lost. */
	void (*flush)(struct tvm_sink *sink);
	void *owner;
	bool cut;
};

void tvm_sink_write(struct tvm_sink *sink, const char *text, size_t size);
void tvm_sink_text(struct tvm_sink *sink, const char *text);
void tvm_sink_fill(struct tvm_sink *sink, char byte, size_t count);

TVM_END_C

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The text for a place in user space. The machine and the loader both write it. */
#ifndef TVM_USER_DESCRIBE_H
#define TVM_USER_DESCRIBE_H

#include "bytecode/format/placed_stack.h"
#include "bytecode/runtime/sink.h"

TVM_BEGIN_C

/* The parts of the text, as `user_symbol` is asked for them. */
#define TVM_WITH_NAME	0x01
#define TVM_WITH_OFFSET	0x02
#define TVM_WITH_SIZE	0x04
#define TVM_WITH_FILE	0x08
#define TVM_WITH_FOLDER	0x10

/* What follows a frame that no table covers. */
#define TVM_GUESSED_MARK " (inexact)"

/* What is known of a file. Either may be empty, and the name serves only if there is no table. */
struct tvm_file_facts {
	struct tvm_bytes table;
	struct tvm_bytes name;
};

void tvm_describe_frame(struct tvm_sink *sink, const struct tvm_placed_frame *frame,
			struct tvm_file_facts file, bool is_caller, u32 form);

TVM_END_C

#endif

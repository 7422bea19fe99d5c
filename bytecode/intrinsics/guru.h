/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Guru mode: changing the traced machine. */
#ifndef TVM_GURU_H
#define TVM_GURU_H

#include "bytecode/intrinsics/intrinsics.h"

/* After a fault, some of the bytes may have been written. */
enum tvm_outcome tvm_write_bytes(struct tvm_context *context, const void *from, s64 address,
				 u32 size, bool user);

/* The platform's part. A fault-safe copy of up to TVM_READ_BLOCK bytes; a word goes as one. */
bool tvm_port_write(const void *from, s64 address, u32 size, bool user);

enum tvm_deed {
	TVM_DEED_DELAY,		/* for `number` microseconds, at most 1,000 */
	TVM_DEED_SIGNAL,
	TVM_DEED_LOG,		/* at level `number` */
	TVM_DEED_DUMP_STACK,
	TVM_DEED_PANIC,
	TVM_DEED_TRACE,
};

/* 0, a negative error number, or TVM_NO_KERNEL. */
int tvm_port_act(enum tvm_deed deed, int number, const char *text);
#define TVM_NO_KERNEL 1

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A script's embedded C, as the runtime sees it. Bytecode passes each argument to a numbered slot
 * and then runs a numbered block, which leaves its result in slot 0. So every engine can call C.
 *
 * checkpatch-ignore: SPACING
 */
#ifndef TVM_EMBEDDED_H
#define TVM_EMBEDDED_H

#include "bytecode/runtime/state.h"

/* A slot holds an s64 or a C string. */
#define TVM_C_SLOT_SIZE(string_size) ALIGN(string_size, 8)

struct tvm_c_call {
	struct tvm_context *context;
	void *slots;
	enum tvm_outcome outcome;
};

typedef void tvm_c_block_fn(struct tvm_c_call *call);

struct tvm_embedded {
	tvm_c_block_fn *const *blocks;
	u32 block_count;
	u32 slot_count;
	/* MAXSTRINGLEN, as the C was compiled. */
	u32 string_size;
};

/* Gives the machine its C, unless it has it. May sleep. False if there is not enough memory. */
bool tvm_embed(struct tvm_machine *machine, const struct tvm_embedded *embedded);

/* For the blocks. Formats are the C library's, or the kernel's. */
__printf(2, 3) void tvm_c_fail(struct tvm_c_call *call, const char *format, ...);
__printf(2, 3) void tvm_c_print(struct tvm_c_call *call, const char *format, ...);
/* False, with the call's error set, on a fault. `to` may be NULL. */
bool tvm_c_read(struct tvm_c_call *call, void *to, unsigned long address, size_t size, bool user);
bool tvm_c_write(struct tvm_c_call *call, const void *from, unsigned long address, size_t size,
		 bool user);

#endif

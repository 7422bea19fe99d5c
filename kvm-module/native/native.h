/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a native module hands to tapvm.ko. */
#ifndef TAPVM_NATIVE_H
#define TAPVM_NATIVE_H

#include "bytecode/intrinsics/embedded.h"

struct module;

struct tapvm_native_function {
	u32 index;
	tvm_run_fn *run;
};

struct tapvm_native_program {
	/* tvm_image_digest() of the program that it was made from. */
	u64 digest;
	const struct tapvm_native_function *functions;
	u32 function_count;
	/* NULL if the script has no C. */
	const struct tvm_embedded *embedded;
};

/*
 * For a native module's init function, which runs in the loader's thread: `descriptor` is the
 * loader's, of the session that is to use the module. The session holds the module until it closes.
 *
 * `runtime` says which sources the module was compiled against. Nothing else is looked at unless
 * they are this module's own, so it stays the first parameter in every release.
 *
 * Fails with EPROTO for another runtime, and with ESRCH if none of the programs is the session's.
 */
int tapvm_native_register(u64 runtime, int descriptor, struct module *owner,
			  const struct tapvm_native_program *programs, u32 count);

#endif

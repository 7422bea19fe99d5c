/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Gaps between the parts of one allocation, which AddressSanitizer would otherwise take for a whole.
 * Only the fuzzer's build has any.
 */
#ifndef TVM_FENCE_H
#define TVM_FENCE_H

#ifdef TVM_FENCES
#include <sanitizer/asan_interface.h>

#define TVM_FENCE_SIZE		64
#define tvm_fence(start, size)	__asan_poison_memory_region(start, size)
#else
#define TVM_FENCE_SIZE		0
#define tvm_fence(start, size)	((void)(start), (void)(size))
#endif

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TVM_ENCODINGS_H
#define TVM_ENCODINGS_H

#include "bytecode/platform/base.h"

/* The size of the valid character of two bytes or more that the bytes start with, or 0. */
u32 tvm_decode_utf8(const u8 *bytes, u32 left, u32 *code);

#endif

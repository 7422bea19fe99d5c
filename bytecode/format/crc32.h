/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TVM_CRC32_H
#define TVM_CRC32_H

#include "bytecode/platform/base.h"

TVM_BEGIN_C

/* The CRC-32 of zlib and Ethernet. */
u32 tvm_crc32(const void *data, size_t size);

TVM_END_C

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TVM_DISASSEMBLER_H
#define TVM_DISASSEMBLER_H

#include "bytecode/format/image.h"
#include "bytecode/runtime/sink.h"

TVM_BEGIN_C

/* Lists a verified image. */
void tvm_disassemble(const struct tvm_image *image, struct tvm_sink *sink);

TVM_END_C

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Proves that a program is safe to run. format/rules.def lists what is proved. */
#ifndef TVM_VERIFIER_H
#define TVM_VERIFIER_H

#include "bytecode/format/image.h"

TVM_BEGIN_C

bool tvm_verify(const struct tvm_image *image, struct tvm_refusal *refusal);

TVM_END_C

#endif

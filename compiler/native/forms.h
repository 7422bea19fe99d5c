/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The form that each instruction takes once loaded. The runtime's own headers are not C++. */
#ifndef TVM_NATIVE_FORMS_H
#define TVM_NATIVE_FORMS_H

#include "bytecode/format/abi.h"

TVM_BEGIN_C

/* Verifies and loads a file, and gives the name of each of its instructions' plain forms. */
bool tvm_name_forms(const void *file, size_t size, const char **names, struct tvm_refusal *refusal);

TVM_END_C

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef FUZZ_HOST_H
#define FUZZ_HOST_H

#include "bytecode/platform/base.h"

TVM_BEGIN_C

/* Loads a file, and fires each of its sites as the module would. False if it is refused. */
bool fuzz_run_program(const u8 *file, size_t size);

TVM_END_C

#endif

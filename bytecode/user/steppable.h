/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which of a program's bytes a uprobe may replace. */
#ifndef TVM_STEPPABLE_H
#define TVM_STEPPABLE_H

#include "bytecode/platform/base.h"

TVM_BEGIN_C

bool tvm_x86_is_steppable(const void *code, size_t size);
/* What else the kernel refuses in 32-bit code, which a 64-bit loader cannot have it try. */
bool tvm_i386_is_accepted(const void *code, size_t size);

/*
 * How many bytes an ARM instruction reads as a constant that lies among the code, or 0. Their distance
 * is from the instruction.
 */
u32 tvm_arm_reads_constant(u32 word, s32 *distance);

TVM_END_C

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs the regex tables that the compiler builds. No function here allocates or recurses. */
#ifndef TVM_REGEX_H
#define TVM_REGEX_H

#include "bytecode/format/image.h"

TVM_BEGIN_C

/* NULL if the table, which may be unaligned, is safe to run; else what is wrong with it. */
const char *tvm_regex_check(struct tvm_bytes table);

/* The rest take only tables that passed. Scratch memory is 8-aligned and not cleared. */
size_t tvm_regex_scratch_size(struct tvm_bytes table);

/* Counts group 0, the whole match. */
u32 tvm_regex_group_count(struct tvm_bytes table);

/* Bounds on the steps that tvm_regex_test() and tvm_regex_group() take, known beforehand. */
u32 tvm_regex_test_steps(struct tvm_bytes table, u32 subject_size);
u32 tvm_regex_group_steps(struct tvm_bytes table, u32 subject_size);

bool tvm_regex_test(struct tvm_bytes table, struct tvm_bytes subject, void *scratch);

/* The part of the subject that a group matched: empty if it took no part, or nothing matches. */
struct tvm_bytes tvm_regex_group(struct tvm_bytes table, struct tvm_bytes subject, u32 group,
				 void *scratch);

TVM_END_C

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The sample variance, exactly: from sums that are too wide for any samples to overflow. */
#ifndef TVM_VARIANCE_H
#define TVM_VARIANCE_H

#include "bytecode/platform/base.h"

/* Numbers of several words, the lowest first. The sum is in two's complement. */
struct tvm_moments {
	u64 sum[2];
	u64 squares[3];
};

void tvm_moments_add(struct tvm_moments *moments, s64 sample);
void tvm_moments_merge(struct tvm_moments *total, const struct tvm_moments *part);

/* Rounded down; 0 for one sample. False if it does not fit. */
bool tvm_variance(const struct tvm_moments *moments, u64 count, s64 *result);

#endif

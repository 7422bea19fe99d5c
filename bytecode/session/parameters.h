/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TVM_PARAMETERS_H
#define TVM_PARAMETERS_H

#include "bytecode/runtime/state.h"

#define TVM_MAX_HIT_ACTIONS	1000000

/* Brings each value within its bounds. Refuses flags and fields that this release does not know. */
bool tvm_bound_parameters(struct tvm_parameters *parameters, struct tvm_refusal *refusal);

/* Settles the ring size, once the program's largest item is known. */
void tvm_size_rings(struct tvm_machine *machine);

#endif

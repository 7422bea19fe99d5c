/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Arrays that grow. A hit cannot allocate, so it asks for room long before there is none, and the
 * host then moves the array to a larger pool while no handler runs. So hits take no lock for this.
 */
#ifndef TVM_GROWTH_H
#define TVM_GROWTH_H

#include "bytecode/globals/array.h"

void tvm_set_mark(struct tvm_array *array);

/* For an insertion that finds the array at its mark. A handler that may sleep grows it at once. */
void tvm_pass_mark(struct tvm_context *context, struct tvm_array *array);

/* Gives the arrays that hits add to enough room for a first burst, if memory allows. */
void tvm_reserve_room(struct tvm_machine *machine);

#endif

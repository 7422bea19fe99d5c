/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Gives each global its storage. */
#ifndef TVM_GLOBALS_H
#define TVM_GLOBALS_H

#include "bytecode/runtime/state.h"

/* Before the contexts exist, since it decides what they hold. */
bool tvm_create_globals(struct tvm_machine *machine, struct tvm_refusal *refusal);
/* Once they do. */
void tvm_initialize_counters(struct tvm_machine *machine);
void tvm_destroy_globals(struct tvm_machine *machine);

static inline bool tvm_is_counter(const struct tvm_global *global)
{
	return global->lock == TVM_LOCK_PER_CPU && !(global->flags & TVM_GLOBAL_ARRAY);
}

s64 tvm_counter_get(const struct tvm_machine *machine, u32 offset);
void tvm_counter_set(struct tvm_machine *machine, u32 offset, s64 value);

/* Sets a text from one of the program's strings, cut to the string size. */
void tvm_set_constant(const struct tvm_machine *machine, struct tvm_text *text, u32 index);

#endif

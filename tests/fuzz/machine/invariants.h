/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Damage that stays within an allocation, where a sanitizer cannot see it. */
#ifndef FUZZ_INVARIANTS_H
#define FUZZ_INVARIANTS_H

#include "bytecode/runtime/state.h"

/* Between hits no lock is held, and nothing is left to do. */
void fuzz_require_idle(const struct tvm_machine *machine);
/* Every string is well formed, and every array's list and buckets agree. */
void fuzz_require_sound_globals(const struct tvm_machine *machine);

#endif

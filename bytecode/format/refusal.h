/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Says why a program is refused. */
#ifndef TVM_REFUSAL_H
#define TVM_REFUSAL_H

#include "bytecode/format/abi.h"
#include "bytecode/platform/port.h"

/* Both return false, for the caller to return in turn. The place is left as TVM_NOWHERE. */
__printf(3, 4)
bool tvm_refuse(struct tvm_refusal *refusal, enum tvm_rule rule, const char *format, ...);
bool tvm_refuse_memory(struct tvm_refusal *refusal, const char *what, u64 size);

#endif

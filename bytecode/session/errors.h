/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Errors travel to the loader through a queue of their own, which output cannot fill. */
#ifndef TVM_ERRORS_H
#define TVM_ERRORS_H

#include "bytecode/runtime/state.h"

/* The least room that a context's message has, whatever the string size. */
#define TVM_MESSAGE_SIZE 128

/* Queues the context's error, and fails the script if there have been too many. */
void tvm_report_error(struct tvm_context *context);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TAPVM_TRACEPOINTS_H
#define TAPVM_TRACEPOINTS_H

#include <linux/tracepoint.h>

#include "bytecode/format/image.h"

/* One of the kernel's own, or NULL. */
struct tracepoint *tapvm_find_tracepoint(struct tvm_bytes name);

#endif

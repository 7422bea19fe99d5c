/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TAPVM_TRACEPOINTS_H
#define TAPVM_TRACEPOINTS_H

#include <linux/tracepoint.h>

#include "bytecode/format/image.h"

/* One of the kernel's own, or NULL. */
struct tracepoint *tapvm_find_tracepoint(struct tvm_bytes name);

/* As the kernel's, but that CFI accepts the callback. */
int tapvm_tracepoint_register(struct tracepoint *tracepoint, void *callback, void *data);
void tapvm_tracepoint_unregister(struct tracepoint *tracepoint, void *callback, void *data);

/* For the module's own use of the kernel's tracepoints. A list ends with an empty one. */
struct tapvm_hook {
	const char *name;
	void *callback;
};

/* Registers all of them, or none. Returns 0 or an error number. */
int tapvm_hook(const struct tapvm_hook *hooks, void *data);
/* Once this returns, none of the callbacks is running. */
void tapvm_unhook(const struct tapvm_hook *hooks, void *data);

#endif

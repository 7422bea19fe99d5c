/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The native modules that a session keeps loaded. */
#ifndef TAPVM_HOLDER_H
#define TAPVM_HOLDER_H

#include <linux/module.h>

#include "kvm-module/tapvm.h"

struct tapvm_holder {
	struct module *modules[TAPVM_MAX_NATIVE_MODULES];
	u32 count;
};

/* No hit may be running. */
void tapvm_holder_release(struct tapvm_holder *holder);

/* A digest of the sources whose layouts and inline code end up in a native module. */
u64 tapvm_runtime_id(void);

#endif

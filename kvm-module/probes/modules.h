/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Follows modules as they load and unload, for the sites and addresses that lie in them. */
#ifndef TAPVM_MODULES_H
#define TAPVM_MODULES_H

#include "kvm-module/probes/probes.h"

int tapvm_modules_init(void);
void tapvm_modules_exit(void);

/* Resolves the program's addresses, now and whenever a module comes or goes. */
void tapvm_watch_modules(struct tapvm_probes *probes);
void tapvm_unwatch_modules(struct tapvm_probes *probes);

bool tapvm_module_is_loaded(struct tvm_bytes name);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Follows modules as they load and unload, for the sites and addresses that lie in them. */
#ifndef TAPVM_MODULES_H
#define TAPVM_MODULES_H

#include <linux/kprobes.h>

#include "kvm-module/platform/compat.h"
#include "kvm-module/probes/probes.h"

void tapvm_modules_init(void);
void tapvm_modules_exit(void);

/* Resolves the program's addresses, now and whenever a module comes or goes. */
void tapvm_watch_modules(struct tapvm_probes *probes);
void tapvm_unwatch_modules(struct tapvm_probes *probes);

/* After probes were removed from a module. */
void tapvm_note_module_unprobed(void);

/* A loaded module, or NULL. It may start to unload, but its memory stays until it is put. */
struct module *tapvm_get_module(struct tvm_bytes name);
void tapvm_put_module(struct module *module);

/* Whether the program relies on the layouts or offsets of another build of this module. */
bool tapvm_is_other_build(const struct tvm_machine *machine, const struct module *module);

/* The address of TVM_KERNEL_ANCHOR. */
static inline unsigned long tapvm_kernel_anchor(void)
{
	return tapvm_function_start(register_kprobe);
}

#endif

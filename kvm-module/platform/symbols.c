// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/kprobes.h>

#include "kvm-module/platform/symbols.h"

unsigned long tapvm_find_symbol(const char *name, unsigned long *known)
{
	struct kprobe probe = { .symbol_name = name, .flags = KPROBE_FLAG_DISABLED };

	if (READ_ONCE(*known))
		return *known;
	/* Even where the kernel refuses a probe, it has filled in the address by then. */
	if (!register_kprobe(&probe))
		unregister_kprobe(&probe);
	WRITE_ONCE(*known, (unsigned long)probe.addr);
	return *known;
}

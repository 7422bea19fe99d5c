// SPDX-License-Identifier: GPL-2.0-or-later
#include "kvm-module/platform/arch.h"
#include "kvm-module/probes/counters.h"
#include "kvm-module/probes/lifetimes.h"
#include "kvm-module/probes/user_sites.h"

bool tapvm_site_run(const struct tapvm_user_site *site, const struct tvm_probe *handler,
		    struct pt_regs *regs, unsigned long address, char *slots)
{
	const struct tapvm_lifetimes *lifetimes = READ_ONCE(site->attachment.probes->lifetimes);
	struct tvm_user_hit hit = {
		.file = (unsigned long)site->inode,
		.base = address - (unsigned long)site->attachment.site->spread,
		.address = address,
	};

	if (IS_ENABLED(CONFIG_HAVE_SYSCALL_TRACEPOINTS) && unlikely(lifetimes))
		tapvm_announce_task(lifetimes);
	if (IS_ENABLED(CONFIG_PERF_EVENTS) && unlikely(site->attachment.probes->counters))
		hit.counts = tapvm_read_counters(site->attachment.probes->counters);
	if (unlikely(site->attachment.machine->reads_floats))
		tapvm_save_floats();
	return tapvm_hit(handler, regs, slots, &hit);
}

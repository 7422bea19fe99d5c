/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the two ways of arming a probe on kernel code share. */
#ifndef TAPVM_KPROBES_H
#define TAPVM_KPROBES_H

#include <linux/kprobes.h>

#include "kvm-module/platform/compat.h"
#include "kvm-module/probes/probes.h"

struct tapvm_kernel_probe {
	struct tapvm_attachment attachment;
	struct tvm_site_state *state;
	/* Set while ftrace calls it. */
	struct tapvm_ftrace_set *set;
	struct tapvm_ftrace_slot *slot;
	bool returns;
	/* The kernel's handler for the entry of a function whose return is probed. */
	kprobe_pre_handler_t hook;
	/* What the kernel has allocated for calls in flight. */
	u64 instance_memory;
	/* A return probe starts with its kprobe, so `entry` serves for both. */
	union {
		struct kprobe entry;
		struct kretprobe exit;
	};
};

static inline struct tapvm_kernel_probe *tapvm_kernel_probe_of(struct tapvm_attachment *attachment)
{
	return container_of(attachment, struct tapvm_kernel_probe, attachment);
}

/* Only RCU keeps a return probe alive while the kernel uses it, at the entry and the return. */
static __always_inline int tapvm_hook_return(struct tapvm_kernel_probe *probe, struct pt_regs *regs)
{
	if (likely(!tapvm_probed_without_rcu()))
		return probe->hook(&probe->entry, regs);
	tvm_machine_skip(probe->attachment.machine, probe->attachment.index, TVM_SKIP_RETURN, 1);
	return 0;
}

bool tapvm_is_hazard(unsigned long address, bool returns);

#ifdef CONFIG_KPROBES_ON_FTRACE
/* Arms the attached probes that lie on ftrace's sites, which until then are disabled. */
void tapvm_ftrace_arm(struct tapvm_probes *probes);
/* A hit may still be running until a grace period has passed. */
void tapvm_ftrace_disarm(struct tapvm_kernel_probe *probe);
#else
static inline void tapvm_ftrace_arm(struct tapvm_probes *probes)
{
}

static inline void tapvm_ftrace_disarm(struct tapvm_kernel_probe *probe)
{
}
#endif

#endif

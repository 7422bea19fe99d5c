// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Some kernels keep a function's first instructions for ftrace, and allow no kprobe there. A kprobe
 * just past them sees the same registers. A kretprobe must be at a function's start, so the
 * listener's own goes on one that is never called, and only lends its instances.
 */
#include "kvm-module/listeners/returns.h"
#include "kvm-module/listeners/ways.h"

#ifdef TAPVM_FTRACE_SITE_SIZE

static int on_displaced(struct kprobe *kprobe, struct pt_regs *regs)
{
	struct tapvm_listener *listener = container_of(kprobe, typeof(*listener), displaced);

	return listener->kprobe.pre_handler(&listener->kprobe, regs);
}
NOKPROBE_SYMBOL(on_displaced);

int tapvm_displaced_register(struct tapvm_listener *listener)
{
	struct kprobe *displaced = &listener->displaced;
	unsigned long start, size;
	int error;

	if (!tapvm_is_ftrace_site(listener->address) ||
	    !tapvm_find_function(listener->address, &start, &size) || start != listener->address)
		return -EINVAL;
	/* Each turn of a loop that starts there would pass for a call. */
	if (tapvm_has_jump_to(start + TAPVM_FTRACE_SITE_SIZE, start, size))
		return -EINVAL;
	displaced->addr = (kprobe_opcode_t *)(listener->address + TAPVM_FTRACE_SITE_SIZE);
	displaced->flags = KPROBE_FLAG_DISABLED;
	displaced->pre_handler = on_displaced;
	error = register_kprobe(displaced);
	if (!error && listener->returns) {
		memset(&listener->kretprobe, 0, sizeof(listener->kretprobe));
		listener->kprobe.addr = tapvm_never_called_address();
		listener->kprobe.flags = KPROBE_FLAG_DISABLED;
		error = tapvm_returns_register(listener);
		if (error)
			unregister_kprobe(displaced);
	}
	if (error)
		displaced->addr = NULL;
	return error;
}

u32 tapvm_displaced_remove(struct tapvm_listener **list, u32 count)
{
	struct kprobe **kprobes = (struct kprobe **)list;
	u32 others = 0, i;

	for (i = 0; i < count; i++) {
		if (list[i]->displaced.addr)
			continue;
		swap(list[i], list[others]);
		others++;
	}
	for (i = others; i < count; i++)
		kprobes[i] = &list[i]->displaced;
	unregister_kprobes(kprobes + others, count - others);
	for (i = others; i < count; i++) {
		list[i] = container_of(kprobes[i], struct tapvm_listener, displaced);
		tvm_machine_skip(list[i]->machine, list[i]->site, TVM_SKIP_REENTERED,
				 list[i]->displaced.nmissed);
	}
	return count && list[0]->returns ? count : others;
}

#endif

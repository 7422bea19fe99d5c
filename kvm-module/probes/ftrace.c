// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Arms many probes on function entries at once. For each kprobe on an ftrace site that it arms or
 * disarms, the kernel goes over every function it has. So those kprobes stay disabled: registering
 * them has found their addresses and applied the blacklist, and one ftrace_ops then calls them all.
 */
#include <linux/ftrace.h>
#include <linux/hash.h>
#include <linux/module.h>

#include "bytecode/platform/port.h"
#include "kvm-module/probes/hit.h"
#include "kvm-module/probes/kprobes.h"

struct tapvm_ftrace_slot {
	/* 0 in an unused slot. */
	unsigned long address;
	/* NULL once it is disarmed. */
	struct tapvm_kernel_probe *probe;
};

/* The probes that were armed together. It lasts until the last is disarmed. */
struct tapvm_ftrace_set {
	struct ftrace_ops ops;
	u32 armed;
	u32 bits;
	/* An address's probes lie between the slot that it hashes to and the next unused one. */
	struct tapvm_ftrace_slot slots[];
};

static __always_inline struct tapvm_ftrace_slot *first_slot(struct tapvm_ftrace_set *set,
							    unsigned long address)
{
	return &set->slots[hash_long(address, set->bits)];
}

/*
 * The kernel's return trampoline forgets any kprobe in progress, which is fatal to one that is
 * between its two breakpoints. A module cannot ask whether there is one, but only code that counts
 * as an NMI can run there.
 */
static noinline void hook_return(struct tapvm_kernel_probe *probe, struct pt_regs *regs,
				 unsigned long caller)
{
	int bit = -1;

	if (likely(!in_nmi() && !raw_cpu_read(tapvm_in_handler)))
		bit = ftrace_test_recursion_trylock((unsigned long)probe->entry.addr, caller);
	if (unlikely(bit < 0)) {
		tvm_machine_skip(probe->attachment.machine, probe->attachment.index,
				 TVM_SKIP_REENTERED, 1);
		return;
	}
	tapvm_hook_return(probe, regs);
	ftrace_test_recursion_unlock(bit);
}
NOKPROBE_SYMBOL(hook_return);

/* Nothing that can be probed is called before a guard against recursion is set. */
static void on_function(unsigned long address, unsigned long caller, struct ftrace_ops *ops,
			struct ftrace_regs *saved)
{
	struct tapvm_ftrace_slot *slot =
		first_slot(container_of(ops, struct tapvm_ftrace_set, ops), address);
	struct pt_regs *regs = ftrace_get_regs(saved);
	unsigned long resume;

	/* Another tracer's call can get here while the site is being patched. */
	if (unlikely(!regs))
		return;
	preempt_disable_notrace();
	resume = instruction_pointer(regs);
	/* As after a breakpoint. */
	instruction_pointer_set(regs, address + sizeof(kprobe_opcode_t));
	for (; slot->address; slot++) {
		struct tapvm_kernel_probe *probe = READ_ONCE(slot->probe);

		/* Other code can come to lie where a module's, or its init code, was. */
		if (slot->address != address || !probe || kprobe_gone(&probe->entry))
			continue;
		if (probe->returns)
			hook_return(probe, regs, caller);
		else if (!tapvm_is_loader(probe->attachment.machine))
			tapvm_hit(probe->attachment.handler, regs, NULL, NULL);
	}
	instruction_pointer_set(regs, resume);
	preempt_enable_notrace();
}
NOKPROBE_SYMBOL(on_function);

static bool is_waiting(struct tapvm_attachment *attachment)
{
	struct tapvm_kernel_probe *probe = tapvm_kernel_probe_of(attachment);

	return attachment->attached && !probe->set && kprobe_ftrace(&probe->entry) &&
	       !kprobe_gone(&probe->entry);
}

/* Lists them as the kernel would run those at one address: the last to be registered first. */
static u32 list_waiting(const struct tapvm_probes *probes, struct tapvm_attachment **list)
{
	static const u8 kinds[] = { TVM_PROBE_KRETPROBE, TVM_PROBE_KPROBE };
	u32 count = 0, i, site;

	for (i = 0; i < ARRAY_SIZE(kinds); i++)
		for (site = probes->machine->image.site_count; site--;)
			if (probes->machine->image.sites[site].kind == kinds[i] &&
			    is_waiting(probes->attachments[site]))
				list[count++] = probes->attachments[site];
	return count;
}

static int start(struct tapvm_ftrace_set *set, struct tapvm_attachment **list, u32 count)
{
	unsigned long *addresses = tvm_port_alloc(array_size(count, sizeof(*addresses)));
	int error;
	u32 i;

	if (!addresses)
		return -ENOMEM;
	for (i = 0; i < count; i++) {
		struct tapvm_kernel_probe *probe = tapvm_kernel_probe_of(list[i]);

		addresses[i] = (unsigned long)probe->entry.addr;
		for (probe->slot = first_slot(set, addresses[i]); probe->slot->address;)
			probe->slot++;
		*probe->slot = (struct tapvm_ftrace_slot){ addresses[i], probe };
		cond_resched();
	}
	set->armed = count;
	set->ops.func = on_function;
	/* Being permanent, it is refused while ftrace is switched off, and does not miss its hits. */
	set->ops.flags = FTRACE_OPS_FL_SAVE_REGS | FTRACE_OPS_FL_PERMANENT;
	/* With no filter it would be called for every function. */
	error = ftrace_set_filter_ips(&set->ops, addresses, count, 0, 0) ?:
		register_ftrace_function(&set->ops);
	if (error)
		ftrace_free_filter(&set->ops);
	tvm_port_free(addresses);
	return error;
}

void tapvm_ftrace_arm(struct tapvm_probes *probes)
{
	u32 count = list_waiting(probes, probes->batch);
	struct tapvm_ftrace_set *set;
	int error = -ENOMEM;
	u32 bits, i;

	if (!count)
		return;
	bits = fls(count) + 2;
	/* The extra slots let a search run on past the end, rather than wrap. */
	set = tvm_port_alloc(struct_size(set, slots, BIT(bits) + count));
	if (set) {
		set->bits = bits;
		error = start(set, probes->batch, count);
	}
	for (i = 0; i < count; i++) {
		tapvm_kernel_probe_of(probes->batch[i])->set = error ? NULL : set;
		tapvm_attachment_report(probes->batch[i], error);
	}
	if (error)
		tvm_port_free(set);
}

void tapvm_ftrace_disarm(struct tapvm_kernel_probe *probe)
{
	struct tapvm_ftrace_set *set = probe->set;

	if (!set)
		return;
	probe->set = NULL;
	WRITE_ONCE(probe->slot->probe, NULL);
	if (--set->armed)
		return;
	/* This fails only if ftrace has shut itself down, and may then still use the memory. */
	if (unregister_ftrace_function(&set->ops)) {
		__module_get(THIS_MODULE);
		return;
	}
	ftrace_free_filter(&set->ops);
	tvm_port_free(set);
}

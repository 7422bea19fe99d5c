// SPDX-License-Identifier: GPL-2.0-or-later
/* Probes on kernel instructions, and on the returns of kernel functions. */
#include <linux/slab.h>

#include "kvm-module/platform/arch.h"
#include "kvm-module/platform/memory.h"
#include "kvm-module/probes/hit.h"
#include "kvm-module/probes/kprobes.h"

/* The memory that a program's sites share for calls in flight, unless it asks for a number. */
#define DEFAULT_INSTANCE_MEMORY	(2U << 20)
#define MOST_DEFAULT_INSTANCES	512

static int on_instruction(struct kprobe *kprobe, struct pt_regs *regs)
{
	const struct tvm_probe *handler =
		container_of(kprobe, struct tapvm_kernel_probe, entry)->attachment.handler;

	if (!tapvm_is_loader(handler->machine))
		tapvm_hit(handler, regs, NULL, NULL);
	return 0;
}
NOKPROBE_SYMBOL(on_instruction);

static int on_call(struct kprobe *kprobe, struct pt_regs *regs)
{
	return tapvm_hook_return(container_of(kprobe, struct tapvm_kernel_probe, entry), regs);
}
NOKPROBE_SYMBOL(on_call);

/* NULL while the probe is being removed. */
static __always_inline const struct tvm_site_state *state_of(struct kretprobe_instance *instance)
{
	struct kretprobe *exit = get_kretprobe(instance);

	return exit ? container_of(exit, struct tapvm_kernel_probe, exit)->state : NULL;
}

static __always_inline char *slots_of(struct kretprobe_instance *instance)
{
	return PTR_ALIGN(&instance->data[0], sizeof(s64));
}

/* Returns 1 to forgo the return, which would otherwise see values that were never saved. */
static int on_entry(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct tvm_site_state *state = state_of(instance);

	if (!state || tapvm_is_loader(state->handler.machine))
		return 1;
	tvm_clear_entry_slots(state->handler.machine, state->handler.site, slots_of(instance));
	return state->entry_handler.code &&
	       !tapvm_hit(&state->entry_handler, regs, slots_of(instance), NULL);
}
NOKPROBE_SYMBOL(on_entry);

static int on_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct tvm_site_state *state = state_of(instance);

	if (state && !tapvm_is_loader(state->handler.machine)) {
		tapvm_mend_return_registers(regs);
		tapvm_hit(&state->handler, regs, slots_of(instance), NULL);
	}
	return 0;
}
NOKPROBE_SYMBOL(on_return);

/* Starts afresh, since a probe in a module is registered again each time that loads. */
static int aim(struct tapvm_kernel_probe *probe, struct kprobe *kprobe)
{
	const struct tapvm_attachment *attachment = &probe->attachment;
	const struct tvm_bytes *strings = attachment->machine->image.strings;
	struct tvm_bytes module = strings[attachment->site->module];
	struct tvm_bytes symbol = strings[attachment->site->symbol];

	if (module.size >= MODULE_NAME_LEN || symbol.size >= KSYM_NAME_LEN)
		return -ENAMETOOLONG;
	memset(&probe->exit, 0, sizeof(probe->exit));
	probe->state = &attachment->machine->sites[attachment->index];
	/* Registering fills this in before the first hit. */
	probe->state->address = (void **)&kprobe->addr;
	probe->returns = attachment->site->kind == TVM_PROBE_KRETPROBE;
	kprobe->offset = attachment->site->offset;
	kprobe->flags = KPROBE_FLAG_DISABLED;
	kprobe->symbol_name = kasprintf(GFP_KERNEL, "%.*s%s%.*s", (int)module.size, module.data,
					module.size ? ":" : "", (int)symbol.size, symbol.data);
	return kprobe->symbol_name ? 0 : -ENOMEM;
}

/* Only registering shows where a probe lies, so it is armed afterwards. */
static int enable(struct tapvm_kernel_probe *probe)
{
	struct kprobe *kprobe = &probe->entry;

	if (tapvm_is_hazard((unsigned long)kprobe->addr, probe->returns))
		return -EINVAL;
	return kprobe_ftrace(kprobe) ? TAPVM_ARMED_LATER : enable_kprobe(kprobe);
}

static void retire(struct tapvm_kernel_probe *probe, struct kprobe *kprobe)
{
	tvm_machine_skip(probe->attachment.machine, probe->attachment.index, TVM_SKIP_REENTERED,
			 kprobe->nmissed);
	kfree(kprobe->symbol_name);
}

static int attach_kprobe(struct tapvm_attachment *attachment)
{
	struct tapvm_kernel_probe *probe = tapvm_kernel_probe_of(attachment);
	int error = aim(probe, &probe->entry);

	if (error)
		return error;
	probe->entry.pre_handler = on_instruction;
	error = register_kprobe(&probe->entry);
	if (!error) {
		error = enable(probe);
		if (error < 0)
			unregister_kprobe(&probe->entry);
	}
	if (error < 0)
		kfree(probe->entry.symbol_name);
	return error;
}

static void detach_kprobes(struct tapvm_attachment **attachments, u32 count)
{
	struct kprobe **kprobes = (struct kprobe **)attachments;
	u32 i;

	for (i = 0; i < count; i++) {
		tapvm_ftrace_disarm(tapvm_kernel_probe_of(attachments[i]));
		kprobes[i] = &tapvm_kernel_probe_of(attachments[i])->entry;
	}
	unregister_kprobes(kprobes, count);
	for (i = 0; i < count; i++)
		retire(container_of(kprobes[i], struct tapvm_kernel_probe, entry), kprobes[i]);
}

const struct tapvm_probe_kind tapvm_kprobe_kind = {
	.size = sizeof(struct tapvm_kernel_probe),
	.attach = attach_kprobe,
	.detach = detach_kprobes,
};

/* The kernel's default of ten is soon used up by a function that sleeps. */
static u32 count_instances(const struct tapvm_attachment *attachment, u32 instance_size)
{
	u32 affordable = DEFAULT_INSTANCE_MEMORY / attachment->machine->image.site_count / instance_size;

	if (attachment->site->amount)
		return min_t(s64, attachment->site->amount, INT_MAX);
	return max3(min_t(u32, affordable, MOST_DEFAULT_INSTANCES), 16U, 4 * num_possible_cpus());
}

/* The kernel allocates instances one by one, and would go on until nothing was left. */
static bool can_afford(const struct tapvm_probes *probes, u64 size)
{
	const struct tvm_machine *machine = probes->machine;

	return size <= tapvm_spare_memory() / 4 &&
	       machine->memory_used + probes->instance_memory + size <= machine->host.memory_limit;
}

static int attach_kretprobe(struct tapvm_attachment *attachment)
{
	u32 slots_size = tvm_entry_slots_size(attachment->machine, attachment->index);
	u32 data_size = slots_size ? slots_size + sizeof(s64) - 1 : 0;
	u32 instance_size = roundup_pow_of_two(sizeof(struct kretprobe_instance) + data_size);
	u32 instances = count_instances(attachment, instance_size);
	struct tapvm_kernel_probe *probe = tapvm_kernel_probe_of(attachment);
	int error;

	probe->instance_memory = (u64)instances * instance_size;
	if (!can_afford(attachment->probes, probe->instance_memory))
		return -ENOMEM;
	error = aim(probe, &probe->exit.kp);
	if (error)
		return error;
	probe->exit.handler = on_return;
	if (data_size || probe->state->entry_handler.code)
		probe->exit.entry_handler = on_entry;
	probe->exit.data_size = data_size;
	probe->exit.maxactive = instances;
	error = register_kretprobe(&probe->exit);
	if (!error) {
		probe->hook = probe->entry.pre_handler;
		probe->entry.pre_handler = on_call;
		error = enable(probe);
		if (error < 0)
			unregister_kretprobe(&probe->exit);
	}
	if (error < 0)
		kfree(probe->exit.kp.symbol_name);
	else
		attachment->probes->instance_memory += probe->instance_memory;
	return error;
}

static void detach_kretprobes(struct tapvm_attachment **attachments, u32 count)
{
	struct kretprobe **exits = (struct kretprobe **)attachments;
	u32 i;

	for (i = 0; i < count; i++) {
		tapvm_ftrace_disarm(tapvm_kernel_probe_of(attachments[i]));
		exits[i] = &tapvm_kernel_probe_of(attachments[i])->exit;
	}
	unregister_kretprobes(exits, count);
	for (i = 0; i < count; i++) {
		struct tapvm_kernel_probe *probe = container_of(exits[i], struct tapvm_kernel_probe, exit);

		tvm_machine_skip(probe->attachment.machine, probe->attachment.index, TVM_SKIP_RETURN,
				 exits[i]->nmissed);
		probe->attachment.probes->instance_memory -= probe->instance_memory;
		retire(probe, &exits[i]->kp);
	}
}

const struct tapvm_probe_kind tapvm_kretprobe_kind = {
	.size = sizeof(struct tapvm_kernel_probe),
	.attach = attach_kretprobe,
	.detach = detach_kretprobes,
};

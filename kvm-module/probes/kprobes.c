// SPDX-License-Identifier: GPL-2.0-or-later
/* Probes on kernel instructions, and on the returns of kernel functions. Each is one listener. */
#include <linux/kallsyms.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "kvm-module/listeners/listener.h"
#include "kvm-module/probes/modules.h"
#include "kvm-module/probes/probes.h"

struct kernel_probe {
	struct tapvm_attachment attachment;
	struct tapvm_listener listener;
	/* It has been listed for arming, and its outcome is yet to be reported. */
	bool is_being_armed;
};

static struct kernel_probe *probe_of(struct tapvm_attachment *attachment)
{
	return container_of(attachment, struct kernel_probe, attachment);
}

static void describe(struct kernel_probe *probe)
{
	const struct tapvm_attachment *attachment = &probe->attachment;
	struct tvm_site_state *state = &attachment->machine->sites[attachment->index];
	struct tapvm_listener *listener = &probe->listener;
	const struct tvm_site *site = attachment->site;

	listener->machine = attachment->machine;
	listener->room = &attachment->probes->room;
	listener->module = attachment->module;
	listener->site = attachment->index;
	listener->arguments = TAPVM_UNKNOWN_ARGUMENTS;
	if (!site->offset)
		listener->name = attachment->machine->image.strings[site->symbol];
	listener->returns = site->kind == TVM_PROBE_KRETPROBE;
	if (listener->returns) {
		listener->at_entry = state->entry_handler.code ? &state->entry_handler : NULL;
		listener->at_return = &state->handler;
		listener->slots_size = tvm_entry_slots_size(attachment->machine, attachment->index);
		listener->most_calls = min_t(s64, site->amount, INT_MAX);
	} else {
		listener->at_entry = &state->handler;
	}
	/* Registering fills this in before the first hit. */
	state->address = (void **)&listener->address;
}

/* The kernel finds a name by a linear search, but an address quickly. 0 if the hint is wrong. */
static unsigned long hinted_address(const struct tvm_site *site, const char *symbol)
{
	unsigned long address = tapvm_kernel_anchor() + site->spread;
	char found[KSYM_SYMBOL_LEN] = "";
	size_t length = strlen(symbol);

	if (!site->spread)
		return 0;
	sprint_symbol(found, address);
	/* Some kernels drop the suffix that LLVM's link-time optimizer gives a static function. */
	if (IS_ENABLED(CONFIG_LTO_CLANG) && strstr(symbol, ".llvm.") && !strstr(found, ".llvm."))
		length = strstr(symbol, ".llvm.") - symbol;
	if (strncmp(found, symbol, length) || !str_has_prefix(found + length, "+0x0/") ||
	    strchr(found, '['))
		return 0;
	return address + site->offset;
}

static int attach_listener(struct tapvm_attachment *attachment)
{
	const struct tvm_bytes *strings = attachment->machine->image.strings;
	struct tvm_bytes module = strings[attachment->site->module];
	struct tvm_bytes symbol = strings[attachment->site->symbol];
	struct kernel_probe *probe = probe_of(attachment);
	unsigned long address;
	char *name;
	int error;

	if (module.size >= MODULE_NAME_LEN || symbol.size >= KSYM_NAME_LEN)
		return -ENAMETOOLONG;
	name = kasprintf(GFP_KERNEL, "%.*s%s%.*s", (int)module.size, module.data,
			 module.size ? ":" : "", (int)symbol.size, symbol.data);
	if (!name)
		return -ENOMEM;
	describe(probe);
	address = hinted_address(attachment->site, name);
	error = address ? tapvm_listener_add(&probe->listener, NULL, address) :
			  tapvm_listener_add(&probe->listener, name, attachment->site->offset);
	kfree(name);
	return error;
}

/* Lists them as the kernel would run those at one address: the last to be registered first. */
static u32 list_waiting(const struct tapvm_probes *probes, struct tapvm_listener **list)
{
	static const u8 kinds[] = { TVM_PROBE_KRETPROBE, TVM_PROBE_KPROBE };
	u32 count = 0, i, site;

	for (i = 0; i < ARRAY_SIZE(kinds); i++) {
		for (site = probes->machine->image.site_count; site--;) {
			struct kernel_probe *probe;

			if (probes->machine->image.sites[site].kind != kinds[i])
				continue;
			probe = probe_of(probes->attachments[site]);
			probe->is_being_armed = tapvm_listener_waits(&probe->listener);
			if (probe->is_being_armed)
				list[count++] = &probe->listener;
		}
	}
	return count;
}

/* Entries and returns share one way into a function. */
static int arm_listeners(struct tapvm_probes *probes)
{
	struct tapvm_listener **list = (struct tapvm_listener **)probes->batch;
	u32 site;

	tapvm_listeners_arm(list, list_waiting(probes, list));
	for (site = 0; site < probes->machine->image.site_count; site++) {
		struct tapvm_attachment *attachment = probes->attachments[site];
		u32 kind = probes->machine->image.sites[site].kind;

		if ((kind == TVM_PROBE_KPROBE || kind == TVM_PROBE_KRETPROBE) &&
		    probe_of(attachment)->is_being_armed)
			tapvm_attachment_report(attachment, probe_of(attachment)->listener.error);
	}
	return 0;
}

static void detach_listeners(struct tapvm_attachment **attachments, u32 count)
{
	struct tapvm_listener **list = (struct tapvm_listener **)attachments;
	u32 i;

	for (i = 0; i < count; i++)
		list[i] = &probe_of(attachments[i])->listener;
	tapvm_listeners_remove(list, count);
}

const struct tapvm_probe_kind tapvm_kprobe_kind = {
	.size = sizeof(struct kernel_probe),
	.attach = attach_listener,
	.detach = detach_listeners,
};

const struct tapvm_probe_kind tapvm_kretprobe_kind = {
	.size = sizeof(struct kernel_probe),
	.attach = attach_listener,
	.arm = arm_listeners,
	.detach = detach_listeners,
};

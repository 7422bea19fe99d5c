// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Probes on tracepoints. A tracepoint does not say what its arguments are, so a callback takes them
 * as plain words, which every supported convention passes as it does variadic ones.
 */
#include <linux/module.h>
#include <linux/uaccess.h>

#include "kvm-module/hits/hit.h"
#include "kvm-module/platform/arch.h"
#include "kvm-module/probes/probes.h"
#include "kvm-module/probes/tracepoints.h"

#define FEW_WORDS 5

struct tracepoint_probe {
	struct tapvm_attachment attachment;
	struct tracepoint *tracepoint;
	void *callback;
	u32 words;
	bool spares_loader;
};

static __always_inline void fire(const struct tracepoint_probe *probe, void *words)
{
	if (!probe->spares_loader || !tapvm_is_loader(probe->attachment.machine))
		tapvm_hit(probe->attachment.handler, NULL, NULL, words);
}

/* On 32-bit ARM the last two may be in the caller's frame, which a sanitizer may have poisoned. */
static __no_sanitize_address void on_few(void *data, ulong a, ulong b, ulong c, ulong d, ulong e)
{
	const struct tracepoint_probe *probe = data;

	TAPVM_WORDS(event, FEW_WORDS) = { probe->words, { a, b, c, d, e } };

	fire(probe, &event);
}

static bool is_past_stack(const void *place)
{
	char byte;

	return unlikely(PAGE_ALIGNED(place)) && copy_from_kernel_nofault(&byte, place, 1);
}

/* A program may claim more words than are passed, and an interrupt's stack may end after them. */
static __no_sanitize_address void on_many(void *data, ...)
{
	const struct tracepoint_probe *probe = data;
	va_list arguments;
	u32 i;

	TAPVM_WORDS(event, TVM_MAX_EVENT_WORDS);

	va_start(arguments, data);
	for (i = 0; i < probe->words && !is_past_stack(tapvm_next_on_stack(arguments)); i++)
		event.words[i] = va_arg(arguments, ulong);
	va_end(arguments);
	event.count = i;
	fire(probe, &event);
}

struct search {
	struct tvm_bytes name;
	struct tracepoint *found;
};

static void consider(struct tracepoint *tracepoint, void *data)
{
	struct search *search = data;

	if (!strncmp(tracepoint->name, search->name.data, search->name.size) &&
	    !tracepoint->name[search->name.size])
		search->found = tracepoint;
}

struct tracepoint *tapvm_find_tracepoint(struct tvm_bytes name)
{
	struct search search = { name, NULL };

	for_each_kernel_tracepoint(consider, &search);
	return search.found;
}

static struct tracepoint *tracepoint_of(const struct tapvm_hook *hook)
{
	return tapvm_find_tracepoint((struct tvm_bytes){ hook->name, strlen(hook->name) });
}

static void unhook_until(const struct tapvm_hook *hook, const struct tapvm_hook *end, void *data)
{
	for (; hook != end && hook->name; hook++)
		tracepoint_probe_unregister(tracepoint_of(hook), hook->callback, data);
	tracepoint_synchronize_unregister();
}

int tapvm_hook(const struct tapvm_hook *hooks, void *data)
{
	const struct tapvm_hook *hook;

	for (hook = hooks; hook->name; hook++) {
		struct tracepoint *tracepoint = tracepoint_of(hook);
		int error = tracepoint ? tracepoint_probe_register(tracepoint, hook->callback, data) :
					 -ENOENT;

		if (error) {
			unhook_until(hooks, hook, data);
			return error;
		}
	}
	return 0;
}

void tapvm_unhook(const struct tapvm_hook *hooks, void *data)
{
	unhook_until(hooks, NULL, data);
}

static struct tracepoint *find_in_module(struct tvm_bytes name, const struct module *module)
{
	struct search search = { name, NULL };
	u32 i;

	/* A module that was forced in may lay out its tracepoints in another way. */
	if (!module || test_bit(TAINT_FORCED_MODULE, &module->taints))
		return NULL;
	for (i = 0; i < module->num_tracepoints; i++)
		consider(tracepoint_ptr_deref(&module->tracepoints_ptrs[i]), &search);
	return search.found;
}

static int attach_tracepoint(struct tapvm_attachment *attachment)
{
	struct tracepoint_probe *probe = container_of(attachment, typeof(*probe), attachment);
	const struct tvm_bytes *strings = attachment->machine->image.strings;
	const struct tvm_site *site = attachment->site;

	if (strings[site->module].size)
		probe->tracepoint = find_in_module(strings[site->symbol], attachment->module);
	else
		probe->tracepoint = tapvm_find_tracepoint(strings[site->symbol]);
	if (!probe->tracepoint)
		return -ENOENT;
	probe->words = site->amount;
	probe->callback = tapvm_typed_callback(probe->tracepoint,
					       probe->words <= FEW_WORDS ? (void *)on_few : (void *)on_many);
	if (IS_ERR(probe->callback))
		return PTR_ERR(probe->callback);
	/* Other events of the loader stay, or a script would see tasks that never stop running. */
	probe->spares_loader = !strcmp(probe->tracepoint->name, "sys_enter") ||
			       !strcmp(probe->tracepoint->name, "sys_exit");
	return tracepoint_probe_register(probe->tracepoint, probe->callback, probe);
}

static void detach_tracepoints(struct tapvm_attachment **attachments, u32 count)
{
	while (count--) {
		struct tracepoint_probe *probe = container_of(attachments[count], typeof(*probe),
							      attachment);

		tracepoint_probe_unregister(probe->tracepoint, probe->callback, probe);
		cond_resched();
	}
	tracepoint_synchronize_unregister();
}

const struct tapvm_probe_kind tapvm_tracepoint_kind = {
	.size = sizeof(struct tracepoint_probe),
	.attach = attach_tracepoint,
	.detach = detach_tracepoints,
};

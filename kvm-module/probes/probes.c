// SPDX-License-Identifier: GPL-2.0-or-later
/* Attaches and detaches a program's sites. */
#include <linux/module.h>
#include <linux/sched/signal.h>

#include "bytecode/format/refusal.h"
#include "kvm-module/hits/hit.h"
#include "kvm-module/listeners/returns.h"
#include "kvm-module/probes/counters.h"
#include "kvm-module/probes/files.h"
#include "kvm-module/probes/modules.h"
#include "kvm-module/probes/other_copies.h"
#include "kvm-module/probes/probes.h"
#include "kvm-module/probes/target_rules.h"
#include "kvm-module/probes/uprobes.h"

static const struct tapvm_probe_kind *const kinds[TVM_PROBE_KIND_COUNT] = {
	[TVM_PROBE_TIMER] = &tapvm_timer_kind,
	[TVM_PROBE_JIFFIES] = &tapvm_timer_kind,
	[TVM_PROBE_KPROBE] = &tapvm_kprobe_kind,
#ifdef CONFIG_KRETPROBES
	[TVM_PROBE_KRETPROBE] = &tapvm_kretprobe_kind,
#endif
#ifdef CONFIG_TRACEPOINTS
	[TVM_PROBE_TRACEPOINT] = &tapvm_tracepoint_kind,
#ifdef CONFIG_HAVE_SYSCALL_TRACEPOINTS
	[TVM_PROBE_SYSCALL] = &tapvm_syscall_kind,
	[TVM_PROBE_SYSRETURN] = &tapvm_sysreturn_kind,
	[TVM_PROBE_PROCESS] = &tapvm_process_kind,
#endif
#ifdef CONFIG_UPROBES
	[TVM_PROBE_UPROBE] = &tapvm_uprobe_kind,
	[TVM_PROBE_URETPROBE] = &tapvm_uretprobe_kind,
#endif
#endif
	[TVM_PROBE_PROFILE] = &tapvm_profile_kind,
#ifdef CONFIG_PERF_EVENTS
	[TVM_PROBE_PERF] = &tapvm_perf_kind,
/* Elsewhere the kernel does not step past the access, so it would fire for ever. */
#if defined(CONFIG_HAVE_HW_BREAKPOINT) && defined(CONFIG_X86)
	[TVM_PROBE_WATCHPOINT] = &tapvm_watchpoint_kind,
#endif
#endif
#ifdef CONFIG_NETFILTER
	[TVM_PROBE_NETFILTER] = &tapvm_netfilter_kind,
#endif
#ifdef CONFIG_PROC_FS
	[TVM_PROBE_PROCFS_READ] = &tapvm_procfs_kind,
	[TVM_PROBE_PROCFS_WRITE] = &tapvm_procfs_kind,
#endif
	[TVM_PROBE_INPUT] = &tapvm_input_kind,
};

u64 tapvm_supported_kinds(void)
{
	u64 supported = 0;
	u32 kind;

	for (kind = 0; kind < TVM_PROBE_KIND_COUNT; kind++)
		if (kinds[kind] || tvm_probe_kinds[kind].context & TVM_CONTEXT_ALONE)
			supported |= BIT_ULL(kind);
	return supported;
}

static bool create_attachment(struct tapvm_probes *probes, u32 index, struct tvm_refusal *refusal)
{
	const struct tvm_site *site = &probes->machine->image.sites[index];
	struct tapvm_attachment *attachment;

	if (!(tapvm_supported_kinds() & BIT_ULL(site->kind)))
		return tvm_refuse(refusal, TVM_RULE_UNSUPPORTED, "this kernel has no %s probes",
				  tvm_probe_kinds[site->kind].name);
	if (!kinds[site->kind])
		return true;
	attachment = tvm_allocate(probes->machine, kinds[site->kind]->size, "probes", refusal);
	if (!attachment)
		return false;
	attachment->machine = probes->machine;
	attachment->probes = probes;
	attachment->site = site;
	attachment->handler = &probes->machine->sites[index].handler;
	attachment->index = index;
	probes->attachments[index] = attachment;
	return true;
}

bool tapvm_probes_init(struct tapvm_probes *probes, struct tvm_machine *machine,
		       struct tvm_refusal *refusal)
{
	u32 count = machine->image.site_count;
	u32 i;

	probes->machine = machine;
	probes->room.machine = machine;
	probes->attachments = tvm_allocate(machine, 2ULL * count * sizeof(void *), "probes", refusal);
	if (!probes->attachments)
		return false;
	probes->batch = probes->attachments + count;
	for (i = 0; i < count; i++)
		if (!create_attachment(probes, i, refusal))
			return false;
	if (!tapvm_targets_follow(&probes->targets, machine, refusal))
		return false;
	mutex_init(&probes->lock);
	tapvm_watch_modules(probes);
	tapvm_resolve_files(probes);
	return true;
}

void tapvm_probes_release(struct tapvm_probes *probes)
{
	tapvm_probes_detach(probes);
	tapvm_unwatch_modules(probes);
	tapvm_release_files(probes);
	tapvm_free_rules(probes->named_processes);
	probes->named_processes = NULL;
	tapvm_targets_unfollow(&probes->targets);
}

void tapvm_attachment_report(struct tapvm_attachment *attachment, int error)
{
	/* The hits in another build stay missed, even if the right one loads later. */
	if (attachment->error != ESTALE)
		WRITE_ONCE(attachment->error, -error);
	if (!error)
		WRITE_ONCE(attachment->was_attached, true);
}

static void attach(struct tapvm_attachment *attachment, struct module *module)
{
	int error;

	if (attachment->attached)
		return;
	attachment->module = module;
	if (module && tapvm_is_other_build(attachment->machine, module))
		error = -ESTALE;
	else
		error = kinds[attachment->site->kind]->attach(attachment);
	attachment->module = NULL;
	attachment->attached = error >= 0;
	if (error != TAPVM_ARMED_LATER)
		tapvm_attachment_report(attachment, error);
	cond_resched();
}

/* Empty for the kernel, and for a site that names processes instead. */
static struct tvm_bytes module_of(const struct tapvm_attachment *attachment)
{
	if (attachment->site->flags & TVM_SITE_SELECTS)
		return (struct tvm_bytes){};
	return attachment->machine->image.strings[attachment->site->module];
}

/* A site in a module that is not loaded waits for it. */
static void attach_if_present(struct tapvm_attachment *attachment)
{
	struct tvm_bytes name = module_of(attachment);
	struct module *module = name.size ? tapvm_get_module(name) : NULL;

	/* Without sysfs there is no telling, so the kernel is left to refuse. */
	if (module || !name.size || !IS_ENABLED(CONFIG_SYSFS))
		attach(attachment, module);
	tapvm_put_module(module);
}

static int attach_kind(struct tapvm_probes *probes, enum tvm_probe_kind kind)
{
	const struct tvm_machine *machine = probes->machine;
	u32 count = kinds[kind] ? machine->image.site_count : 0;
	u32 i;

	for (i = 0; i < count; i++) {
		if (machine->image.sites[i].kind != kind)
			continue;
		if (tvm_machine_state(machine) != TVM_STATE_RUNNING)
			break;
		if (signal_pending(current))
			return -EINTR;
		attach_if_present(probes->attachments[i]);
	}
	return kinds[kind] && kinds[kind]->arm ? kinds[kind]->arm(probes) : 0;
}

int tapvm_probes_attach(struct tapvm_probes *probes)
{
	int error = 0;
	u32 kind;

	mutex_lock(&probes->lock);
	probes->live = true;
	/* Timers come round last, so that they count from when the slower kinds are in place. */
	for (kind = 0; kind < TVM_PROBE_KIND_COUNT && !error; kind++)
		error = attach_kind(probes, (kind + TVM_PROBE_KPROBE) % TVM_PROBE_KIND_COUNT);
	if (IS_ENABLED(CONFIG_TRACEPOINTS))
		tapvm_copies_start(probes);
	mutex_unlock(&probes->lock);
	return error;
}

static bool is_in(const struct tapvm_attachment *attachment, const struct module *module)
{
	if (!attachment || !module)
		return attachment;
	return module_of(attachment).size &&
	       tapvm_string_is(attachment->machine, attachment->site->module, module->name);
}

/* In one batch, as each costs a grace period. With no module, every site of the kind. */
static void detach_kind(struct tapvm_probes *probes, const struct module *module, u32 kind)
{
	bool leaves_a_module = false;
	u32 count = 0, i;

	for (i = 0; i < probes->machine->image.site_count; i++) {
		struct tapvm_attachment *attachment = probes->attachments[i];

		if (is_in(attachment, module) && attachment->attached &&
		    attachment->site->kind == kind) {
			attachment->attached = false;
			probes->batch[count++] = attachment;
			leaves_a_module |= !module && module_of(attachment).size;
		}
	}
	if (count)
		kinds[kind]->detach(probes->batch, count);
	if (leaves_a_module)
		tapvm_note_module_unprobed();
}

static void detach(struct tapvm_probes *probes, const struct module *module)
{
	u32 kind;

	for (kind = 0; kind < TVM_PROBE_KIND_COUNT; kind++)
		detach_kind(probes, module, kind);
}

void tapvm_probes_detach(struct tapvm_probes *probes)
{
	mutex_lock(&probes->lock);
	probes->live = false;
	detach(probes, NULL);
	if (IS_ENABLED(CONFIG_TRACEPOINTS))
		tapvm_copies_finish(probes);
	/* A grace period does not wait for a hit in ARM's idle loop. An interrupt does. */
	kick_all_cpus_sync();
	tapvm_returns_release(&probes->room);
	if (IS_ENABLED(CONFIG_UPROBES))
		tapvm_uprobes_release(probes);
	if (IS_ENABLED(CONFIG_PERF_EVENTS))
		tapvm_release_counters(probes);
	mutex_unlock(&probes->lock);
}

void tapvm_probes_module_coming(struct tapvm_probes *probes, struct module *module)
{
	u32 i;

	mutex_lock(&probes->lock);
	for (i = 0; probes->live && i < probes->machine->image.site_count; i++)
		if (is_in(probes->attachments[i], module))
			attach(probes->attachments[i], module);
	if (probes->live)
		tapvm_kretprobe_kind.arm(probes);
	mutex_unlock(&probes->lock);
}

void tapvm_probes_module_going(struct tapvm_probes *probes, struct module *module)
{
	mutex_lock(&probes->lock);
	detach_kind(probes, module, TVM_PROBE_TRACEPOINT);
	mutex_unlock(&probes->lock);
}

void tapvm_probes_module_gone(struct tapvm_probes *probes, struct module *module)
{
	mutex_lock(&probes->lock);
	detach(probes, module);
	mutex_unlock(&probes->lock);
}

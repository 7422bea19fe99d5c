// SPDX-License-Identifier: GPL-2.0-or-later
/* The sites on system calls, and how a call finds its own. */
#include "kvm-module/probes/syscalls.h"
#include "kvm-module/probes/syscalls_gates.h"

DEFINE_PER_CPU(struct tapvm_syscall_event, tapvm_syscall_event);

static void save(struct tapvm_syscalls *syscalls, const struct tapvm_syscall_probe *probe,
		 struct pt_regs *regs, void *words)
{
	u32 site = probe->attachment.index;
	const struct tvm_probe *saver = &syscalls->machine->sites[site].entry_handler;
	char *slots = tapvm_task_slots_claim(&syscalls->store, site);

	if (!slots) {
		tvm_machine_skip(syscalls->machine, site, TVM_SKIP_RETURN, 1);
		return;
	}
	tvm_clear_entry_slots(syscalls->machine, site, slots);
	if (saver->code && !tapvm_run(saver, regs, slots, words))
		tapvm_task_slots_free(slots);
}

static noinline void fire_with_care(struct tapvm_syscalls *syscalls,
				    const struct tapvm_syscall_probe *probe, enum tapvm_edge edge,
				    struct pt_regs *regs, void *words)
{
	char *slots = NULL;

	if (probe->selects && !tapvm_selects(&probe->selector, current))
		return;
	if (probe->saves) {
		if (edge == TAPVM_ENTRY) {
			save(syscalls, probe, regs, words);
			return;
		}
		/* There is none for a call that began before the script did. */
		slots = tapvm_task_slots_find(&syscalls->store, probe->attachment.index);
		if (!slots)
			return;
	}
	tapvm_run(probe->attachment.handler, regs, slots, words);
	if (slots)
		tapvm_task_slots_free(slots);
}

static __always_inline bool is_for(const struct tapvm_syscall_probe *probe, long number, u32 abi)
{
	return (probe->number == number || probe->number < 0) &&
	       (probe->abi == abi || probe->abi == TVM_SYSCALL_BOTH_ABIS);
}

static __always_inline void fire_list(struct tapvm_syscalls *syscalls,
				      const struct tapvm_syscall_probe *probe, enum tapvm_edge edge,
				      struct pt_regs *regs, long number, void *event)
{
	unsigned long *words = ((struct tvm_words *)event)->words;

	for (; probe; probe = probe->next[edge]) {
		if (!is_for(probe, number, !IS_ENABLED(CONFIG_ARM) && words[TVM_SYSCALL_COMPAT]))
			continue;
		if (unlikely(probe->saves || probe->selects))
			fire_with_care(syscalls, probe, edge, regs, event);
		else
			tapvm_run(probe->attachment.handler, regs, NULL, event);
	}
}

static void narrow(unsigned long *words)
{
	s32 result = words[TVM_SYSCALL_RESULT];
	u32 i;

	for (i = TVM_SYSCALL_ARGUMENTS; i < TVM_SYSCALL_COMPAT; i++)
		words[i] = (u32)words[i];
	words[TVM_SYSCALL_RESULT] = IS_ERR_VALUE((long)result) ? (long)result : (long)(u32)result;
}

void tapvm_syscall_fire(struct tapvm_syscalls *syscalls, enum tapvm_edge edge, struct pt_regs *regs,
			long number, bool compat, long result)
{
	struct tapvm_syscall_event *event = tapvm_describe_syscall(edge, number, compat, result);
	const struct tapvm_syscall_probe *named;

	syscall_get_arguments(current, regs, &event->words[TVM_SYSCALL_ARGUMENTS]);
	if (unlikely(tapvm_in_old_abi_syscall())) {
		number = tapvm_from_old_abi(number, &event->words[TVM_SYSCALL_ARGUMENTS],
					    tapvm_seventh_argument(regs));
		tapvm_describe_syscall(edge, number, true, result);
	}
	if (unlikely(tapvm_is_x32_call(number) && !compat)) {
		number = tapvm_from_x32(number, &event->words[TVM_SYSCALL_ARGUMENTS], &compat);
		tapvm_describe_syscall(edge, number, compat, result);
	}
	named = syscalls->lists[edge][number & (TAPVM_SYSCALL_BUCKETS - 1)];
	if (unlikely(compat)) {
		narrow(event->words);
		/* Only a gate may match the sites behind it, whatever number a program makes up. */
		if (number >> TVM_SYSCALL_SUBCALL_SHIFT)
			named = NULL;
		number |= tapvm_pass_gate(number, &event->words[TVM_SYSCALL_ARGUMENTS])
			  << TVM_SYSCALL_SUBCALL_SHIFT;
	}
	fire_list(syscalls, named, edge, regs, number, event);
	fire_list(syscalls, syscalls->lists[edge][TAPVM_EVERY_CALL], edge, regs, number, event);
}

static const struct tvm_probe *sole_handler(const struct tapvm_syscalls *syscalls,
					    enum tapvm_edge edge, long number)
{
	const u32 buckets[] = { number, TAPVM_EVERY_CALL };
	const struct tapvm_syscall_probe *probe, *sole = NULL;
	u32 i;

	if (edge == TAPVM_ENTRY && tapvm_syscall_changes_number(number, false))
		return NULL;
	for (i = 0; i < ARRAY_SIZE(buckets); i++) {
		for (probe = syscalls->lists[edge][buckets[i]]; probe; probe = probe->next[edge]) {
			if (!is_for(probe, number, false))
				continue;
			if (sole || probe->saves || probe->selects)
				return NULL;
			sole = probe;
		}
	}
	return sole ? sole->attachment.handler : NULL;
}

static void add_to_list(struct tapvm_syscalls *syscalls, struct tapvm_syscall_probe *probe,
			enum tapvm_edge edge)
{
	u32 bucket = probe->number < 0 ? TAPVM_EVERY_CALL :
					 probe->number & (TAPVM_SYSCALL_BUCKETS - 1);
	struct tapvm_syscall_probe **link = &syscalls->lists[edge][bucket];

	/* Last, so that handlers run in the script's order. */
	while (*link)
		link = &(*link)->next[edge];
	*link = probe;
}

static void drop_if_unused(struct tapvm_probes *probes)
{
	struct tapvm_syscalls *syscalls = probes->syscalls;

	if (syscalls->users)
		return;
	tapvm_syscalls_stop_listening(syscalls);
	tapvm_syscalls_unhook(syscalls);
	tapvm_task_slots_release(&syscalls->store);
	tvm_port_free(syscalls);
	probes->syscalls = NULL;
}

static int add_probe(struct tapvm_syscalls *syscalls, struct tapvm_syscall_probe *probe)
{
	int error = probe->saves ? tapvm_syscalls_prepare_store(syscalls) : 0;

	if (error)
		return error;
	if (probe->returns)
		add_to_list(syscalls, probe, TAPVM_RETURN);
	if (!probe->returns || probe->saves)
		add_to_list(syscalls, probe, TAPVM_ENTRY);
	probe->other = syscalls->all;
	syscalls->all = probe;
	syscalls->users++;
	return TAPVM_ARMED_LATER;
}

static int attach_syscall(struct tapvm_attachment *attachment)
{
	struct tapvm_syscall_probe *probe = container_of(attachment, typeof(*probe), attachment);
	struct tapvm_probes *probes = attachment->probes;
	int error = tapvm_select(attachment, &probe->selector);

	if (error)
		return error;
	probe->selects = attachment->site->flags & TVM_SITE_SELECTS;
	probe->number = attachment->site->amount;
	probe->abi = attachment->site->spread;
	probe->returns = attachment->site->kind == TVM_PROBE_SYSRETURN;
	probe->saves = attachment->site->entry_handler ||
		       tvm_entry_slots_size(attachment->machine, attachment->index);
	if (!probes->syscalls) {
		probes->syscalls = tvm_port_alloc(sizeof(*probes->syscalls));
		if (!probes->syscalls)
			return -ENOMEM;
		probes->syscalls->machine = attachment->machine;
		probes->syscalls->probes = probes;
	}
	error = add_probe(probes->syscalls, probe);
	drop_if_unused(probes);
	return error;
}

/* The way in depends on all the sites, of entries and returns. */
static int arm_syscalls(struct tapvm_probes *probes)
{
	struct tapvm_syscalls *syscalls = probes->syscalls;
	struct tapvm_syscall_probe *probe;
	bool listens;
	u32 number;

	if (!syscalls)
		return 0;
	for (number = 0; number < TAPVM_SYSCALL_BUCKETS; number++) {
		syscalls->sole[TAPVM_ENTRY][number] = sole_handler(syscalls, TAPVM_ENTRY, number);
		syscalls->sole[TAPVM_RETURN][number] = sole_handler(syscalls, TAPVM_RETURN, number);
	}
	listens = tapvm_syscalls_listen(syscalls);
	for (probe = syscalls->all; probe; probe = probe->other)
		tapvm_attachment_report(&probe->attachment,
					listens ? 0 : tapvm_syscalls_hook(syscalls, probe));
	return 0;
}

/* Entries and returns are only ever detached one straight after the other, and stop together. */
static void detach_syscalls(struct tapvm_attachment **attachments, u32 count)
{
	attachments[0]->probes->syscalls->users -= count;
	drop_if_unused(attachments[0]->probes);
}

const struct tapvm_probe_kind tapvm_syscall_kind = {
	.size = sizeof(struct tapvm_syscall_probe),
	.attach = attach_syscall,
	.detach = detach_syscalls,
};

const struct tapvm_probe_kind tapvm_sysreturn_kind = {
	.size = sizeof(struct tapvm_syscall_probe),
	.attach = attach_syscall,
	.arm = arm_syscalls,
	.detach = detach_syscalls,
};

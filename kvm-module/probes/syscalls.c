// SPDX-License-Identifier: GPL-2.0-or-later
/* Probes on system calls. However many a script has, they share two tracepoints and a table. */
#include <linux/rculist.h>
#include <asm/syscall.h>

#include "kvm-module/platform/arch.h"
#include "kvm-module/probes/hit.h"
#include "kvm-module/probes/probes.h"
#include "kvm-module/probes/selection.h"
#include "kvm-module/probes/syscalls_gates.h"
#include "kvm-module/probes/task_slots.h"
#include "kvm-module/probes/tracepoints.h"

/* Lists of sites by call number, and then the list of those for every call. */
#define BUCKETS		512
#define EVERY_CALL	BUCKETS
/* Stands for a site in the record of how a call began. */
#define ORIGIN		U32_MAX

enum edge { ENTRY, RETURN, EDGES };
enum hook { HOOK_ENTER, HOOK_EXIT, HOOK_TASK_EXIT, HOOKS };

struct syscall_probe {
	struct tapvm_attachment attachment;
	struct syscall_probe *next[EDGES];
	long number;
	u32 abi;
	bool returns;
	/* A return probe that has something to do at the entry too. */
	bool saves;
	bool selects;
	struct tapvm_selector selector;
};

struct origin {
	int number;
	bool compat;
};

struct tapvm_syscalls {
	struct tvm_machine *machine;
	struct tracepoint *hooked[HOOKS];
	struct tapvm_task_slots store;
	u32 users;
	/* Whether origins are kept, and how many there are. */
	bool keeps_origins;
	atomic_t origins;
	struct syscall_probe *lists[EDGES][BUCKETS + 1];
};

static void enter(struct tapvm_syscalls *syscalls, const struct syscall_probe *probe,
		  struct pt_regs *regs, void *words)
{
	const struct tapvm_attachment *attachment = &probe->attachment;
	const struct tvm_probe *saver = &syscalls->machine->sites[attachment->index].entry_handler;
	int record = tapvm_task_slots_claim(&syscalls->store, attachment->index);
	char *slots = tapvm_task_slots_at(&syscalls->store, max(record, 0));

	if (record < 0) {
		tvm_machine_skip(syscalls->machine, attachment->index, TVM_SKIP_RETURN, 1);
		return;
	}
	tvm_clear_entry_slots(syscalls->machine, attachment->index, slots);
	if (saver->code && !tapvm_hit(saver, regs, slots, words))
		tapvm_task_slots_free(&syscalls->store, record);
}

static __always_inline void fire(struct tapvm_syscalls *syscalls, const struct syscall_probe *probe,
				 enum edge edge, struct pt_regs *regs, void *words)
{
	int record = -1;

	if (unlikely(probe->selects) && !tapvm_selects(&probe->selector, current))
		return;
	if (probe->saves) {
		if (edge == ENTRY) {
			enter(syscalls, probe, regs, words);
			return;
		}
		/* There is none for a call that began before the script did. */
		record = tapvm_task_slots_find(&syscalls->store, probe->attachment.index);
		if (record < 0)
			return;
	}
	tapvm_hit(probe->attachment.handler, regs,
		  record < 0 ? NULL : tapvm_task_slots_at(&syscalls->store, record), words);
	if (record >= 0)
		tapvm_task_slots_free(&syscalls->store, record);
}

static void narrow(unsigned long *words)
{
	s32 result = words[TVM_SYSCALL_RESULT];
	u32 i;

	for (i = TVM_SYSCALL_ARGUMENTS; i < TVM_SYSCALL_COMPAT; i++)
		words[i] = (u32)words[i];
	words[TVM_SYSCALL_RESULT] = IS_ERR_VALUE((long)result) ? (long)result : (long)(u32)result;
}

static __always_inline void dispatch(struct tapvm_syscalls *syscalls, enum edge edge,
				     struct pt_regs *regs, long number, bool compat, long result)
{
	/* A probe is whole before a list names it, and reading it depends on these loads. */
	const struct syscall_probe *probe = READ_ONCE(syscalls->lists[edge][number & (BUCKETS - 1)]);
	const struct syscall_probe *rest = READ_ONCE(syscalls->lists[edge][EVERY_CALL]);

	TAPVM_WORDS(event, TVM_SYSCALL_WORDS);

	if ((!probe && !rest) || tapvm_is_loader(syscalls->machine))
		return;
	event.count = edge == RETURN ? TVM_SYSCALL_WORDS : TVM_SYSCALL_RESULT;
	event.words[TVM_SYSCALL_NUMBER] = number;
	syscall_get_arguments(current, regs, &event.words[TVM_SYSCALL_ARGUMENTS]);
	event.words[TVM_SYSCALL_COMPAT] = compat;
	event.words[TVM_SYSCALL_RESULT] = result;
	if (compat) {
		narrow(event.words);
		/* Only a gate may match the sites behind it, whatever number a program makes up. */
		if (number >> TVM_SYSCALL_SUBCALL_SHIFT)
			probe = NULL;
		number |= tapvm_pass_gate(number, &event.words[TVM_SYSCALL_ARGUMENTS])
			  << TVM_SYSCALL_SUBCALL_SHIFT;
	}
	while (probe || rest) {
		if (!probe)
			swap(probe, rest);
		if ((probe->number == number || probe->number < 0) &&
		    (probe->abi == compat || probe->abi == TVM_SYSCALL_BOTH_ABIS))
			fire(syscalls, probe, edge, regs, &event);
		probe = READ_ONCE(probe->next[edge]);
	}
}

/*
 * On x86 and arm64 a sigreturn forgets its number, and an exec returns as an execve of the new
 * program's ABI. So such a call's origin is kept for its return.
 */
static __always_inline bool changes_number(long number, bool compat)
{
	if (IS_ENABLED(CONFIG_ARM))
		return false;
	/* execve, sigreturn, rt_sigreturn and execveat */
	if (compat)
		return number == 11 || number == 119 || number == 173 ||
		       number == (IS_ENABLED(CONFIG_X86) ? 358 : 387);
	return number == __NR_execve || number == __NR_execveat || number == __NR_rt_sigreturn;
}

static void keep_origin(struct tapvm_syscalls *syscalls, struct origin origin)
{
	int record;

	/* Pairs with add_probe(): the store is ready. */
	if (!smp_load_acquire(&syscalls->keeps_origins))
		return;
	record = tapvm_task_slots_claim(&syscalls->store, ORIGIN);
	if (record < 0)
		return;
	*(struct origin *)tapvm_task_slots_at(&syscalls->store, record) = origin;
	atomic_inc(&syscalls->origins);
}

static void take_origin(struct tapvm_syscalls *syscalls, struct origin *origin)
{
	int record = tapvm_task_slots_find(&syscalls->store, ORIGIN);

	if (record < 0)
		return;
	*origin = *(struct origin *)tapvm_task_slots_at(&syscalls->store, record);
	tapvm_task_slots_free(&syscalls->store, record);
	atomic_dec(&syscalls->origins);
}

static void on_enter(void *data, struct pt_regs *regs, long number)
{
	bool compat = tapvm_in_compat_syscall();

	if (changes_number(number, compat))
		keep_origin(data, (struct origin){ number, compat });
	dispatch(data, ENTRY, regs, number, compat, 0);
}

static void on_exit(void *data, struct pt_regs *regs, long result)
{
	struct origin origin = { syscall_get_nr(current, regs), tapvm_in_compat_syscall() };
	struct tapvm_syscalls *syscalls = data;

	if (!IS_ENABLED(CONFIG_ARM) && unlikely(atomic_read_acquire(&syscalls->origins)))
		take_origin(syscalls, &origin);
	dispatch(syscalls, RETURN, regs, origin.number, origin.compat, result);
}

static void on_task_exit(void *data, struct task_struct *task)
{
	struct tapvm_syscalls *syscalls = data;
	struct origin unused;

	if (atomic_read(&syscalls->origins))
		take_origin(syscalls, &unused);
	tapvm_task_slots_free_all(&syscalls->store);
}

static const struct {
	const char *name;
	void *callback;
} hooks[HOOKS] = {
	[HOOK_ENTER] = { "sys_enter", on_enter },
	[HOOK_EXIT] = { "sys_exit", on_exit },
	[HOOK_TASK_EXIT] = { "sched_process_exit", on_task_exit },
};

static int hook(struct tapvm_syscalls *syscalls, enum hook which)
{
	struct tvm_bytes name = { hooks[which].name, strlen(hooks[which].name) };
	struct tracepoint *tracepoint;
	int error;

	if (syscalls->hooked[which])
		return 0;
	tracepoint = tapvm_find_tracepoint(name);
	if (!tracepoint)
		return -ENOENT;
	error = tracepoint_probe_register(tracepoint, hooks[which].callback, syscalls);
	if (!error)
		syscalls->hooked[which] = tracepoint;
	return error;
}

static int prepare_store(struct tapvm_syscalls *syscalls)
{
	const struct tvm_machine *machine = syscalls->machine;
	u32 size = sizeof(struct origin), site;
	int error;

	if (!syscalls->store.slots) {
		for (site = 0; site < machine->image.site_count; site++)
			if (machine->image.sites[site].kind == TVM_PROBE_SYSRETURN)
				size = max(size, tvm_entry_slots_size(machine, site));
		error = tapvm_task_slots_init(&syscalls->store, size);
		if (error)
			return error;
	}
	return hook(syscalls, HOOK_TASK_EXIT);
}

static void add_to_list(struct tapvm_syscalls *syscalls, struct syscall_probe *probe, enum edge edge)
{
	struct syscall_probe **link =
		&syscalls->lists[edge][probe->number < 0 ? EVERY_CALL : probe->number & (BUCKETS - 1)];

	/* Last, so that handlers run in the script's order. */
	while (*link)
		link = &(*link)->next[edge];
	/* Hits may be walking the list. */
	smp_store_release(link, probe);
}

static void drop_if_unused(struct tapvm_probes *probes)
{
	struct tapvm_syscalls *syscalls = probes->syscalls;
	u32 which;

	if (syscalls->users)
		return;
	for (which = 0; which < HOOKS; which++)
		if (syscalls->hooked[which])
			tracepoint_probe_unregister(syscalls->hooked[which], hooks[which].callback,
						    syscalls);
	tracepoint_synchronize_unregister();
	tapvm_task_slots_release(&syscalls->store);
	tvm_port_free(syscalls);
	probes->syscalls = NULL;
}

static int add_probe(struct tapvm_syscalls *syscalls, struct syscall_probe *probe)
{
	bool enters = !probe->returns || probe->saves;
	bool needs_origin = probe->returns &&
			    changes_number(probe->number < 0 ? __NR_execve : probe->number,
					   probe->number >= 0 && probe->abi);
	int error = probe->saves || needs_origin ? prepare_store(syscalls) : 0;

	if (!error && probe->returns)
		error = hook(syscalls, HOOK_EXIT);
	if (!error && (enters || needs_origin))
		error = hook(syscalls, HOOK_ENTER);
	if (error)
		return error;
	if (needs_origin) {
		/* Hits may already be running, and must see the store first. */
		smp_store_release(&syscalls->keeps_origins, true);
	}
	if (probe->returns)
		add_to_list(syscalls, probe, RETURN);
	if (enters)
		add_to_list(syscalls, probe, ENTRY);
	syscalls->users++;
	return 0;
}

static int attach_syscall(struct tapvm_attachment *attachment)
{
	struct syscall_probe *probe = container_of(attachment, typeof(*probe), attachment);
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
	}
	error = add_probe(probes->syscalls, probe);
	drop_if_unused(probes);
	return error;
}

/* Entries and returns are only ever detached one straight after the other, and stop together. */
static void detach_syscalls(struct tapvm_attachment **attachments, u32 count)
{
	attachments[0]->probes->syscalls->users -= count;
	drop_if_unused(attachments[0]->probes);
}

const struct tapvm_probe_kind tapvm_syscall_kind = {
	.size = sizeof(struct syscall_probe),
	.attach = attach_syscall,
	.detach = detach_syscalls,
};

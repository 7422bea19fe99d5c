// SPDX-License-Identifier: GPL-2.0-or-later
/* Sees system calls through tracepoints, which every kernel that has such probes offers. */
#include "kvm-module/hits/hit.h"
#include "kvm-module/platform/arch.h"
#include "kvm-module/probes/syscalls.h"
#include "kvm-module/probes/tracepoints.h"

/* Stands for a site in the record of how a call began. */
#define ORIGIN U32_MAX

static void keep_origin(struct tapvm_syscalls *syscalls, struct tapvm_origin origin)
{
	struct tapvm_origin *kept = tapvm_task_slots_claim(&syscalls->store, ORIGIN);

	if (!kept)
		return;
	*kept = origin;
	atomic_inc(&syscalls->origins);
}

static void take_origin(struct tapvm_syscalls *syscalls, struct tapvm_origin *origin)
{
	struct tapvm_origin *kept = tapvm_task_slots_find(&syscalls->store, ORIGIN);

	if (!kept)
		return;
	*origin = *kept;
	tapvm_task_slots_free(kept);
	atomic_dec(&syscalls->origins);
}

/* Interrupts are on here. No handler makes a system call, so the guard is always free. */
#define GUARDED(call) do {			\
	local_irq_disable();			\
	if (likely(tapvm_take_guard() >= 0)) {	\
		call;				\
		tapvm_drop_guard();		\
	}					\
	local_irq_enable();			\
} while (0)

static __always_inline void fire(struct tapvm_syscalls *syscalls, enum tapvm_edge edge,
				 struct pt_regs *regs, long number, bool compat, long result)
{
	if (tapvm_syscall_may_fire(syscalls, edge, number) && !tapvm_is_loader(syscalls->machine))
		GUARDED(tapvm_syscall_fire(syscalls, edge, regs, number, compat, result));
}

/* False if the call needs more care. */
static __always_inline bool fire_quickly(struct tapvm_syscalls *syscalls, enum tapvm_edge edge,
					 struct pt_regs *regs, long number, long result)
{
	const struct tvm_probe *sole =
		tapvm_sole_handler(syscalls, edge, number, tapvm_in_compat_syscall());

	if (!sole || tapvm_may_be_loader(sole->machine))
		return false;
	GUARDED(tapvm_syscall_fire_sole(sole, edge, regs, number, result));
	return true;
}

static noinline void enter_with_care(struct tapvm_syscalls *syscalls, struct pt_regs *regs,
				     long number)
{
	bool compat = tapvm_in_compat_syscall();

	/* Pairs with tapvm_syscalls_hook(): the store is ready. */
	if (smp_load_acquire(&syscalls->keeps_origins) && tapvm_syscall_changes_number(number, compat))
		keep_origin(syscalls, (struct tapvm_origin){ number, compat });
	fire(syscalls, TAPVM_ENTRY, regs, number, compat, 0);
}

static void on_enter(void *data, struct pt_regs *regs, long number)
{
	if (!fire_quickly(data, TAPVM_ENTRY, regs, number, 0))
		enter_with_care(data, regs, number);
}

static __always_inline bool has_origins(const struct tapvm_syscalls *syscalls)
{
	return !IS_ENABLED(CONFIG_ARM) && unlikely(atomic_read_acquire(&syscalls->origins));
}

static noinline void exit_with_care(struct tapvm_syscalls *syscalls, struct pt_regs *regs,
				    long result)
{
	struct tapvm_origin origin = { syscall_get_nr(current, regs), tapvm_in_compat_syscall() };

	if (has_origins(syscalls))
		take_origin(syscalls, &origin);
	fire(syscalls, TAPVM_RETURN, regs, origin.number, origin.compat, result);
}

static void on_exit(void *data, struct pt_regs *regs, long result)
{
	if (has_origins(data) ||
	    !fire_quickly(data, TAPVM_RETURN, regs, syscall_get_nr(current, regs), result))
		exit_with_care(data, regs, result);
}

static void on_task_exit(void *data, TAPVM_EXITING(task))
{
	struct tapvm_syscalls *syscalls = data;
	struct tapvm_origin unused;

	if (atomic_read(&syscalls->origins))
		take_origin(syscalls, &unused);
	tapvm_task_slots_free_all(&syscalls->store);
}

static const struct {
	const char *name;
	void *callback;
} hooks[TAPVM_HOOKS] = {
	[TAPVM_HOOK_ENTER] = { "sys_enter", on_enter },
	[TAPVM_HOOK_EXIT] = { "sys_exit", on_exit },
	[TAPVM_HOOK_TASK_EXIT] = { "sched_process_exit", on_task_exit },
};

static int hook(struct tapvm_syscalls *syscalls, enum tapvm_syscall_hook which)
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

int tapvm_syscalls_prepare_store(struct tapvm_syscalls *syscalls)
{
	const struct tvm_machine *machine = syscalls->machine;
	u32 size = sizeof(struct tapvm_origin), site;
	int error;

	if (syscalls->hooked[TAPVM_HOOK_TASK_EXIT])
		return 0;
	for (site = 0; site < machine->image.site_count; site++)
		if (machine->image.sites[site].kind == TVM_PROBE_SYSRETURN)
			size = max(size, tvm_entry_slots_size(machine, site));
	error = tapvm_task_slots_init(&syscalls->store, &syscalls->probes->room, size) ?:
		hook(syscalls, TAPVM_HOOK_TASK_EXIT);
	if (error)
		tapvm_task_slots_release(&syscalls->store);
	return error;
}

int tapvm_syscalls_hook(struct tapvm_syscalls *syscalls, const struct tapvm_syscall_probe *probe)
{
	bool needs_origin = probe->returns &&
			    tapvm_syscall_changes_number(probe->number < 0 ? __NR_execve : probe->number,
							 probe->number >= 0 && probe->abi);
	int error = needs_origin ? tapvm_syscalls_prepare_store(syscalls) : 0;

	if (!error && probe->returns)
		error = hook(syscalls, TAPVM_HOOK_EXIT);
	if (!error && (!probe->returns || probe->saves || needs_origin))
		error = hook(syscalls, TAPVM_HOOK_ENTER);
	if (!error && needs_origin) {
		/* Hits may already be running, and must see the store first. */
		smp_store_release(&syscalls->keeps_origins, true);
	}
	return error;
}

void tapvm_syscalls_unhook(struct tapvm_syscalls *syscalls)
{
	bool hooked = false;
	u32 which;

	for (which = 0; which < TAPVM_HOOKS; which++) {
		if (!syscalls->hooked[which])
			continue;
		tracepoint_probe_unregister(syscalls->hooked[which], hooks[which].callback, syscalls);
		hooked = true;
	}
	if (hooked)
		tracepoint_synchronize_unregister();
}

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Sees system calls at the functions that carry them out, so that other calls pay nothing. The calls
 * of x86's 32-bit tasks are seen at the function that dispatches them all, and likewise x32's.
 *
 * A script that wants every call needs the tracepoints, though a dispatcher would cost less. A call
 * whose number is past the kernel's table reaches no function that can be probed.
 */
#include <linux/nospec.h>

#include "kvm-module/listeners/listener.h"
#include "kvm-module/platform/arch.h"
#include "kvm-module/platform/compat.h"
#include "kvm-module/platform/symbols.h"
#include "kvm-module/probes/syscalls.h"

#define MOST_LISTENERS 64

#if defined(CONFIG_X86)
#define HAS_FUNCTIONS	(__is_defined(TAPVM_ON_FTRACE) && !IS_ENABLED(CONFIG_LTO))
#define TABLE_SIZE	NR_syscalls
#elif defined(CONFIG_ARM)
/* A breakpoint would cost more than the tracepoints spare. The old ABI has a table of its own. */
#define HAS_FUNCTIONS	(IS_ENABLED(CONFIG_OPTPROBES) && !IS_ENABLED(CONFIG_OABI_COMPAT))
#define TABLE_SIZE	NR_syscalls
#else
#define HAS_FUNCTIONS	false
#define TABLE_SIZE	0
#endif

#ifndef IA32_NR_syscalls
#define IA32_NR_syscalls 0
#endif

struct tapvm_syscall_listener {
	struct tapvm_listener listener;
	struct tapvm_syscalls *syscalls;
	unsigned long function;
	/* That of the first site that wanted it. */
	int number;
	bool needs_entry;
};

static unsigned long table;
/* Only a kernel without the dispatcher has this. */
static unsigned long compat_table;

static __always_inline const struct tapvm_syscall_listener *own(const struct tapvm_listener *listener)
{
	return container_of(listener, struct tapvm_syscall_listener, listener);
}

static __always_inline unsigned long function_for(int number)
{
	return ((const unsigned long *)table)[array_index_nospec(number, TABLE_SIZE)];
}

static __always_inline int current_number(void)
{
	return syscall_get_nr(current, current_pt_regs());
}

static __always_inline void fire(struct tapvm_syscalls *syscalls, enum tapvm_edge edge, long number,
				 bool compat, long result)
{
	const struct tvm_probe *sole = tapvm_sole_handler(syscalls, edge, number, compat);

	if (likely(sole))
		tapvm_syscall_fire_sole(sole, edge, current_pt_regs(), number, result);
	else if (tapvm_syscall_may_fire(syscalls, edge, number))
		tapvm_syscall_fire(syscalls, edge, current_pt_regs(), number, compat, result);
}

static __always_inline bool begin_call(const struct tapvm_listener *listener, char *slots,
				       int number, bool compat)
{
	struct tapvm_syscalls *syscalls = own(listener)->syscalls;
	bool returns = listener->returns && tapvm_syscall_may_fire(syscalls, TAPVM_RETURN, number);

	/* An exec or a sigreturn changes both. */
	if (returns) {
		((struct tapvm_origin *)slots)->number = number;
		((struct tapvm_origin *)slots)->compat = compat;
	}
	fire(syscalls, TAPVM_ENTRY, number, compat, 0);
	return returns;
}

/* A function can have several names, and be reached from another's. */
static __always_inline bool is_own_call(const struct tapvm_listener *listener, int number)
{
	return (likely(number == own(listener)->number) ||
		((u32)number < TABLE_SIZE && function_for(number) == own(listener)->function)) &&
	       !tapvm_in_compat_syscall();
}

static bool enter_function(const struct tapvm_listener *listener, char *slots)
{
	int number = current_number();

	return is_own_call(listener, number) && begin_call(listener, slots, number, false);
}

static bool enter_compat(const struct tapvm_listener *listener, char *slots)
{
	return begin_call(listener, slots, current_number(), true);
}

static unsigned long compat_function_for(u32 number)
{
	if (number >= IA32_NR_syscalls)
		return 0;
	return ((const unsigned long *)compat_table)[array_index_nospec(number, IA32_NR_syscalls)];
}

static bool enter_compat_function(const struct tapvm_listener *listener, char *slots)
{
	return tapvm_in_compat_syscall() &&
	       compat_function_for(current_number()) == own(listener)->function &&
	       enter_compat(listener, slots);
}

static bool enter_x32(const struct tapvm_listener *listener, char *slots)
{
	return begin_call(listener, slots, current_number(), false);
}

static __always_inline void end_call(const struct tapvm_listener *listener, int number, bool compat,
				     long result)
{
	/* As the kernel is about to, for a script that reads the register. */
	syscall_set_return_value(current, current_pt_regs(), 0, result);
	fire(own(listener)->syscalls, TAPVM_RETURN, number, compat, result);
}

static void leave(const struct tapvm_listener *listener, struct pt_regs *regs, char *slots)
{
	const struct tapvm_origin *origin = (const struct tapvm_origin *)slots;

	end_call(listener, origin->number, origin->compat, regs_return_value(regs));
}

/* For a function that needs nothing done before it returns. */
static void leave_function(const struct tapvm_listener *listener, struct pt_regs *regs, char *slots)
{
	int number = current_number();

	if (is_own_call(listener, number))
		end_call(listener, number, false, regs_return_value(regs));
}

/* A call that seccomp refuses reaches no function of its own, but has a result. */
static void leave_seccomp(const struct tapvm_listener *listener, struct pt_regs *regs, char *slots)
{
	if (tapvm_seccomp_refuses(regs_return_value(regs)))
		tapvm_syscall_fire(own(listener)->syscalls, TAPVM_RETURN, current_pt_regs(),
				   current_number(), tapvm_in_compat_syscall(),
				   regs_return_value(current_pt_regs()));
}

static const struct tapvm_listener_ops seccomp_ops = { NULL, leave_seccomp };
static const struct tapvm_listener_ops function_ops = { enter_function, leave };
static const struct tapvm_listener_ops result_ops = { NULL, leave_function };
static const struct tapvm_listener_ops compat_ops = { enter_compat, leave };
static const struct tapvm_listener_ops compat_function_ops = { enter_compat_function, leave };
static const struct tapvm_listener_ops x32_ops = { enter_x32, leave };

/* Notes that a site needs a function. False if there is no such function, or are too many. */
static bool want(struct tapvm_syscalls *syscalls, const struct tapvm_syscall_probe *probe,
		 unsigned long function, const struct tapvm_listener_ops *ops)
{
	struct tapvm_syscall_listener *own = syscalls->listeners;

	while (own < syscalls->listeners + syscalls->listener_count && own->function != function)
		own++;
	if (!function || own == syscalls->listeners + MOST_LISTENERS)
		return false;
	if (own == syscalls->listeners + syscalls->listener_count) {
		syscalls->listener_count++;
		own->syscalls = syscalls;
		own->function = function;
		own->number = probe->number;
		own->needs_entry = false;
		own->listener = (struct tapvm_listener){
			.machine = syscalls->machine,
			.room = &syscalls->probes->room,
			.ops = ops,
			.site = probe->attachment.index,
			/* The registers, and perhaps the number. */
			.arguments = ops == &function_ops ? 1 : 2,
		};
	}
	own->needs_entry |= !probe->returns || probe->saves ||
			       tapvm_syscall_changes_number(probe->number, false);
	if (probe->returns) {
		own->listener.returns = true;
		own->listener.site = probe->attachment.index;
		own->listener.slots_size = sizeof(struct tapvm_origin);
	}
	return own->listener.ops == ops;
}

static bool want_compat(struct tapvm_syscalls *syscalls, const struct tapvm_syscall_probe *probe)
{
	u32 number = probe->number & (BIT(TVM_SYSCALL_SUBCALL_SHIFT) - 1);
	static unsigned long compat;

	if (!IS_ENABLED(CONFIG_IA32_EMULATION) || !probe->abi)
		return true;
	if (!compat_table && tapvm_find_symbol("ia32_sys_call", &compat))
		return want(syscalls, probe, compat, &compat_ops);
	return tapvm_find_symbol("ia32_sys_call_table", &compat_table) &&
	       want(syscalls, probe, compat_function_for(number), &compat_function_ops);
}

static bool want_x32(struct tapvm_syscalls *syscalls, const struct tapvm_syscall_probe *probe)
{
	static unsigned long x32;

	return !IS_ENABLED(CONFIG_X86_X32_ABI) ||
	       want(syscalls, probe, tapvm_find_symbol("x32_sys_call", &x32), &x32_ops);
}

static bool want_seccomp(struct tapvm_syscalls *syscalls, const struct tapvm_syscall_probe *probe)
{
	static unsigned long check;

	return !IS_ENABLED(CONFIG_SECCOMP) || !probe->returns || probe->saves ||
	       want(syscalls, probe, tapvm_find_symbol(TAPVM_SECCOMP_CHECK, &check), &seccomp_ops);
}

static bool want_functions(struct tapvm_syscalls *syscalls, const struct tapvm_syscall_probe *probe)
{
	if (probe->number < 0 || !want_compat(syscalls, probe) || !want_x32(syscalls, probe) ||
	    !want_seccomp(syscalls, probe))
		return false;
	if (probe->abi == 1)
		return (probe->number & (BIT(TVM_SYSCALL_SUBCALL_SHIFT) - 1)) < IA32_NR_syscalls;
	return probe->number < TABLE_SIZE && tapvm_find_symbol("sys_call_table", &table) &&
	       want(syscalls, probe, function_for(probe->number), &function_ops);
}

static bool plan(struct tapvm_syscalls *syscalls)
{
	const struct tapvm_syscall_probe *probe;

	for (probe = syscalls->all; probe; probe = probe->other) {
		if (!want_functions(syscalls, probe)) {
			syscalls->listener_count = 0;
			return false;
		}
	}
	return true;
}

static bool arm(struct tapvm_syscalls *syscalls)
{
	struct tapvm_listener *waiting[MOST_LISTENERS];
	u32 planned = syscalls->listener_count, count = 0, i;

	for (syscalls->listener_count = 0; syscalls->listener_count < planned;) {
		struct tapvm_syscall_listener *own = &syscalls->listeners[syscalls->listener_count];
		int error;

		if (own->listener.ops == &function_ops && !own->needs_entry)
			own->listener.ops = &result_ops;
		error = tapvm_listener_add(&own->listener, NULL, own->function);
		if (error < 0)
			return false;
		if (error == TAPVM_ARMED_LATER)
			waiting[count++] = &own->listener;
		syscalls->listener_count++;
	}
	tapvm_listeners_arm(waiting, count);
	for (i = 0; i < planned; i++)
		if (syscalls->listeners[i].listener.error)
			return false;
	return true;
}

bool tapvm_syscalls_listen(struct tapvm_syscalls *syscalls)
{
	struct tvm_machine *machine = syscalls->machine;
	struct tvm_refusal refusal;

	/* Only a tracepoint lets a script change which call is made. */
	if (!HAS_FUNCTIONS || machine->parameters.flags & TVM_RUN_GURU)
		return false;
	syscalls->listeners = tvm_allocate(machine, MOST_LISTENERS * sizeof(*syscalls->listeners),
					   "probes", &refusal);
	if (!syscalls->listeners || !plan(syscalls))
		return false;
	if (arm(syscalls))
		return true;
	tapvm_syscalls_stop_listening(syscalls);
	return false;
}

static void remove_listeners(struct tapvm_syscalls *syscalls, bool returns)
{
	struct tapvm_listener *list[MOST_LISTENERS];
	u32 count = 0, i;

	for (i = 0; i < syscalls->listener_count; i++)
		if (syscalls->listeners[i].listener.returns == returns)
			list[count++] = &syscalls->listeners[i].listener;
	tapvm_listeners_remove(list, count);
}

void tapvm_syscalls_stop_listening(struct tapvm_syscalls *syscalls)
{
	remove_listeners(syscalls, false);
	remove_listeners(syscalls, true);
	syscalls->listener_count = 0;
}

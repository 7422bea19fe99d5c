// SPDX-License-Identifier: GPL-2.0-or-later
/* Adds listeners, chooses their way in, and removes them. */
#include <linux/sort.h>

#include "kvm-module/listeners/calling.h"
#include "kvm-module/listeners/ways.h"
#include "kvm-module/platform/compat.h"

/* A kernel that takes a filter's addresses one by one copies the filter for each. */
#define LARGEST_SET (TAPVM_HAS(FILTER_IPS) ? U32_MAX : 1024U)

DEFINE_MUTEX(tapvm_ways_lock);

enum task { RUN_HANDLER, CALL_OPS, AWAIT_RETURN };

static __always_inline void on_kprobe(struct kprobe *kprobe, struct pt_regs *regs, enum task task)
{
	const struct tapvm_listener *listener = container_of(kprobe, typeof(*listener), kprobe);
	unsigned long flags = 0;
	long cpu;

	/* Only x86 has kprobes that run with interrupts on. */
	if (IS_ENABLED(CONFIG_X86))
		local_irq_save(flags);
	cpu = tapvm_take_guard();
	if (likely(cpu >= 0)) {
		if (task == AWAIT_RETURN)
			tapvm_await_return(listener, regs);
		else if (task == CALL_OPS)
			tapvm_listener_enter(listener, cpu, regs, NULL);
		else if (!tapvm_is_loader(listener->machine))
			tvm_hit(listener->machine, listener->at_entry, cpu, regs, NULL, NULL);
		tapvm_drop_guard();
	} else {
		tapvm_listener_skip(listener, TVM_SKIP_REENTERED);
	}
	if (IS_ENABLED(CONFIG_X86))
		local_irq_restore(flags);
}

static int on_instruction(struct kprobe *kprobe, struct pt_regs *regs)
{
	on_kprobe(kprobe, regs, RUN_HANDLER);
	return 0;
}
NOKPROBE_SYMBOL(on_instruction);

static int on_function(struct kprobe *kprobe, struct pt_regs *regs)
{
	on_kprobe(kprobe, regs, CALL_OPS);
	return 0;
}
NOKPROBE_SYMBOL(on_function);

static int on_call(struct kprobe *kprobe, struct pt_regs *regs)
{
	on_kprobe(kprobe, regs, AWAIT_RETURN);
	return 0;
}
NOKPROBE_SYMBOL(on_call);

/* The kernel goes over every function it has for each kprobe that it arms through ftrace. */
static bool is_armed_in_set(const struct tapvm_listener *listener)
{
	return __is_defined(TAPVM_ON_FTRACE) && kprobe_ftrace((struct kprobe *)&listener->kprobe) &&
	       !(TAPVM_RETURNS_TAKE_LOCKS && listener->returns);
}

static int enable(struct tapvm_listener *listener)
{
	int error;

	if (tapvm_is_hazard(tapvm_address_of(listener), listener->returns) ||
	    !tapvm_can_step((unsigned long)tapvm_placed_kprobe(listener)->addr))
		return -EINVAL;
	WRITE_ONCE(listener->is_live, true);
	if (is_armed_in_set(listener))
		return TAPVM_ARMED_LATER;
	mutex_lock(&tapvm_ways_lock);
	error = tapvm_returns_prepare(listener);
	mutex_unlock(&tapvm_ways_lock);
	if (error)
		return error;
	/* On x86 a way in that is no kprobe can be interrupted by one, so there the guard is needed. */
	if (!IS_ENABLED(CONFIG_X86) && listener->only_waits)
		listener->kprobe.pre_handler = tapvm_only_await_return;
	return enable_kprobe(tapvm_placed_kprobe(listener));
}

int tapvm_listener_add(struct tapvm_listener *listener, const char *symbol, unsigned long offset)
{
	struct kprobe *kprobe = &listener->kprobe;
	int error;

	/* One in a module is added again each time that loads. */
	memset(tapvm_placed_kprobe(listener), 0, sizeof(*kprobe));
	memset(&listener->kretprobe, 0, sizeof(listener->kretprobe));
	memset(&listener->place, 0, sizeof(listener->place));
	listener->first = NULL;
	listener->error = 0;
	kprobe->symbol_name = symbol;
	if (symbol)
		kprobe->offset = offset;
	else
		kprobe->addr = (kprobe_opcode_t *)offset;
	kprobe->flags = KPROBE_FLAG_DISABLED;
	kprobe->pre_handler = listener->ops ? on_function : on_instruction;
	error = listener->returns ? tapvm_returns_register(listener) : register_kprobe(kprobe);
	kprobe->symbol_name = NULL;
	listener->address = (unsigned long)kprobe->addr;
	if (error == -EINVAL)
		error = tapvm_displaced_register(listener);
	if (error)
		return error;
	if (listener->returns)
		kprobe->pre_handler = on_call;
	error = enable(listener);
	if (error < 0)
		tapvm_listeners_remove(&listener, 1);
	return error;
}

bool tapvm_listener_waits(const struct tapvm_listener *listener)
{
	struct kprobe *kprobe = (struct kprobe *)&listener->kprobe;

	return listener->is_live && !listener->first && is_armed_in_set(listener) && !kprobe_gone(kprobe);
}

static int by_address(const void *left, const void *right)
{
	const struct tapvm_listener *one = *(struct tapvm_listener *const *)left;
	const struct tapvm_listener *other = *(struct tapvm_listener *const *)right;

	if (tapvm_address_of(one) != tapvm_address_of(other))
		return tapvm_address_of(one) < tapvm_address_of(other) ? -1 : 1;
	return one->order < other->order ? -1 : 1;
}

/* Chains the listeners at each address, and leaves only the first of each in the list. */
static u32 gather_places(struct tapvm_listener **list, u32 count)
{
	struct tapvm_listener *last = NULL;
	u32 places = 0, i;

	for (i = 0; i < count; i++)
		list[i]->order = i;
	sort(list, count, sizeof(*list), by_address, NULL);
	for (i = 0; i < count; i++) {
		struct tapvm_listener *listener = list[i];

		if (last && tapvm_address_of(last) == tapvm_address_of(listener))
			last->also = listener;
		else
			list[places++] = listener;
		listener->first = list[places - 1];
		listener->also = NULL;
		last = listener;
	}
	return places;
}

static void arm_by_ftrace(struct tapvm_listener **places, u32 count)
{
	int error = tapvm_ftrace_arm(places, count, 0);
	struct tapvm_listener *listener;

	while (error && count--)
		tapvm_for_each_listener(listener, places[count])
			listener->error = error;
}

void tapvm_listeners_arm(struct tapvm_listener **list, u32 count)
{
	u32 done, part;

	if (!__is_defined(TAPVM_ON_FTRACE) || !count)
		return;
	count = gather_places(list, count);
	mutex_lock(&tapvm_ways_lock);
	if (TAPVM_HAS_DIRECT_CALLS)
		count = tapvm_direct_arm(list, count);
	for (done = 0; done < count; done += part) {
		part = min(count - done, LARGEST_SET);
		arm_by_ftrace(list + done, part);
	}
	mutex_unlock(&tapvm_ways_lock);
}

static void disarm(struct tapvm_listener *listener)
{
	WRITE_ONCE(listener->is_live, false);
	if (TAPVM_HAS_DIRECT_CALLS && listener->first)
		tapvm_direct_disarm(listener->first);
	if (__is_defined(TAPVM_ON_FTRACE) && listener->first)
		tapvm_ftrace_disarm(listener->first);
}

void tapvm_listeners_remove(struct tapvm_listener **list, u32 count)
{
	struct kprobe **kprobes = (struct kprobe **)list;
	bool returns = count && list[0]->returns;
	u32 i;

	mutex_lock(&tapvm_ways_lock);
	for (i = 0; i < count; i++)
		disarm(list[i]);
	mutex_unlock(&tapvm_ways_lock);
	count = tapvm_displaced_remove(list, count);
	for (i = 0; i < count; i++)
		kprobes[i] = &list[i]->kprobe;
	/* In one batch, as each costs a grace period. */
	if (returns)
		unregister_kretprobes((struct kretprobe **)kprobes, count);
	else
		unregister_kprobes(kprobes, count);
	for (i = 0; i < count; i++) {
		struct tapvm_listener *listener = container_of(kprobes[i], typeof(*listener), kprobe);

		tvm_machine_skip(listener->machine, listener->site, TVM_SKIP_REENTERED,
				 listener->kprobe.nmissed);
		if (returns)
			tapvm_returns_retire(listener);
	}
}

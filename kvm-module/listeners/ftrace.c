// SPDX-License-Identifier: GPL-2.0-or-later
/* Arms many function entries at once: their kprobes stay disabled, and one ftrace_ops calls them. */
#include <linux/ftrace.h>
#include <linux/hash.h>
#include <linux/module.h>

#include "bytecode/platform/port.h"
#include "kvm-module/listeners/calling.h"
#include "kvm-module/listeners/ftrace_compat.h"
#include "kvm-module/listeners/saving.h"
#include "kvm-module/listeners/ways.h"

struct tapvm_ftrace_slot {
	/* 0 in an unused slot. */
	unsigned long address;
	/* NULL once it is disarmed. */
	struct tapvm_listener *first;
};

/* The places that were armed together. It lasts until the last is disarmed. */
struct tapvm_ftrace_set {
	struct ftrace_ops ops;
	unsigned long mark;
	u32 armed;
	u32 bits;
	/* An address lies between the slot that it hashes to and the next unused one. */
	struct tapvm_ftrace_slot slots[];
};

static __always_inline struct tapvm_ftrace_slot *slot_for(struct tapvm_ftrace_set *set,
							  unsigned long address)
{
	struct tapvm_ftrace_slot *slot = &set->slots[hash_long(address, set->bits)];

	while (unlikely(slot->address != address) && slot->address)
		slot++;
	return slot;
}

/* Nothing that can be probed is called before the guard is taken. */
static __always_inline void call_listeners(struct tapvm_ftrace_set *set, unsigned long address,
					   struct pt_regs *regs)
{
	struct tapvm_listener *first, *listener;
	unsigned long flags;

	local_irq_save(flags);
	first = READ_ONCE(slot_for(set, address)->first);
	/* Other code can come to lie where a module's, or its init code, was. */
	if (likely(first && !kprobe_gone(&first->kprobe))) {
		if (likely(tapvm_take_guard() >= 0)) {
			tapvm_for_each_listener(listener, first)
				tapvm_listener_call(listener, regs);
			tapvm_drop_guard();
		} else {
			tapvm_place_skip(first);
		}
	}
	local_irq_restore(flags);
}

/* For handlers that look at no more than the arguments and the stack, which ftrace always saves. */
static void on_arguments(unsigned long address, unsigned long caller, struct ftrace_ops *ops,
			 struct ftrace_regs *saved)
{
	/* Later kernels hide that they are laid out as a struct pt_regs. */
	call_listeners(container_of(ops, struct tapvm_ftrace_set, ops), address, (void *)saved);
}
NOKPROBE_SYMBOL(on_arguments);

static void on_registers(unsigned long address, unsigned long caller, struct ftrace_ops *ops,
			 struct ftrace_regs *saved)
{
	struct tapvm_ftrace_set *set = container_of(ops, struct tapvm_ftrace_set, ops);
	struct pt_regs *regs = ftrace_get_regs(saved);
	unsigned long resume;

	/* Another tracer's call can get here while the site is being patched. */
	if (unlikely(!regs))
		return;
	resume = instruction_pointer(regs);
	/* As after a breakpoint. */
	instruction_pointer_set(regs, address + sizeof(kprobe_opcode_t));
	call_listeners(set, address, regs);
	instruction_pointer_set(regs, resume);
	if (unlikely(READ_ONCE(set->mark)))
		regs->r10 = READ_ONCE(set->mark);
}
NOKPROBE_SYMBOL(on_registers);

static int start(struct tapvm_ftrace_set *set, struct tapvm_listener **places, u32 count)
{
	unsigned long *addresses = tvm_port_alloc(array_size(count, sizeof(*addresses)));
	bool saves_all = set->mark || !IS_ENABLED(CONFIG_DYNAMIC_FTRACE_WITH_ARGS);
	struct tapvm_listener *listener;
	int error;
	u32 i;

	if (!addresses)
		return -ENOMEM;
	for (i = 0; i < count; i++) {
		addresses[i] = tapvm_address_of(places[i]);
		places[i]->place.slot = slot_for(set, addresses[i]);
		*places[i]->place.slot = (struct tapvm_ftrace_slot){ addresses[i], places[i] };
		tapvm_for_each_listener(listener, places[i]) {
			saves_all |= tapvm_saved_at_entry(listener) == TAPVM_SAVE_ALL;
			listener->error = listener->error ?: tapvm_returns_prepare(listener);
		}
		cond_resched();
	}
	set->armed = count;
	set->ops.func = saves_all ? on_registers : on_arguments;
	/* Being permanent, it is refused while ftrace is switched off, and does not miss its hits. */
	set->ops.flags = FTRACE_OPS_FL_PERMANENT | TAPVM_FTRACE_UNGUARDED |
			 (saves_all ? FTRACE_OPS_FL_SAVE_REGS : 0);
	/* With no filter it would be called for every function. */
	error = tapvm_set_filter(&set->ops, addresses, count) ?: register_ftrace_function(&set->ops);
	if (error)
		tapvm_free_filter(&set->ops);
	tvm_port_free(addresses);
	return error;
}

int tapvm_ftrace_arm(struct tapvm_listener **places, u32 count, unsigned long mark)
{
	u32 bits = fls(count) + 2;
	struct tapvm_ftrace_set *set;
	int error;

	/* The extra slots let a search run on past the end, rather than wrap. */
	set = tvm_port_alloc(struct_size(set, slots, BIT(bits) + count));
	if (!set)
		return -ENOMEM;
	set->bits = bits;
	set->mark = mark;
	error = start(set, places, count);
	if (error)
		tvm_port_free(set);
	while (!error && count--)
		places[count]->place.ftrace = set;
	return error;
}

void tapvm_ftrace_stop_marking(struct tapvm_listener *place)
{
	WRITE_ONCE(place->place.ftrace->mark, 0);
}

void tapvm_ftrace_disarm(struct tapvm_listener *place)
{
	struct tapvm_ftrace_set *set = place->place.ftrace;

	if (!set)
		return;
	place->place.ftrace = NULL;
	WRITE_ONCE(place->place.slot->first, NULL);
	if (--set->armed)
		return;
	/* This fails only if ftrace has shut itself down, and may then still use the memory. */
	if (unregister_ftrace_function(&set->ops)) {
		__module_get(THIS_MODULE);
		return;
	}
	tapvm_free_filter(&set->ops);
	tvm_port_free(set);
}

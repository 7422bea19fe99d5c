/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs listeners, for each of the ways in. Interrupts are off throughout. */
#ifndef TAPVM_CALLING_H
#define TAPVM_CALLING_H

#include "kvm-module/listeners/listener.h"
#include "kvm-module/listeners/returns.h"

static inline void tapvm_listener_skip(const struct tapvm_listener *listener,
				       enum tvm_skip_cause cause)
{
	if (!tapvm_is_loader(listener->machine))
		tvm_machine_skip(listener->machine, listener->site, cause, 1);
}

/* These need the guard. False to forgo the return, which would see values that were never saved. */
static __always_inline bool tapvm_listener_enter(const struct tapvm_listener *listener, long cpu,
						 struct pt_regs *regs, char *slots)
{
	struct tvm_machine *machine = listener->machine;

	if (tapvm_is_loader(machine))
		return false;
	if (unlikely(listener->ops))
		return !listener->ops->enter || listener->ops->enter(listener, slots);
	if (slots && listener->slots_size)
		tvm_clear_entry_slots(machine, listener->site, slots);
	return !listener->at_entry || tvm_hit(machine, listener->at_entry, cpu, regs, slots, NULL);
}

static __always_inline void tapvm_listener_leave(const struct tapvm_listener *listener, long cpu,
						 struct pt_regs *regs, char *slots)
{
	struct tvm_machine *machine = listener->machine;

	if (tapvm_is_loader(machine))
		return;
	if (unlikely(listener->ops))
		listener->ops->leave(listener, regs, slots);
	else
		tvm_hit(machine, listener->at_return, cpu, regs, slots, NULL);
}

/*
 * For a call that no kprobe has stopped. The kernel's return trampoline forgets any kprobe in
 * progress, which is fatal to one that is between its two breakpoints. A module cannot ask whether
 * there is one, but only code that counts as an NMI can run there.
 */
static __always_inline void tapvm_listener_call(const struct tapvm_listener *listener,
						struct pt_regs *regs)
{
	if (!listener->returns)
		tapvm_listener_enter(listener, raw_smp_processor_id(), regs, NULL);
	else if (likely(!in_nmi()))
		tapvm_await_return(listener, regs);
	else
		tapvm_listener_skip(listener, TVM_SKIP_REENTERED);
}

static inline void tapvm_place_skip(const struct tapvm_listener *first)
{
	const struct tapvm_listener *listener;

	tapvm_for_each_listener(listener, first)
		tapvm_listener_skip(listener, TVM_SKIP_REENTERED);
}

#endif

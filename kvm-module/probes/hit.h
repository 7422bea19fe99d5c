/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How every kind of probe enters the machine. */
#ifndef TAPVM_HIT_H
#define TAPVM_HIT_H

#include <linux/hardirq.h>
#include <linux/irqflags.h>
#include <linux/percpu.h>

#include "bytecode/session/hit.h"

/* Set while a handler of any session runs on this CPU. Each kernel mechanism guards only itself. */
DECLARE_PER_CPU(bool, tapvm_in_handler);

/*
 * Interrupts are off throughout. A handler is then only ever re-entered by an NMI or by its own
 * calls, and a CPU that holds a script's lock never waits for one of the kernel's.
 */
static __always_inline bool tapvm_hit(const struct tvm_probe *probe, struct pt_regs *regs,
				      char *entry, void *event)
{
	unsigned long flags;
	bool ran = false;

	local_irq_save(flags);
	if (likely(!raw_cpu_read(tapvm_in_handler))) {
		raw_cpu_write(tapvm_in_handler, true);
		/* An NMI must see the guard set for as long as the context is in use. */
		barrier();
		ran = tvm_hit(probe, raw_smp_processor_id(), regs, entry, event);
		barrier();
		raw_cpu_write(tapvm_in_handler, false);
	} else {
		tvm_machine_skip(probe->machine, probe->site, TVM_SKIP_REENTERED, 1);
	}
	local_irq_restore(flags);
	return ran;
}

/* Declares `name`, a struct tvm_words on the stack with room for `room` of them. */
#define TAPVM_WORDS(name, room) struct { unsigned long count; unsigned long words[room]; } name

/* Whether the hit is the loader's own doing, and so would let output feed itself. */
static __always_inline bool tapvm_is_loader(const struct tvm_machine *machine)
{
	if (likely(current->tgid != READ_ONCE(machine->loader_pid)))
		return false;
	/* A breakpoint on x86 counts as an NMI, which adds one level of hard interrupt. */
	return !(machine->parameters.flags & TVM_RUN_TRACE_LOADER) && !in_serving_softirq() &&
	       hardirq_count() == (in_nmi() ? HARDIRQ_OFFSET : 0);
}

#endif

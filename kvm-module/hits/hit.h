/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How every kind of probe enters the machine. */
#ifndef TAPVM_HIT_H
#define TAPVM_HIT_H

#include <linux/hardirq.h>
#include <linux/irqflags.h>
#include <linux/percpu.h>

#include "bytecode/session/hit.h"

/* What attaching gives if it is yet to be reported whether hits will come. */
#define TAPVM_ARMED_LATER 1

/*
 * Each kernel mechanism guards only itself against recursion, so all sessions share this guard. It
 * holds the CPU's number, which a hit needs anyway, and is negative while a handler runs.
 */
DECLARE_PER_CPU(long, tapvm_guard);
#define TAPVM_GUARD_TAKEN (1L << 24)

void tapvm_guard_init(void);

/*
 * Gives the CPU's number, or a negative one if a handler is running here. Interrupts must be off
 * until the guard is dropped. A handler is then only ever re-entered by an NMI or by its own calls,
 * and a CPU that holds a script's lock never waits for one of the kernel's.
 */
static __always_inline long tapvm_take_guard(void)
{
	long cpu = raw_cpu_read(tapvm_guard);

	if (likely(cpu >= 0))
		raw_cpu_sub(tapvm_guard, TAPVM_GUARD_TAKEN);
	/* An NMI must see the guard taken for as long as the context is in use. */
	barrier();
	return IS_ENABLED(CONFIG_SMP) || cpu < 0 ? cpu : 0;
}

static __always_inline void tapvm_drop_guard(void)
{
	barrier();
	raw_cpu_add(tapvm_guard, TAPVM_GUARD_TAKEN);
}

/* For a caller that has the guard. Returns whether the handler ran to its end. */
static __always_inline bool tapvm_run(const struct tvm_probe *probe, struct pt_regs *regs,
				      char *entry, void *event)
{
	return tvm_hit(probe->machine, probe, (u32)raw_smp_processor_id(), regs, entry, event);
}

static __always_inline bool tapvm_hit(const struct tvm_probe *probe, struct pt_regs *regs,
				      char *entry, void *event)
{
	unsigned long flags;
	bool ran = false;
	long cpu;

	local_irq_save(flags);
	cpu = tapvm_take_guard();
	if (likely(cpu >= 0)) {
		ran = tvm_hit(probe->machine, probe, cpu, regs, entry, event);
		tapvm_drop_guard();
	} else {
		tvm_machine_skip(probe->machine, probe->site, TVM_SKIP_REENTERED, 1);
	}
	local_irq_restore(flags);
	return ran;
}

/* Declares `name`, a struct tvm_words on the stack with room for `room` of them. */
#define TAPVM_WORDS(name, room) struct { unsigned long count; unsigned long words[room]; } name

static __always_inline bool tapvm_may_be_loader(const struct tvm_machine *machine)
{
	return unlikely(current->tgid == READ_ONCE(machine->loader_pid));
}

/* Whether the hit is the loader's own doing, and so would let output feed itself. */
static __always_inline bool tapvm_is_loader(const struct tvm_machine *machine)
{
	if (!tapvm_may_be_loader(machine))
		return false;
	/* A breakpoint on x86 counts as an NMI, which adds one level of hard interrupt. */
	return !(machine->parameters.flags & TVM_RUN_TRACE_LOADER) && !in_serving_softirq() &&
	       hardirq_count() == (in_nmi() ? HARDIRQ_OFFSET : 0);
}

#endif

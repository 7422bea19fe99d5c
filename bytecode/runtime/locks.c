// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A lock's word counts its readers, under TVM_LOCK_WRITER. A writer sets that bit first and then
 * waits for the readers to leave, so readers cannot starve it.
 */
#include "bytecode/runtime/locks.h"

#define PER_CPU (1U << TVM_LOCK_PER_CPU)

/* False if the bits are not clear in time. A try counts as a nanosecond, should the clock stand. */
static bool wait_until_clear(struct tvm_context *context, u32 *word, u32 bits, u64 *deadline_ns)
{
	while (tvm_load_acquire(word) & bits) {
		u64 now = tvm_port_stopwatch_ns();

		if (!*deadline_ns)
			*deadline_ns = now + (u64)context->machine->parameters.lock_wait_us * 1000;
		else if (now >= (*deadline_ns)--)
			return false;
		cpu_relax();
	}
	return true;
}

static noinline bool contend(struct tvm_context *context, u32 *word, u32 claim)
{
	u64 deadline_ns = 0;
	u32 seen;

	do {
		if (!wait_until_clear(context, word, TVM_LOCK_WRITER, &deadline_ns))
			return false;
		seen = READ_ONCE(*word) & ~TVM_LOCK_WRITER;
	} while (cmpxchg(word, seen, seen + claim) != seen);
	if (claim != TVM_LOCK_WRITER ||
	    wait_until_clear(context, word, ~TVM_LOCK_WRITER, &deadline_ns))
		return true;
	tvm_fetch_add(word, 0 - claim);
	return false;
}

static inline bool take(struct tvm_context *context, u32 *word, u32 claim)
{
	return likely(!cmpxchg(word, 0, claim)) || contend(context, word, claim);
}

bool tvm_lock_word(struct tvm_context *context, u32 *word)
{
	return take(context, word, TVM_LOCK_WRITER);
}

static void release_cpus(struct tvm_machine *machine, u32 count)
{
	while (count--)
		tvm_unlock_word(&machine->contexts[count]->lock);
}

static bool take_cpus(struct tvm_context *context)
{
	struct tvm_machine *machine = context->machine;
	u32 cpu;

	for (cpu = 0; cpu < machine->host.cpus; cpu++) {
		if (!take(context, &machine->contexts[cpu]->lock, TVM_LOCK_WRITER)) {
			release_cpus(machine, cpu);
			return false;
		}
	}
	return true;
}

static inline void release(struct tvm_context *context, u32 reads, u32 writes)
{
	struct tvm_machine *machine = context->machine;
	u32 left;

	for (left = writes & ~PER_CPU; left; left &= left - 1)
		tvm_unlock_word(&machine->locks[__builtin_ctz(left)].word);
	for (left = reads & ~PER_CPU; left; left &= left - 1)
		tvm_fetch_add(&machine->locks[__builtin_ctz(left)].word, ~0U);
	if (reads & PER_CPU)
		tvm_unlock_word(&context->lock);
	else if (writes & PER_CPU)
		release_cpus(machine, machine->host.cpus);
}

void tvm_plan_locking(struct tvm_probe *probe)
{
	struct tvm_lock_set locks = probe->locks;

	if (!locks.reads && locks.writes > PER_CPU && !(locks.writes & (locks.writes - 1)))
		probe->sole_lock = &probe->machine->locks[__builtin_ctz(locks.writes)].word;
	probe->takes_one_word = probe->sole_lock || (locks.reads == PER_CPU && !locks.writes);
}

enum tvm_outcome tvm_lock_all(struct tvm_context *context)
{
	struct tvm_lock_set locks = context->probe->locks;
	u32 left;

	if (locks.reads & PER_CPU) {
		if (!take(context, &context->lock, TVM_LOCK_WRITER))
			return TVM_SKIPPED;
	} else if (locks.writes & PER_CPU && !take_cpus(context)) {
		return TVM_SKIPPED;
	}
	for (left = (locks.reads | locks.writes) & ~PER_CPU; left; left &= left - 1) {
		u32 lock = __builtin_ctz(left);

		if (!take(context, &context->machine->locks[lock].word,
			  locks.writes >> lock & 1 ? TVM_LOCK_WRITER : 1)) {
			release(context, locks.reads & ~left, locks.writes & ~left);
			return TVM_SKIPPED;
		}
	}
	context->pending |= TVM_HOLDS_LOCKS;
	return TVM_OK;
}

void tvm_unlock_all(struct tvm_context *context)
{
	release(context, context->probe->locks.reads, context->probe->locks.writes);
}

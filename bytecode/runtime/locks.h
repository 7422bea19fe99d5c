/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The locks over globals. The kernel's own will not do: a hit may be an NMI, and may be inside any
 * of them. A holder never waits for anything but these, and takes them in one order, so a wait
 * always ends; it is bounded all the same.
 */
#ifndef TVM_LOCKS_H
#define TVM_LOCKS_H

#include "bytecode/runtime/state.h"

#define TVM_LOCK_WRITER (1U << 31)

/* Waits for a word that is 0 when free. False if the wait is too long. */
bool tvm_lock_word(struct tvm_context *context, u32 *word);

static inline void tvm_unlock_word(u32 *word)
{
	tvm_store_release(word, 0);
}

/* Notes whether a handler is of the commonest kinds, whose locks are quick to take. */
void tvm_plan_locking(struct tvm_probe *probe);

enum tvm_outcome tvm_lock_all(struct tvm_context *context);
void tvm_unlock_all(struct tvm_context *context);

/* Takes the running handler's locks, unless it has them. */
static inline enum tvm_outcome tvm_lock(struct tvm_context *context)
{
	const struct tvm_probe *probe = context->probe;
	u32 *word = probe->sole_lock ? probe->sole_lock : &context->lock;

	if (TVM_HITS_NEVER_OVERLAP || context->pending & TVM_LOCKED)
		return TVM_OK;
	if (likely(probe->takes_one_word && !cmpxchg(word, 0, TVM_LOCK_WRITER))) {
		context->held = word;
		context->pending |= TVM_HOLDS_WORD;
		return TVM_OK;
	}
	return tvm_lock_all(context);
}

static inline void tvm_unlock(struct tvm_context *context)
{
	if (context->pending & TVM_HOLDS_WORD)
		tvm_unlock_word(context->held);
	else if (context->pending & TVM_HOLDS_LOCKS)
		tvm_unlock_all(context);
}

#endif

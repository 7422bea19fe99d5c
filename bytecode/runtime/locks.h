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

enum tvm_outcome tvm_lock_all(struct tvm_context *context);
void tvm_unlock_all(struct tvm_context *context);

/* Takes the running handler's locks, unless it has them. */
static inline enum tvm_outcome tvm_lock(struct tvm_context *context)
{
	const struct tvm_lock_set *locks = &context->probe->locks;

	if (context->pending & TVM_LOCKED)
		return TVM_OK;
	/* The commonest handler only adds to per-CPU values. */
	if (locks->reads == 1U << TVM_LOCK_PER_CPU && !locks->writes &&
	    likely(!cmpxchg(&context->lock, 0, TVM_LOCK_WRITER))) {
		context->pending |= TVM_HOLDS_OWN_CPU;
		return TVM_OK;
	}
	return tvm_lock_all(context);
}

static inline void tvm_unlock(struct tvm_context *context)
{
	if (context->pending & TVM_HOLDS_OWN_CPU)
		tvm_unlock_word(&context->lock);
	else if (context->pending & TVM_HOLDS_LOCKS)
		tvm_unlock_all(context);
}

#endif

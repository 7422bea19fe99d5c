/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How many of x86's registers a listener needs saved. */
#ifndef TAPVM_SAVING_H
#define TAPVM_SAVING_H

#include "kvm-module/listeners/listener.h"
#include "kvm-module/platform/arch/x86_trampolines.h"

/* A number of argument registers, TAPVM_SAVE_FRAME, or this. */
#define TAPVM_SAVE_ALL (TAPVM_SAVE_FRAME + 1)

#define TAPVM_USES(field) BIT_ULL(offsetof(struct pt_regs, field) / sizeof(long))
#define TAPVM_USES_FRAME (TVM_USES_STACK | TAPVM_USES(ax) | TAPVM_USES(sp) | TAPVM_USES(bp))

static inline u8 tapvm_saved_at_entry(const struct tapvm_listener *listener)
{
	static const u64 added[TAPVM_SAVE_ALL - 1] = {
		TAPVM_USES(di), TAPVM_USES(si), TAPVM_USES(dx), TAPVM_USES(cx),
		TAPVM_USES(r8), TAPVM_USES(r9), TAPVM_USES_FRAME,
	};
	u64 left = listener->at_entry ? listener->at_entry->uses.registers : 0;
	u8 saved;

	for (saved = 0; left && saved < ARRAY_SIZE(added); saved++)
		left &= ~added[saved];
	return left ? TAPVM_SAVE_ALL : saved;
}

/* 0 if the result is enough. */
static inline u8 tapvm_saved_at_return(const struct tapvm_listener *listener)
{
	u64 used = listener->at_return ? listener->at_return->uses.registers : 0;

	if (used & ~TAPVM_USES_FRAME)
		return TAPVM_SAVE_ALL;
	return used & ~TAPVM_USES(ax) ? TAPVM_SAVE_FRAME : 0;
}

#endif

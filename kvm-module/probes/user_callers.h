/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A tail call through a pointer, or into another library, returns by an exit that nobody knows. That is
 * seen in the caller instead, by a breakpoint that is set at the return address when first needed.
 * Another, on the call, keeps a later call's return from being taken for an abandoned one's.
 */
#ifndef TAPVM_USER_CALLERS_H
#define TAPVM_USER_CALLERS_H

#include "kvm-module/probes/user_calls.h"

/* Makes probes->callers, unless it is there. Returns 0 or an error number. */
int tapvm_callers_prepare(struct tapvm_probes *probes);
/* Once nothing can ask for another. */
void tapvm_callers_release(struct tapvm_probes *probes);

/*
 * For a call of the current task; it may sleep. `call_size` is that of tapvm_proven_call_size().
 * False if the caller's code cannot be probed.
 */
bool tapvm_watch_caller(const struct tapvm_call *call, u8 call_size);

#endif

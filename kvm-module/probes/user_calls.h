/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Entry slots for the calls in flight of return-probed user functions. The kernel keeps no data
 * for them, and says nothing of those that longjmp() abandons, so each is known by its stack pointer.
 */
#ifndef TAPVM_USER_CALLS_H
#define TAPVM_USER_CALLS_H

#include "kvm-module/probes/probes.h"

/* On 32-bit ARM the kernel goes on waiting for abandoned calls, and takes each for the next return. */
#define TAPVM_ABANDONED_CALLS_RETURN IS_ENABLED(CONFIG_ARM)

struct tapvm_call {
	struct tapvm_call *outer;
	unsigned long stack;
	u32 site;
	/* How many returns the kernel was waiting for when it began. */
	u32 depth;
	char slots[] __aligned(sizeof(s64));
};

/* Makes probes->calls, unless it is there. Returns 0 or an error number. */
int tapvm_calls_prepare(struct tapvm_probes *probes);
void tapvm_calls_release(struct tapvm_probes *probes);

/* Both are about the current task. NULL if there is no room, or no such call. */
struct tapvm_call *tapvm_call_begin(struct tapvm_calls *calls, u32 site, unsigned long stack);
struct tapvm_call *tapvm_call_returning(struct tapvm_calls *calls, u32 site, unsigned long stack);
void tapvm_call_end(struct tapvm_calls *calls, struct tapvm_call *call);

#endif

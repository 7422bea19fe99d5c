/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The calls in flight of programs' functions, by their frames. Nothing says when an exception or
 * longjmp() abandons one, so it stays until its frame is used again or its process ends.
 */
#ifndef TAPVM_USER_CALLS_H
#define TAPVM_USER_CALLS_H

#include "kvm-module/platform/user_frames.h"
#include "kvm-module/probes/probes.h"

enum tapvm_call_state {
	/* It is in the function's own code. */
	TAPVM_CALL_INSIDE,
	/* It has passed a tail call, and no callee has been seen to begin since. */
	TAPVM_CALL_JUMPED,
	/* One has, and returns for it. */
	TAPVM_CALL_BEHIND,
	/* Tail calls have come round to a function again. Such calls end the list, which may be long. */
	TAPVM_CALL_BURIED,
	/* It stands for earlier calls in the same frame, whose entry slots are lost. */
	TAPVM_CALL_FORGOTTEN,
	/* It is no call, but says that the function's first instruction is about to run again. */
	TAPVM_CALL_LOOPING,
};

/* Tail calls share a frame, so each has a list, the innermost first. */
struct tapvm_call {
	struct rb_node node;
	struct tapvm_frame frame;
	struct tapvm_call *next;
	const struct tapvm_user_site *site;
	unsigned long function;
	unsigned long return_address;
	unsigned long kept_registers;
	unsigned long registers_at_jump;
	pid_t thread;
	/* Calls that began in the same frame before it. Coroutines that swap stacks may resume them. */
	u32 earlier;
	u8 state;
	/* Of the instruction that made it, where the code alone does not tell; or 0. */
	u8 call_size;
	bool has_thumb_caller;
	/* Its caller has called again, so it was abandoned or its stack was swapped. */
	bool is_overtaken;
	/* It has gone where its return cannot be seen, which counts as missed when it is freed. */
	bool is_out_of_sight;
	char slots[] __aligned(sizeof(s64));
};

/* Makes probes->calls, unless it is there. Returns 0 or an error number. */
int tapvm_calls_prepare(struct tapvm_probes *probes);
void tapvm_calls_release(struct tapvm_probes *probes);

/* A frame's list, which may be empty, is the current task's alone until it is put back. */
struct tapvm_call *tapvm_calls_take(struct tapvm_calls *calls, const struct tapvm_frame *frame);
void tapvm_calls_put(struct tapvm_calls *calls, const struct tapvm_frame *frame,
		     struct tapvm_call *list);

/* Adds a call before `*link`, and may sleep. NULL if there is no room. */
struct tapvm_call *tapvm_call_add(struct tapvm_calls *calls, struct tapvm_call **link,
				  const struct tapvm_user_site *site, enum tapvm_call_state state);
void tapvm_call_drop(struct tapvm_calls *calls, struct tapvm_call **link);

/* Another call is about to use the list's frame, and to return to that address. */
void tapvm_calls_overtake(struct tapvm_call *list, unsigned long return_address);

void tapvm_count_missed(const struct tapvm_user_site *site);

#endif

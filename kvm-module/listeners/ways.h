/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The two ways in that patch a function's call of ftrace. A place is given by its first listener.
 * All but the last three functions need the lock.
 */
#ifndef TAPVM_WAYS_H
#define TAPVM_WAYS_H

#include "kvm-module/listeners/listener.h"

/* Guards which way each place has, since others can make a script give up its direct calls. */
extern struct mutex tapvm_ways_lock;

/*
 * Arms all or none, and returns 0 or an error number. With a `mark`, the places still have direct
 * calls, which are told by that value in r10 that the hit has been seen.
 */
int tapvm_ftrace_arm(struct tapvm_listener **places, u32 count, unsigned long mark);
void tapvm_ftrace_stop_marking(struct tapvm_listener *place);
/* A hit may still be running until a grace period has passed. */
void tapvm_ftrace_disarm(struct tapvm_listener *place);

/* Arms those that it can. They are sorted by address. Returns how many it has left in the list. */
u32 tapvm_direct_arm(struct tapvm_listener **places, u32 count);
/* Together with all that share its trampoline. */
void tapvm_direct_disarm(struct tapvm_listener *place);

/* Given the registers after a return, undoes in them the wraps of functions that made tail calls. */
void tapvm_see_past_wraps(struct pt_regs *regs);

void tapvm_direct_init(void);
void tapvm_direct_exit(void);

/* A kretprobe has to be on some function. */
kprobe_opcode_t *tapvm_never_called_address(void);

#ifdef TAPVM_FTRACE_SITE_SIZE
/* For a listener whose own kprobe the kernel has refused. */
int tapvm_displaced_register(struct tapvm_listener *listener);
/* Returns how many listeners, now first in the list, still have their own kprobe registered. */
u32 tapvm_displaced_remove(struct tapvm_listener **list, u32 count);

static inline struct kprobe *tapvm_placed_kprobe(struct tapvm_listener *listener)
{
	return listener->displaced.addr ? &listener->displaced : &listener->kprobe;
}
#else
#define tapvm_displaced_register(listener)	(-EINVAL)
#define tapvm_displaced_remove(list, count)	(count)
#define tapvm_placed_kprobe(listener)		(&(listener)->kprobe)
#endif

#endif

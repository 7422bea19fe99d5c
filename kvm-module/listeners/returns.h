/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Returns that the kernel waits for, by replacing the return address. */
#ifndef TAPVM_RETURNS_H
#define TAPVM_RETURNS_H

#include "kvm-module/listeners/listener.h"

/* Registers the listener's kretprobe, whose kprobe is filled in. Returns 0 or an error number. */
int tapvm_returns_register(struct tapvm_listener *listener);
/* Once it is unregistered. */
void tapvm_returns_retire(struct tapvm_listener *listener);

/* Makes room for the listener's calls in flight. Needs tapvm_ways_lock. */
int tapvm_returns_prepare(struct tapvm_listener *listener);
/* Once all the script's listeners are removed. */
void tapvm_returns_release(struct tapvm_call_room *room);

/* At a function's entry, with the guard: runs the listener now, and again at the return. */
void tapvm_await_return(const struct tapvm_listener *listener, struct pt_regs *regs);
/* As a kprobe's handler, for a listener that only waits, and so needs no guard. */
int tapvm_only_await_return(struct kprobe *kprobe, struct pt_regs *regs);

#endif

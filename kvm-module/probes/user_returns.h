/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Matches the exits of programs' functions with their entries. No return address is ever replaced,
 * since exceptions, coroutines and the dynamic linker all read them.
 */
#ifndef TAPVM_USER_RETURNS_H
#define TAPVM_USER_RETURNS_H

#include "kvm-module/probes/uprobes.h"

/* Plays the roles of the instruction at which the task stands. `leading` says where the frame is. */
void tapvm_follow_calls(const struct tapvm_role *roles, const struct tapvm_role *leading,
			struct pt_regs *regs);

/* For a task that stands at an address to which a call of `site` was to return. */
void tapvm_arrive_in_caller(const struct tapvm_user_site *site, struct pt_regs *regs);
/* Likewise, but the task has yet to make the call that lies before that address. */
void tapvm_leave_caller(const struct tapvm_user_site *site, struct pt_regs *regs);

#endif

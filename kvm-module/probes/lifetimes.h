/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TAPVM_LIFETIMES_H
#define TAPVM_LIFETIMES_H

struct tapvm_lifetimes;

/* Runs the handlers for the current task's beginning, if they are still due. */
void tapvm_announce_task(const struct tapvm_lifetimes *lifetimes);

#endif

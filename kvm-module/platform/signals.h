/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TAPVM_SIGNALS_H
#define TAPVM_SIGNALS_H

/* Signals the current task: at once in process context, and otherwise soon after the hit. */
int tapvm_raise(int number);

/* Waits for the signals that are on their way. */
void tapvm_signals_exit(void);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A hit cannot take a page fault, so it could not read a page of a file that the process has yet
 * to touch, such as the one with a string constant. Mostly the page cache has that page.
 */
#ifndef TAPVM_UNTOUCHED_H
#define TAPVM_UNTOUCHED_H

#include <linux/percpu.h>

/* Set, with interrupts off, for a hit that comes straight from user mode and so holds no lock. */
DECLARE_PER_CPU(bool, tapvm_holds_no_lock);

bool tapvm_read_untouched(void *to, unsigned long address, u32 size);

#endif

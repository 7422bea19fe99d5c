/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A hit cannot take a page fault, so it could not read a page of a file that the process has yet
 * to touch, such as the one with a string constant. Mostly the page cache has that page.
 */
#ifndef TAPVM_UNTOUCHED_H
#define TAPVM_UNTOUCHED_H

#include <linux/types.h>

/* Within one page of the current task. For any context: it takes no lock and no reference. */
bool tapvm_read_untouched(void *to, unsigned long address, u32 size);

struct page;

/* Within one page, whose frame number is valid. For any context too. */
bool tapvm_copy_from_page(void *to, struct page *page, u32 offset, u32 size);

#endif

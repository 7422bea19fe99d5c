/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Names in the kernel, and those that a program gives. */
#ifndef TAPVM_SYMBOLS_H
#define TAPVM_SYMBOLS_H

#include <linux/string.h>

#include "bytecode/format/image.h"

/* The address of one of the kernel's symbols, or 0. The search is slow, so `known` keeps it. */
unsigned long tapvm_find_symbol(const char *name, unsigned long *known);

static inline bool tapvm_bytes_are(struct tvm_bytes bytes, const char *text)
{
	return strlen(text) == bytes.size && !memcmp(text, bytes.data, bytes.size);
}

#endif

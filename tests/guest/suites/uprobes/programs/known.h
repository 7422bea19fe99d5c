/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef KNOWN_H
#define KNOWN_H

/* Called as written, at any level of optimization. */
#define KEEP __attribute__((noipa))

extern int library_calls;
int library_add(int left, int right);

#endif

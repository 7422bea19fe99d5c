/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the pretend kernel shares with the host that runs programs on it. */
#ifndef FUZZ_PORT_H
#define FUZZ_PORT_H

#include "tests/fuzz/require.h"

/* A hit's registers are so many unsigned longs. */
#define FUZZ_REGISTERS 16

/* The identity of a mapped file. */
#define FUZZ_FILE(number) ((const void *)(1UL + (number)))

void fuzz_reset_clock(void);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef FUZZ_REQUIRE_H
#define FUZZ_REQUIRE_H

#include <stdio.h>
#include <stdlib.h>

/* Makes a finding of a broken promise. */
#define FUZZ_REQUIRE(holds)								\
	((holds) ? (void)0 :								\
		   (fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #holds), abort()))

#endif

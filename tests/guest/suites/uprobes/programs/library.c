// SPDX-License-Identifier: GPL-2.0-or-later
#include "known.h"

int library_calls;
static long total = 1000;

int library_add(int left, int right)
{
	library_calls++;
	total += left;
	return left + right;
}

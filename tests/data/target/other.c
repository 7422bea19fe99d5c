// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/shapes.h>

struct hidden { long secret; } the_hidden;
struct namesake { long one, two; } second_namesake;
enum { PRIVATE = 2 } second_private;
static volatile long twin_count = 6;
static volatile int only_there = 7;
static const char str__other__trace_system_name[] __attribute__((used)) = "other";

static opaque void twin(long second) { sink = second - twin_count; }

void call_second_twin(void)
{
	twin(only_there);
	everywhere(5);
}

static opaque void beside(void) { sink = 8; }
static opaque void shadowed(long *second) { sink = *second; }
void call_shadowed(void) { beside(); shadowed(&second_namesake.one); }

// SPDX-License-Identifier: GPL-2.0-or-later
static volatile long long level = 4;

static inline __attribute__((always_inline)) int bump(int by)
{
	return level += by;
}

int doubled(int value)
{
	return 2 * bump(value);
}

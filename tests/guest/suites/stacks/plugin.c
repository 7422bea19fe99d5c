// SPDX-License-Identifier: GPL-2.0-or-later
volatile int calls = 42;

void plugin(void (*next)(void))
{
	next();
	calls++;
}

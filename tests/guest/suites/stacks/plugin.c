// SPDX-License-Identifier: GPL-2.0-or-later
static volatile int calls;

void plugin(void (*next)(void))
{
	next();
	calls++;
}

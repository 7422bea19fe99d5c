// SPDX-License-Identifier: GPL-2.0-or-later
static int runs = 40;

int plugin_run(int step)
{
	return runs += step;
}

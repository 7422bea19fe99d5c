// SPDX-License-Identifier: GPL-2.0-or-later
/* reach.c has a static function of this name. */
int namesake(int x)
{
	return -x;
}

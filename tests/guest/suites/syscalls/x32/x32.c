// SPDX-License-Identifier: GPL-2.0-or-later
/* Translates the call in its parameter: a number, whether it is i386's, and six arguments. */
#include <linux/module.h>

#include "syscalls_x32.h"

static unsigned long call[8];
module_param_array(call, ulong, NULL, 0444);

static int __init translate(void)
{
	bool is_i386;

	call[0] = tapvm_from_x32(call[0], &call[2], &is_i386);
	call[1] = is_i386;
	return 0;
}

static void __exit leave(void)
{
}

module_init(translate);
module_exit(leave);
MODULE_DESCRIPTION("Tests the translation of x32 calls");
MODULE_LICENSE("GPL");

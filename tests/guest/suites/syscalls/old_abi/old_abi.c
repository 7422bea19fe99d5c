// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * No guest's kernel takes calls of ARM's old ABI. So this builds their translation alone, and gives
 * it the parameter `call` to change: a number and seven arguments, with 0xadd for an address.
 */
#include <linux/module.h>

#define CONFIG_OABI_COMPAT 1

#include "syscalls_gates.c"
#include "syscalls_old_abi.c"

static const u32 memory[] = { 11, 12, 13, 14, 15, 16 };
static unsigned long call[8];
module_param_array(call, ulong, NULL, 0444);

bool tvm_port_read(void *to, s64 address, u32 size, bool user)
{
	if (address != 0xadd)
		return false;
	memcpy(to, memory, size);
	return true;
}

static int __init translate(void)
{
	call[0] = tapvm_from_old_abi(call[0], &call[1], call[7]);
	return 0;
}
module_init(translate);

static void __exit leave(void)
{
}
module_exit(leave);

MODULE_LICENSE("GPL");

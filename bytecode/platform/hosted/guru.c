// SPDX-License-Identifier: GPL-2.0-or-later
/* Guru mode in a process, which has no traced machine to change. */
#include <unistd.h>

#include "bytecode/intrinsics/guru.h"

bool tvm_port_write(const void *from, s64 address, u32 size, bool user)
{
	return false;
}

int tvm_port_act(enum tvm_deed deed, int number, const char *text)
{
	if (deed != TVM_DEED_DELAY)
		return TVM_NO_KERNEL;
	usleep(number);
	return 0;
}

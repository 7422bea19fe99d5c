// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The kernel reads these facts from memory, and spins for a lock. The user-space port makes system
 * calls instead, which would drown what is measured, so the linker puts these in their place.
 */
#include "bytecode/platform/port.h"

static __thread struct {
	s64 pid;
	char name[TVM_TASK_NAME_SIZE];
} task = { 1234, "driver" };

s64 __wrap_tvm_port_pid(void)
{
	return READ_ONCE(task.pid);
}

/* Differs from thread to thread. */
s64 __wrap_tvm_port_tid(void)
{
	return (uintptr_t)&task >> 12 & 0x3fffff;
}

void __wrap_tvm_port_task_name(char name[TVM_TASK_NAME_SIZE])
{
	memcpy(name, task.name, TVM_TASK_NAME_SIZE);
}

void __wrap_cpu_relax(void)
{
	__builtin_ia32_pause();
}

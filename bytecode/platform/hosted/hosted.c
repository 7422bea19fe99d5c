// SPDX-License-Identifier: GPL-2.0-or-later
/* platform/port.h in user space, where the current task is the loader and there is no kernel. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "bytecode/platform/port.h"

static s64 clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (s64)now.tv_sec * 1000000000 + now.tv_nsec;
}

void *tvm_port_alloc(size_t size)
{
	return calloc(1, size ? size : 1);
}

void tvm_port_free(const void *memory)
{
	free((void *)memory);
}

u64 tvm_port_seed(void)
{
	return (u64)clock_ns(CLOCK_REALTIME) ^ (u64)getpid() << 32;
}

void tvm_port_yield(void)
{
}

void cpu_relax(void)
{
	sched_yield();
}

bool tvm_port_copy_out(void *to, const void *from, size_t size)
{
	memcpy(to, from, size);
	return true;
}

s64 tvm_port_pid(void)
{
	return getpid();
}

s64 tvm_port_tid(void)
{
	return gettid();
}

u64 tvm_port_local_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

bool tvm_port_fact(enum tvm_fact fact, s64 *value)
{
	switch (fact) {
	case TVM_FACT_PPID:
		*value = getppid();
		return true;
	case TVM_FACT_PGRP:
		*value = getpgrp();
		return true;
	case TVM_FACT_SID:
		*value = getsid(0);
		return true;
	case TVM_FACT_UID:
		*value = getuid();
		return true;
	case TVM_FACT_EUID:
		*value = geteuid();
		return true;
	case TVM_FACT_GID:
		*value = getgid();
		return true;
	case TVM_FACT_EGID:
		*value = getegid();
		return true;
	case TVM_FACT_CPU:
		*value = sched_getcpu();
		return true;
	case TVM_FACT_ONLINE_CPUS:
		*value = sysconf(_SC_NPROCESSORS_ONLN);
		return true;
	case TVM_FACT_REAL_NS:
		*value = clock_ns(CLOCK_REALTIME);
		return true;
	case TVM_FACT_MONOTONIC_NS:
	case TVM_FACT_LOCAL_NS:
		*value = clock_ns(CLOCK_MONOTONIC);
		return true;
	case TVM_FACT_USER_WORD_SIZE:
		*value = sizeof(long);
		return true;
	case TVM_FACT_PAGE_SIZE:
		*value = sysconf(_SC_PAGESIZE);
		return true;
	default:
		return false;
	}
}

bool tvm_port_look_up(enum tvm_lookup lookup, s64 key, s64 *value)
{
	if (lookup != TVM_LOOKUP_CPU_NS || key < 0 || key >= sysconf(_SC_NPROCESSORS_CONF))
		return false;
	*value = clock_ns(CLOCK_MONOTONIC);
	return true;
}

void tvm_port_task_name(char name[TVM_TASK_NAME_SIZE])
{
	memset(name, 0, TVM_TASK_NAME_SIZE);
	prctl(PR_GET_NAME, name);
}

void tvm_port_parent_name(char name[TVM_TASK_NAME_SIZE])
{
	char path[32];
	ssize_t size;
	int file;

	memset(name, 0, TVM_TASK_NAME_SIZE);
	snprintf(path, sizeof(path), "/proc/%d/comm", (int)getppid());
	file = open(path, O_RDONLY | O_CLOEXEC);
	if (file < 0)
		return;
	size = read(file, name, TVM_TASK_NAME_SIZE);
	/* The file ends with a newline. */
	if (size > 0)
		name[size - 1] = 0;
	close(file);
}

bool tvm_port_read(void *to, s64 address, u32 size, bool user)
{
	struct iovec remote = { (void *)(uintptr_t)address, size };
	struct iovec local = { to, size };

	if (!user || (u64)address != (uintptr_t)address)
		return false;
	return process_vm_readv(getpid(), &local, 1, &remote, 1, 0) == (ssize_t)size;
}

bool tvm_port_read_packet(void *to, s64 packet, u32 offset, u32 size)
{
	return false;
}

bool tvm_port_float_word(u32 index, u64 *word)
{
	(void)index;
	(void)word;
	return false;
}

long tvm_port_file_base(unsigned long file)
{
	(void)file;
	return -1;
}

int tvm_port_register_offset(s64 number, bool returning)
{
	return TVM_REGISTER_MISSING;
}

unsigned long tvm_port_instruction_pointer(void *registers)
{
	return 0;
}

bool tvm_port_user_mode(void *registers)
{
	return false;
}

bool tvm_port_symbol(s64 address, char text[TVM_SYMBOL_SIZE])
{
	return false;
}

int tvm_port_backtrace(void *registers, unsigned long start, bool returning, unsigned long *frames,
		       u32 room)
{
	return -1;
}

u32 tvm_port_sleeper_stack(s64 tid, unsigned long *frames, u32 room)
{
	return 0;
}

struct tvm_thread *tvm_port_hold_thread(s64 tid, unsigned long *frames, u32 room, u32 *count)
{
	return NULL;
}

void tvm_port_release_thread(struct tvm_thread *thread)
{
}

bool tvm_port_read_thread(const struct tvm_thread *thread, void *to, unsigned long address, u32 size)
{
	return tvm_port_read(to, address, size, true);
}

bool tvm_port_user_registers(const struct tvm_thread *thread, struct tvm_user_registers *registers)
{
	return false;
}

unsigned long tvm_port_user_return(unsigned long address, unsigned long stack, u32 word_size)
{
	return address;
}

bool tvm_port_user_mapping(const struct tvm_thread *thread, unsigned long address,
			   struct tvm_user_mapping *mapping)
{
	return false;
}

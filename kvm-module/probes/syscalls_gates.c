// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/ipc.h>
#include <linux/nospec.h>

#include "bytecode/platform/port.h"
#include "kvm-module/probes/syscalls_gates.h"

#if defined(CONFIG_IA32_EMULATION) || defined(CONFIG_OABI_COMPAT)

#define ARGUMENTS 6

static bool read_words(u32 *words, unsigned long address, unsigned int count)
{
	return !count || tvm_port_read(words, address, count * sizeof(*words), true);
}

static unsigned int pass_socketcall(const unsigned long *given, u32 *words)
{
	/* How many arguments each takes, as in net/compat.c. */
	static const u8 counts[] = { 0, 3, 3, 3, 2, 3, 3, 3, 4, 4, 4, 6, 6, 2, 5, 5, 3, 3, 4, 5, 4 };
	unsigned long code = given[0];

	if (code >= ARRAY_SIZE(counts))
		return 0;
	return read_words(words, given[1], counts[array_index_nospec(code, ARRAY_SIZE(counts))]) ?
	       code : 0;
}

/* Follows compat_ksys_ipc(). */
static unsigned int pass_ipc(const unsigned long *given, u32 *words)
{
	u32 code = given[0] & 0xffff, version = given[0] >> 16;
	u32 second = given[2], third = given[3], pointer = given[4], fifth = given[5];
	u32 message[2] = { pointer, fifth };

	words[0] = given[1];
	words[1] = second;
	words[2] = third;
	switch (code) {
	case SEMGET:
	case MSGGET:
	case SHMGET:
		return code;
	case SEMCTL:
		return read_words(&words[3], pointer, 1) ? code : 0;
	case MSGCTL:
	case SHMCTL:
		words[2] = pointer;
		return code;
	case SHMDT:
		words[0] = pointer;
		return code;
	case MSGRCV:
		if (!version && !read_words(message, pointer, ARRAY_SIZE(message)))
			return 0;
		words[4] = third;
		fallthrough;
	case SEMOP:
	case SEMTIMEDOP:
	case MSGSND:
	case SHMAT:
		words[1] = message[0];
		words[2] = second;
		words[3] = code == MSGSND ? third : message[1];
		return code;
	default:
		return 0;
	}
}

unsigned int tapvm_pass_gate(long number, unsigned long *arguments)
{
	u32 words[ARGUMENTS] = {};
	unsigned int code = 0, i;

	if (number == TAPVM_SOCKETCALL)
		code = pass_socketcall(arguments, words);
	else if (number == TAPVM_IPC)
		code = pass_ipc(arguments, words);
	for (i = 0; code && i < ARGUMENTS; i++)
		arguments[i] = words[i];
	return code;
}

#endif

// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/ipc.h>
#include <linux/net.h>
#include <linux/nospec.h>

#include "kvm-module/probes/syscalls_gates.h"
#include "kvm-module/probes/syscalls_old_abi.h"

#ifdef CONFIG_OABI_COMPAT

/* Its first argument is the number of the call to make. */
#define INDIRECT_CALL 113

static const u16 socket_calls[] = {
	[SYS_SOCKET] = __NR_socket, [SYS_BIND] = __NR_bind, [SYS_CONNECT] = __NR_connect,
	[SYS_LISTEN] = __NR_listen, [SYS_ACCEPT] = __NR_accept, [SYS_GETSOCKNAME] = __NR_getsockname,
	[SYS_GETPEERNAME] = __NR_getpeername, [SYS_SOCKETPAIR] = __NR_socketpair,
	[SYS_SEND] = __NR_send, [SYS_RECV] = __NR_recv, [SYS_SENDTO] = __NR_sendto,
	[SYS_RECVFROM] = __NR_recvfrom, [SYS_SHUTDOWN] = __NR_shutdown,
	[SYS_SETSOCKOPT] = __NR_setsockopt, [SYS_GETSOCKOPT] = __NR_getsockopt,
	[SYS_SENDMSG] = __NR_sendmsg, [SYS_RECVMSG] = __NR_recvmsg, [SYS_ACCEPT4] = __NR_accept4,
	[SYS_RECVMMSG] = __NR_recvmmsg, [SYS_SENDMMSG] = __NR_sendmmsg,
};

static const u16 ipc_calls[] = {
	[SEMOP] = __NR_semop, [SEMGET] = __NR_semget, [SEMCTL] = __NR_semctl,
	[SEMTIMEDOP] = __NR_semtimedop, [MSGSND] = __NR_msgsnd, [MSGRCV] = __NR_msgrcv,
	[MSGGET] = __NR_msgget, [MSGCTL] = __NR_msgctl, [SHMAT] = __NR_shmat, [SHMDT] = __NR_shmdt,
	[SHMGET] = __NR_shmget, [SHMCTL] = __NR_shmctl,
};

/* EABI starts a 64-bit argument at an even word. */
static void skip_word(unsigned long *arguments, unsigned int word)
{
	memmove(&arguments[word + 1], &arguments[word], (5 - word) * sizeof(*arguments));
	arguments[word] = 0;
}

/* Follows the kernel's sys_syscall and its sys_oabi_ functions. */
long tapvm_from_old_abi(long number, unsigned long *arguments, unsigned long seventh)
{
	unsigned int code;

	if (number == INDIRECT_CALL) {
		number = arguments[0] & ~__NR_OABI_SYSCALL_BASE;
		memmove(arguments, arguments + 1, 5 * sizeof(*arguments));
		arguments[5] = seventh;
	}
	code = tapvm_pass_gate(number, arguments);
	if (code && number == TAPVM_SOCKETCALL)
		return socket_calls[array_index_nospec(code, ARRAY_SIZE(socket_calls))];
	if (code)
		return ipc_calls[array_index_nospec(code, ARRAY_SIZE(ipc_calls))];
	if (number == __NR_pread64 || number == __NR_pwrite64)
		skip_word(arguments, 3);
	else if (number == __NR_truncate64 || number == __NR_ftruncate64 || number == __NR_readahead)
		skip_word(arguments, 1);
	return number;
}

#endif

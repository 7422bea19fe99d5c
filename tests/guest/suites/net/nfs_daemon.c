// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * As much of rpcbind and mountd as the guest's own NFS server needs, on its loopback device: every
 * registration succeeds, and a mount of any path gets the handle of the one export.
 * Usage: nfs_daemon HANDLE, as /proc/fs/nfsd/filehandle gives it. Prints the daemon's process id.
 */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <signal.h>
#include <stdio.h>

#include "check.h"

enum { RPCBIND_PORT = 111, MOUNT_PROGRAM = 100005, MOUNT = 1, REPLY = 1, AUTH_UNIX = 1 };
enum { CALL_PROGRAM = 3, CALL_PROCEDURE = 5, REPLY_WORDS = 7 };
#define LAST_FRAGMENT 0x80000000u

/* Returns how many words it wrote. */
static int put_mount_result(uint32_t *words, const char *hex)
{
	unsigned char *handle = (unsigned char *)&words[2];
	int size = 0, count;

	while (sscanf(hex + 2 * size, "%2hhx", &handle[size]) == 1)
		size++;
	words[1] = htonl(size);
	count = 2 + (size + 3) / 4;
	words[count++] = htonl(1);
	words[count++] = htonl(AUTH_UNIX);
	return count;
}

static void serve(int client, const char *hex)
{
	uint32_t mark, call[512];

	while (recv(client, &mark, sizeof(mark), MSG_WAITALL) > 0) {
		size_t size = ntohl(mark) & ~LAST_FRAGMENT;
		uint32_t reply[64] = { [2] = htonl(REPLY) };
		int count = REPLY_WORDS;

		if (size > sizeof(call) || recv(client, call, size, MSG_WAITALL) <= 0)
			return;
		if (ntohl(call[CALL_PROGRAM]) != MOUNT_PROGRAM)
			reply[count++] = htonl(1);
		else if (ntohl(call[CALL_PROCEDURE]) == MOUNT)
			count += put_mount_result(&reply[count], hex);
		reply[0] = htonl(LAST_FRAGMENT | 4 * (count - 1));
		reply[1] = call[0];
		CHECK(write(client, reply, 4 * count));
	}
}

int main(int argc, char **argv)
{
	struct sockaddr_in address = { AF_INET, htons(RPCBIND_PORT), { htonl(INADDR_LOOPBACK) }, {} };
	int listener = CHECK(socket(AF_INET, SOCK_STREAM, 0));
	pid_t daemon;

	if (argc != 2 || strncmp(argv[1], "\\x", 2))
		errx(2, "unknown arguments");
	CHECK(setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)));
	CHECK(bind(listener, &address, sizeof(address)));
	CHECK(listen(listener, 8));
	daemon = CHECK(fork());
	if (daemon)
		return printf("%d\n", daemon) < 0;
	setsid();
	signal(SIGCHLD, SIG_IGN);
	close(STDOUT_FILENO);
	close(STDERR_FILENO);
	for (;;) {
		int client = CHECK(accept(listener, NULL, NULL));

		if (!CHECK(fork())) {
			close(listener);
			serve(client, argv[1] + 2);
			return 0;
		}
		close(client);
	}
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Makes the system calls that the examples watch. The C library would replace the older ones. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <linux/futex.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/sem.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../guest/suites/net/check.h"

static char block[4096] __attribute__((aligned(4096)));
static struct iovec vector = { block, sizeof(block) };
static const struct timespec moment = { 0, 2000000 };

static void use_files(void)
{
	int file = CHECK(syscall(SYS_open, "calls.data", O_RDWR | O_CREAT | O_DIRECT, 0600));
	int count;

	CHECK(write(file, block, sizeof(block)));
	CHECK(writev(file, &vector, 1));
	CHECK(lseek(file, 0, SEEK_SET));
	CHECK(read(file, block, sizeof(block)));
	CHECK(readv(file, &vector, 1));
	CHECK(ioctl(file, FIONREAD, &count));
	CHECK(fchmod(file, 0644));
	CHECK(fsync(file));
	CHECK(close(file));
	CHECK(unlink("calls.data"));
	syscall(SYS_open, "/proc/missing", O_RDONLY);
}

/* Submitted together, each request is merged with the front of the one before. */
static void read_backwards(void)
{
	enum { COUNT = 4 };
	int disk = CHECK(open("/dev/sda", O_RDONLY | O_DIRECT));
	struct iocb requests[COUNT], *list[COUNT];
	struct io_event events[COUNT];
	aio_context_t context = 0;

	for (int i = 0; i < COUNT; i++) {
		requests[i] = (struct iocb){ .aio_fildes = disk, .aio_lio_opcode = IOCB_CMD_PREADV,
					     .aio_buf = (long)&vector, .aio_nbytes = 1,
					     .aio_offset = (COUNT - i) * sizeof(block) };
		list[i] = &requests[i];
	}
	CHECK(syscall(SYS_io_setup, COUNT, &context));
	CHECK(syscall(SYS_io_submit, context, COUNT, list));
	CHECK(syscall(SYS_io_getevents, context, COUNT, COUNT, events, NULL));
}

static void use_sockets(void)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) }, {} };
	struct msghdr message = { .msg_iov = &vector, .msg_iovlen = 1 };
	int listener = CHECK(socket(AF_INET, SOCK_STREAM, 0));
	socklen_t size = sizeof(address);

	CHECK(bind(listener, &address, size));
	CHECK(getsockname(listener, &address, &size));
	CHECK(listen(listener, 1));
	for (int round = 0; round < 2; round++) {
		int client = CHECK(socket(AF_INET, SOCK_STREAM, 0)), server;

		CHECK(connect(client, &address, size));
		server = CHECK(round ? accept4(listener, NULL, NULL, 0) : accept(listener, NULL, NULL));
		CHECK(send(client, block, sizeof(block), 0));
		CHECK(recv(server, block, sizeof(block), MSG_WAITALL));
		CHECK(sendmsg(server, &message, 0));
		CHECK(recvmsg(client, &message, MSG_WAITALL));
		CHECK(close(client));
		CHECK(close(server));
	}
	CHECK(close(listener));
}

static void time_out(void)
{
	struct itimerval alarm = { .it_value = { 0, 1000 } };
	struct timeval limit = { 0, 1000 };
	struct epoll_event event;
	sigset_t signals;
	int word = 0;

	syscall(SYS_nanosleep, &moment, NULL);
	syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &moment, NULL);
	syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, &moment);
	syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1);
	syscall(SYS_select, 0, NULL, NULL, NULL, &limit);
	poll(NULL, 0, 1);
	epoll_wait(CHECK(epoll_create1(0)), &event, 1, 1);
	sigemptyset(&signals);
	sigaddset(&signals, SIGALRM);
	CHECK(sigprocmask(SIG_BLOCK, &signals, NULL));
	sigtimedwait(&signals, NULL, &moment);
	CHECK(setitimer(ITIMER_REAL, &alarm, NULL));
	sigwaitinfo(&signals, NULL);
}

static void use_semaphores(void)
{
	struct sembuf up = { 0, 1, 0 }, down = { 0, -1, 0 };
	int set = CHECK(semget(IPC_PRIVATE, 1, 0600));

	CHECK(syscall(SYS_semop, set, &up, 1));
	CHECK(semtimedop(set, &down, 1, &moment));
	CHECK(semctl(set, 0, IPC_RMID));
}

static void *migrate(void *unused)
{
	for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++) {
		cpu_set_t set;

		CPU_ZERO(&set);
		CPU_SET(cpu, &set);
		CHECK(sched_setaffinity(0, sizeof(set), &set));
	}
	return unused;
}

static void use_tasks(void)
{
	pid_t child = CHECK(syscall(SYS_fork));
	pthread_t thread;

	if (!child)
		_exit(pause());
	CHECK(kill(child, SIGKILL));
	CHECK(wait4(child, NULL, 0, NULL));
	child = CHECK(fork());
	if (!child)
		_exit(execlp("bash", "bash", "-c", ":", NULL));
	CHECK(wait4(child, NULL, 0, NULL));
	CHECK(setuid(0));
	if (pthread_create(&thread, NULL, migrate, NULL) || pthread_join(thread, NULL))
		errx(1, "cannot run a thread");
}

static void run_out_of_descriptors(void)
{
	CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 16, 16 }));
	while (dup(STDERR_FILENO) >= 0)
		;
}

int main(void)
{
	use_files();
	read_backwards();
	use_sockets();
	time_out();
	use_semaphores();
	use_tasks();
	run_out_of_descriptors();
	return 0;
}

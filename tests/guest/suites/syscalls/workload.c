// SPDX-License-Identifier: GPL-2.0-or-later
/* Makes known system calls: workload MODE [ARGUMENT]... */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/msg.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/sem.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#define FAR		0x123456789LL
#define THREADS		100
#define ROUNDS		20

static void files(void)
{
	char buffer[64];
	struct iovec vector = { buffer, 3 };
	struct stat status;
	int fd, ends[2];

	mkdir("/tmp/sys", 0750);
	chdir("/tmp/sys");
	fd = openat(AT_FDCWD, "a \"b\"\n", O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0640);
	write(fd, "hello\n", 6);
	pread64(fd, buffer, 5, FAR);
	pwrite64(-1, "xy", 2, FAR);
	preadv64(fd, &vector, 1, FAR);
	syscall(SYS_lseek, fd, -2L, SEEK_END);
	read(fd, buffer, sizeof(buffer));
	ftruncate64(-1, FAR);
	fallocate64(-1, FALLOC_FL_KEEP_SIZE | FALLOC_FL_PUNCH_HOLE, FAR, FAR + 1);
	posix_fadvise64(fd, FAR, 7, POSIX_FADV_DONTNEED);
	sync_file_range(-1, FAR, 9, SYNC_FILE_RANGE_WRITE);
	readahead(-1, FAR, 11);
	fstat(fd, &status);
	fchmod(fd, 0600);
	fchown(fd, -1, 5);
	flock(fd, LOCK_EX | LOCK_NB);
	fcntl(fd, F_GETFL);
	close(dup3(fd, 40, O_CLOEXEC));
	close(fd);
	renameat2(AT_FDCWD, "a \"b\"\n", AT_FDCWD, "c", RENAME_NOREPLACE);
	symlink("c", "d");
	readlink("d", buffer, sizeof(buffer));
	access("c", R_OK | W_OK);
	open("missing", O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
	syscall(SYS_openat, AT_FDCWD, 8, O_WRONLY | O_DIRECT);
	unlink("c");
	unlink("d");
	chdir("/work");
	unlinkat(AT_FDCWD, "/tmp/sys", AT_REMOVEDIR);
	pipe2(ends, O_NONBLOCK);
	close(ends[0]);
	close(ends[1]);
	umask(027);
}

static void memory(void)
{
	char *pages = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	mmap(NULL, 4096, PROT_READ, MAP_SHARED, 99, 0x3000);
	mprotect(pages, 4096, PROT_NONE);
	madvise(pages, 8192, MADV_DONTNEED);
	msync(pages, 4096, MS_ASYNC);
	munmap(pages, 8192);
	close(memfd_create("notes", MFD_CLOEXEC));
}

static void sockets(void)
{
	struct sockaddr_in inet = { AF_INET, htons(4242), { htonl(INADDR_LOOPBACK) }, { 0 } };
	struct sockaddr_in6 inet6 = { AF_INET6, htons(80), 0, IN6ADDR_LOOPBACK_INIT, 3 };
	struct sockaddr_un local = { AF_UNIX, "/tmp/nobody" };
	int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, IPPROTO_UDP), on = 1;

	setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
	close(fd);
	/* Only their arguments matter, so these have no socket. */
	connect(-1, (struct sockaddr *)&inet, sizeof(inet));
	bind(-1, (struct sockaddr *)&inet6, sizeof(inet6));
	connect(-2, (struct sockaddr *)&local, sizeof(local));
	sendto(-1, "ping", 4, MSG_DONTWAIT | MSG_NOSIGNAL, (struct sockaddr *)&inet, sizeof(inet));
	listen(-1, 5);
	shutdown(-1, SHUT_RDWR);
}

static void ipc(void)
{
	struct sembuf operation = { 0, 1, 0 };
	long message[2] = { 1, 2 };

	semget(0x1234, 2, 0600);
	semop(-1, &operation, 1);
	semctl(-1, 3, GETVAL);
	msgsnd(-1, message, 4, IPC_NOWAIT);
	msgrcv(-1, message, 4, 6, IPC_NOWAIT | MSG_NOERROR);
	shmget(0x4321, 4096, 0);
	shmat(-1, NULL, SHM_RDONLY);
	shmdt((void *)0x1000);
}

static void ignore(int number)
{
	(void)number;
}

static void the_rest(void)
{
	struct sigaction action = { .sa_sigaction = (void *)ignore, .sa_flags = SA_SIGINFO };
	struct timespec pause = { 0, 1500 };
	struct utsname names;
	struct rlimit limit;
	sigset_t set;
	int word = 0;

	sigemptyset(&set);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	sigprocmask(SIG_BLOCK, &set, NULL);
	sigaction(SIGUSR1, &action, NULL);
	kill(getpid(), SIGUSR1);
	nanosleep(&pause, NULL);
	syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1);
	syscall(SYS_futex, &word, FUTEX_WAIT, 1, &pause);
	poll(NULL, 0, 0);
	close(epoll_create1(EPOLL_CLOEXEC));
	close(eventfd(3, EFD_NONBLOCK));
	close(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC));
	close(inotify_init1(IN_CLOEXEC));
	getrandom(&word, sizeof(word), GRND_NONBLOCK);
	getrlimit(RLIMIT_NOFILE, &limit);
	getpriority(PRIO_PROCESS, 0);
	sched_get_priority_max(SCHED_FIFO);
	prctl(PR_GET_DUMPABLE, 0, 0, 0, 0);
	waitpid(-1, NULL, WNOHANG);
	uname(&names);
	getuid();
}

/* Every number that is not among the arguments, with arguments that no call accepts. */
static void sweep(char **spared)
{
	if (setuid(65534))
		exit(1);
	for (long number = 0; number < 460; number++) {
		char **word = spared;

		while (*word && atol(*word) != number)
			word++;
		if (!*word)
			syscall(number, 0x7ff00001L, 0x7ff00002L, 0x7ff00003L, 0x7ff00004L,
				0x7ff00005L, 0x7ff00006L);
	}
}

/* getpgid() succeeds once, and is then refused with error 77. */
static void refused(void)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getpgid, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | 77),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { sizeof(rules) / sizeof(*rules), rules };

	syscall(SYS_getpgid, 0);
	if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
		exit(1);
	syscall(SYS_getpgid, 0);
	syscall(SYS_getppid);
}

static pthread_barrier_t barrier;

/* All the threads sleep in a call together, each round. Each call's mark is its own. */
static void *meet(void *thread)
{
	for (long round = 0; round < ROUNDS; round++) {
		syscall(SYS_getpgid, 0x1000000 + (long)thread * ROUNDS + round);
		pthread_barrier_wait(&barrier);
	}
	return NULL;
}

static void threads(void)
{
	pthread_t all[THREADS];
	pthread_attr_t small;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 65536);
	pthread_barrier_init(&barrier, NULL, THREADS);
	for (long i = 0; i < THREADS; i++)
		if (pthread_create(&all[i], &small, meet, (void *)i))
			exit(1);
	for (int i = 0; i < THREADS; i++)
		pthread_join(all[i], NULL);
}

static void fork_and_exec(char *program)
{
	char *arguments[] = { program, "two words", NULL }, *environment[] = { "A=1", "B=2", NULL };

	if (!fork())
		_exit(3);
	wait(NULL);
	execveat(AT_FDCWD, program, arguments, environment, 0);
}

int main(int count, char **words)
{
	/* A probe cannot read a page that has yet to be touched. */
	if (count < 2 || mlockall(MCL_CURRENT))
		return 2;
	if (!strcmp(words[1], "varied")) {
		files();
		memory();
		sockets();
		ipc();
		the_rest();
	} else if (!strcmp(words[1], "sweep")) {
		sweep(words + 2);
	} else if (!strcmp(words[1], "refused")) {
		refused();
	} else if (!strcmp(words[1], "threads")) {
		threads();
	} else if (!strcmp(words[1], "exec")) {
		fork_and_exec(words[2]);
	}
	return 0;
}

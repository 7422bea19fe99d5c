// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * scenes ROLE SCENE: does known things in a child, and prints "NAME NUMBER" facts about them.
 * A "traced" one first lets a "bystander" play the same scene, which the tracer must leave out.
 */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PAGE 4096
#define NASTY "a\nb\033[2J"
#define DISK "/dev/loop6"
#define NAP_US 30000
#define KEPT __attribute__((noipa))

static const char *name = NASTY;

static long must(long result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

static void fact(const char *key, long long value)
{
	dprintf(STDOUT_FILENO, "%s %lld\n", key, value);
}

static long long now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
}

KEPT void nap(void)
{
	usleep(NAP_US);
}

static void spin(void)
{
	for (long long end = now_us() + NAP_US + 1; now_us() < end;)
		;
}

static pid_t start(void (*body)(void))
{
	pid_t child = must(fork(), "fork");

	if (!child) {
		body();
		_exit(0);
	}
	return child;
}

static void finish(const char *key, pid_t child)
{
	must(waitpid(child, NULL, 0), "waitpid");
	fact(key, child);
}

static void opens(void)
{
	const unsigned long long how[3] = { O_RDONLY };

	syscall(SYS_close_range, 3, ~0U, 0);
	must(openat(AT_FDCWD, NASTY, O_CREAT | O_WRONLY, 0600), "openat");
	must(syscall(SYS_openat2, AT_FDCWD, "/proc/version", how, sizeof(how)), "openat2");
	openat(AT_FDCWD, "/no/such", O_RDONLY);
	syscall(SYS_openat, AT_FDCWD, 16, O_RDONLY);
#ifdef SYS_open
	syscall(SYS_open, "/proc/version/x", O_RDONLY);
	syscall(SYS_creat, "/", 0600);
#endif
	unlink(NASTY);
}

static void exec_few(void)
{
	execl(NASTY, "first", "alone", "nothing", "two words", "", NASTY, NULL);
}

static void exec_many(void)
{
	static char *words[2000] = { "many", "alone", "nothing" };

	for (int i = 3; i < 1999; i++)
		words[i] = "x";
	execv("scenes", words);
}

static void exec_long(void)
{
	static char word[130000];

	memset(word, 'y', sizeof(word) - 1);
	execl("scenes", "long", "alone", "nothing", word, "unseen", NULL);
}

static void exec_missing(void)
{
	execl("/no/such", "missing", NULL);
}

static void execs(void)
{
	must(symlink("scenes", NASTY), "symlink");
	finish("few", start(exec_few));
	finish("many", start(exec_many));
	finish("long", start(exec_long));
	finish("missing", start(exec_missing));
	unlink(NASTY);
}

static void *wait_for_ever(void *unused)
{
	for (;;)
		pause();
	return unused;
}

static void *exit_late(void *unused)
{
	nap();
	_exit(5);
	return unused;
}

static void exit_with_threads(void)
{
	pthread_t thread;

	for (int i = 0; i < 4; i++)
		pthread_create(&thread, NULL, wait_for_ever, NULL);
	_exit(3);
}

static void exit_after_leader(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, exit_late, NULL);
	syscall(SYS_exit, 0);
}

static void exit_killed(void)
{
	raise(SIGKILL);
}

static void exits(void)
{
	finish("napper", start(nap));
	finish("threads", start(exit_with_threads));
	finish("leaderless", start(exit_after_leader));
	finish("killed", start(exit_killed));
}

static void signals(void)
{
	const struct itimerval soon = { .it_value.tv_usec = 1000 };
	sigset_t all, alarm;
	pid_t child;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	raise(SIGUSR1);
	sigqueue(getpid(), SIGUSR2, (union sigval){ 0 });
	setitimer(ITIMER_REAL, &soon, NULL);
	sigemptyset(&alarm);
	sigaddset(&alarm, SIGALRM);
	sigwaitinfo(&alarm, NULL);
	child = must(fork(), "fork");
	if (!child)
		wait_for_ever(NULL);
	kill(child, SIGKILL);
	finish("child", child);
}

static int port_of(int socket)
{
	struct sockaddr_in6 address;
	socklen_t size = sizeof(address);

	must(getsockname(socket, (void *)&address, &size), "getsockname");
	return ntohs(address.sin6_port);
}

/* Makes one connection, and has a second refused. */
static void connect_twice(int family, void *address, socklen_t size)
{
	int listener = must(socket(family, SOCK_STREAM, 0), "socket");
	int client = socket(family, SOCK_STREAM, 0), refused = socket(family, SOCK_STREAM, 0);
	int server;
	char byte, text[5];

	must(bind(refused, address, size), "bind");
	must(bind(listener, address, size), "bind");
	must(listen(listener, 1), "listen");
	must(getsockname(listener, address, &size), "getsockname");
	must(connect(client, address, size), "connect");
	server = must(accept(listener, NULL, NULL), "accept");
	fact("server", port_of(listener));
	fact("client", port_of(client));
	fact("refused", port_of(refused));
	close(listener);
	must(write(client, "hello", 5), "write");
	must(read(server, text, 5), "read");
	nap();
	must(write(server, "hi", 2), "write");
	must(read(client, text, 2), "read");
	shutdown(client, SHUT_WR);
	must(read(server, &byte, 1), "read");
	close(server);
	must(read(client, &byte, 1), "read");
	if (!connect(refused, address, size))
		errx(1, "not refused");
}

static void tcp4(void)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) }, { 0 } };

	connect_twice(AF_INET, &address, sizeof(address));
}

static void tcp6(void)
{
	struct sockaddr_in6 address = { .sin6_family = AF_INET6, .sin6_addr = in6addr_loopback };

	connect_twice(AF_INET6, &address, sizeof(address));
}

/* Has many connections open at once. Resetting each leaves none waiting. */
static void throng(void)
{
	enum { PAIRS = 4200 };
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) }, { 0 } };
	const struct rlimit files = { 3 * PAIRS, 3 * PAIRS };
	const struct linger reset = { 1, 0 };
	int listener = must(socket(AF_INET, SOCK_STREAM, 0), "socket");
	socklen_t size = sizeof(address);

	must(setrlimit(RLIMIT_NOFILE, &files), "setrlimit");
	must(bind(listener, (void *)&address, size), "bind");
	must(listen(listener, 1), "listen");
	must(getsockname(listener, (void *)&address, &size), "getsockname");
	for (int i = 0; i < PAIRS; i++) {
		int client = must(socket(AF_INET, SOCK_STREAM, 0), "socket");

		must(setsockopt(client, SOL_SOCKET, SO_LINGER, &reset, sizeof(reset)), "linger");
		must(connect(client, (void *)&address, size), "connect");
		must(accept(listener, NULL, NULL), "accept");
	}
	fact("connections", 2 * PAIRS);
}

static void naps(void)
{
	for (int i = 0; i < 3; i++)
		nap();
}

static void calls(void)
{
	for (int i = 0; i < 300; i++)
		syscall(SYS_getpgid, 0);
	for (int i = 0; i < 200; i++)
		syscall(SYS_fchdir, -1);
	for (int i = 0; i < 100; i++)
		syscall(SYS_chdir, "/no/such");
	nap();
}

/* Under more names than a table starts with, fails a call, writes a byte and touches a page. */
static void crowd(void)
{
	static volatile char pages[2100][PAGE];
	int file = must(open(".", O_TMPFILE | O_WRONLY, 0600), "open");
	char text[16];

	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	for (int i = 0; i < 2100; i++) {
		sprintf(text, "crowd%d", i);
		prctl(PR_SET_NAME, text);
		syscall(SYS_fchdir, -1);
		must(write(file, "", 1), "write");
		pages[i][0]++;
	}
}

static void copies(void)
{
	int from = must(open(".", O_TMPFILE | O_RDWR, 0600), "open"), ends[2];
	int to = must(open(".", O_TMPFILE | O_RDWR, 0600), "open");

	must(ftruncate(from, 1000), "ftruncate");
	must(pipe(ends), "pipe");
	must(sendfile(to, from, NULL, 1), "sendfile");
	must(syscall(SYS_copy_file_range, from, NULL, to, NULL, 20, 0), "copy_file_range");
	must(splice(from, NULL, ends[1], NULL, 700, 0), "splice");
	must(splice(ends[0], NULL, to, NULL, 300, 0), "splice");
}

static void files(void)
{
	int file = must(open(NASTY, O_CREAT | O_RDWR, 0600), "open"), ends[2];
	static char buffer[1000];
	const struct iovec two[] = { { buffer, 30 }, { buffer, 4 } };
	struct stat status;

	must(write(file, buffer, 1000), "write");
	must(pwrite(file, buffer, 200, 0), "pwrite");
	must(writev(file, two, 2), "writev");
	must(pread(file, buffer, 1000, 534), "pread");
	must(preadv(file, two, 2, 0), "preadv");
	must(read(file, buffer, 1), "read at the end");
	must(pipe(ends), "pipe");
	must(write(ends[1], buffer, 1000), "write");
	fstat(file, &status);
	fact("inode", status.st_ino);
	unlink(NASTY);
}

static void faults(void)
{
	volatile char *fresh = mmap(NULL, 200 * PAGE, PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int disk = must(open(DISK, O_RDONLY), DISK);
	volatile char *stored = mmap(NULL, 5 * PAGE, PROT_READ, MAP_SHARED, disk, 0);
	struct rusage before, after;

	posix_fadvise(disk, 0, 0, POSIX_FADV_DONTNEED);
	madvise((void *)stored, 5 * PAGE, MADV_RANDOM);
	getrusage(RUSAGE_SELF, &after);
	getrusage(RUSAGE_SELF, &before);
	prctl(PR_SET_NAME, "faulting\n");
	for (int page = 0; page < 200; page++)
		fresh[page * PAGE] = 1;
	for (int page = 0; page < 5; page++)
		(void)stored[page * PAGE];
	prctl(PR_SET_NAME, name);
	getrusage(RUSAGE_SELF, &after);
	fact("minor", after.ru_minflt - before.ru_minflt);
}

static void blocks(void)
{
	static char buffer[PAGE] __attribute__((aligned(PAGE)));
	int disk = must(open(DISK, O_RDWR | O_DIRECT), DISK);

	for (int i = 0; i < 7; i++)
		must(write(disk, buffer, PAGE), "write");
	for (int i = 0; i < 3; i++)
		must(read(disk, buffer, PAGE), "read");
}

static void set_priority(pid_t pid, int priority)
{
	must(sched_setscheduler(pid, SCHED_FIFO, &(struct sched_param){ priority }), "priority");
}

/* On one CPU, the parent waits after being preempted, and then the child after being woken. */
static void queue(void)
{
	cpu_set_t first;
	pid_t child;
	int ends[2];
	char byte;

	CPU_ZERO(&first);
	CPU_SET(0, &first);
	must(sched_setaffinity(0, sizeof(first), &first), "affinity");
	must(pipe(ends), "pipe");
	set_priority(0, 1);
	child = must(fork(), "fork");
	if (!child) {
		spin();
		_exit(read(ends[0], &byte, 1));
	}
	set_priority(child, 2);
	set_priority(0, 3);
	must(write(ends[1], "", 1), "write");
	spin();
	finish("child", child);
}

static void packets(void)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) }, { 0 } };
	int both = must(socket(AF_INET, SOCK_DGRAM, 0), "socket");
	char byte;

	must(bind(both, (void *)&address, sizeof(address)), "bind");
	address.sin_port = htons(port_of(both));
	for (int i = 0; i < 50; i++) {
		must(sendto(both, "", 1, 0, (void *)&address, sizeof(address)), "sendto");
		must(read(both, &byte, 1), "read");
	}
}

/* The empty asm keeps a last call from becoming a jump. */
KEPT void step_leaf(void)
{
	nap();
	asm volatile("");
}

KEPT void step_branch(void)
{
	step_leaf();
	asm volatile("");
}

KEPT void step_root(void)
{
	step_branch();
	step_leaf();
	asm volatile("");
}

static void *volatile block;

KEPT void leak_plain(void)
{
	for (int i = 0; i < 10; i++)
		block = malloc(1000);
	asm volatile("");
}

KEPT void leak_grown(void)
{
	block = calloc(10, 10);
	block = realloc(block, 200000);
	asm volatile("");
}

KEPT void leak_aligned(void)
{
	void *aligned;

	if (posix_memalign(&aligned, 64, 777))
		errx(1, "no memory");
	block = aligned;
}

KEPT void leak_nothing(void)
{
	for (int i = 0; i < 10; i++) {
		block = malloc(5000);
		free(block);
	}
	asm volatile("");
}

static void leaks(void)
{
	leak_plain();
	leak_nothing();
	leak_grown();
	leak_aligned();
}

/* A link in memory outlasts its process, and a pipe does not. */
static void kernel_leaks(void)
{
	char target[100], link[32];

	memset(target, 'x', sizeof(target) - 1);
	target[sizeof(target) - 1] = 0;
	for (int i = 0; i < 30; i++) {
		sprintf(link, "leaky/%s%d", name[0] == 'b' ? "other" : "link", i);
		must(symlink(target, link), "symlink");
	}
	for (int i = 0; i < 30; i++) {
		int ends[2];

		must(pipe(ends), "pipe");
		close(ends[0]);
		close(ends[1]);
	}
}

KEPT void wait_for_lock(int operation)
{
	const struct timespec patience = { 0, NAP_US * 1000 };
	int word = 0;

	syscall(SYS_futex, &word, operation, 0, &patience, NULL, 0);
	asm volatile("");
}

KEPT void wake_nobody(void)
{
	wait_for_lock(FUTEX_WAKE_PRIVATE);
	asm volatile("");
}

static void locks(void)
{
	wait_for_lock(FUTEX_WAIT_PRIVATE);
	wait_for_lock(FUTEX_WAIT);
	wake_nobody();
	nap();
}

/* A listener whose queue is full ignores the next request, which is sent again after a second. */
static void retransmits(void)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) }, { 0 } };
	int listener = must(socket(AF_INET, SOCK_STREAM, 0), "socket");
	int first = socket(AF_INET, SOCK_STREAM, 0), ignored = socket(AF_INET, SOCK_STREAM, 0);
	socklen_t size = sizeof(address);

	must(bind(listener, (void *)&address, size), "bind");
	must(listen(listener, 0), "listen");
	must(getsockname(listener, (void *)&address, &size), "getsockname");
	must(connect(first, (void *)&address, size), "connect");
	nap();
	fcntl(ignored, F_SETFL, O_NONBLOCK);
	if (!connect(ignored, (void *)&address, size))
		errx(1, "not ignored");
	nap();
	must(accept(listener, NULL, NULL), "accept");
	must(accept(listener, NULL, NULL), "accept");
	fact("server", port_of(listener));
	fact("client", port_of(ignored));
}

static void play(void (*scene)(void))
{
	long long began = now_us();
	pid_t child = must(fork(), "fork");
	int status;

	if (!child) {
		prctl(PR_SET_NAME, name);
		scene();
		_exit(0);
	}
	if (waitpid(child, &status, 0) < 0 || status)
		errx(1, "the scene failed");
	fact("pid", child);
	fact("took_us", now_us() - began);
}

int main(int count, char **words)
{
	static const struct {
		const char *name;
		void (*play)(void);
	} scenes[] = {
		{ "opens", opens }, { "execs", execs }, { "exits", exits }, { "signals", signals },
		{ "tcp4", tcp4 }, { "tcp6", tcp6 }, { "naps", naps }, { "calls", calls },
		{ "crowd", crowd }, { "files", files }, { "faults", faults }, { "blocks", blocks },
		{ "queue", queue }, { "packets", packets }, { "steps", step_root },
		{ "throng", throng }, { "copies", copies }, { "leaks", leaks },
		{ "kernel_leaks", kernel_leaks }, { "locks", locks }, { "retransmits", retransmits },
	};

	if (count > 2 && !strcmp(words[2], "nothing"))
		return 0;
	for (size_t i = 0; count == 3 && i < sizeof(scenes) / sizeof(*scenes); i++) {
		if (strcmp(words[2], scenes[i].name))
			continue;
		/* Opening a FIFO waits for its other end. */
		if (!strcmp(words[1], "bystander")) {
			name = "bystander";
			must(open("scene-start", O_RDONLY), "start");
			play(scenes[i].play);
			must(open("scene-done", O_WRONLY), "done");
			return 0;
		}
		if (!strcmp(words[1], "traced")) {
			must(open("scene-start", O_WRONLY), "start");
			must(open("scene-done", O_RDONLY), "done");
		}
		play(scenes[i].play);
		return 0;
	}
	errx(2, "no such scene");
}

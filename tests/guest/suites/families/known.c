// SPDX-License-Identifier: GPL-2.0-or-later
/* Causes known events: known SCENE [ARGUMENT...]. */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PLACE ((char *)0x50000000)
#define PAGE 4096

static char **arguments;

static void must(int succeeded, const char *what)
{
	if (!succeeded)
		err(1, "%s", what);
}

static void handler(int number)
{
	(void)number;
}

static void signals(void)
{
	struct sigaction action = { .sa_handler = handler, .sa_flags = SA_RESTART };
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGPWR };
	const struct itimerspec soon = { .it_value.tv_nsec = 1000 };
	sigset_t set, none;
	timer_t timer;

	sigaddset(&action.sa_mask, SIGHUP);
	sigaddset(&action.sa_mask, 40);
	sigaction(SIGUSR1, &action, NULL);
	kill(getpid(), SIGUSR1);
	syscall(SYS_tgkill, getpid(), getpid(), SIGWINCH);
	syscall(SYS_tkill, getpid(), SIGURG);

	sigemptyset(&none);
	sigemptyset(&set);
	sigaddset(&set, SIGPWR);
	sigprocmask(SIG_BLOCK, &set, NULL);
	must(!timer_create(CLOCK_MONOTONIC, &event, &timer), "timer_create");
	timer_settime(timer, 0, &soon, NULL);
	sigwaitinfo(&set, NULL);
	sigpending(&none);
}

static void *thread(void *unused)
{
	prctl(PR_SET_NAME, "known-thread");
	return unused;
}

static void processes(void)
{
	pthread_t other;
	pid_t child;

	pthread_create(&other, NULL, thread, NULL);
	pthread_join(other, NULL);
	child = fork();
	if (!child) {
		/* A probe cannot read constants that the child has yet to fault in. */
		execl(strdup("/no/such"), strdup("such"), NULL);
		execl(strdup("./known"), strdup("known"), strdup("fail"), NULL);
	}
	waitpid(child, NULL, 0);
}

static void fail(void)
{
	exit(3);
}

/* Sleeps at nice 5, on each CPU in turn. */
static void naps(void)
{
	const long cpus = sysconf(_SC_NPROCESSORS_ONLN);
	cpu_set_t set;

	setpriority(PRIO_PROCESS, 0, 5);
	prctl(PR_SET_NAME, "napper");
	for (int cpu = 0; cpu < cpus; cpu++) {
		CPU_ZERO(&set);
		CPU_SET(cpu, &set);
		sched_setaffinity(0, sizeof(set), &set);
		usleep(50000);
	}
}

static void memory(void)
{
	volatile char *pages = mmap(PLACE, 3 * PAGE, PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
	static char message[1234];
	int pair[2];

	must(pages == PLACE, "mmap");
	pages[PAGE + 8] = pages[16];
	pages[32] = 1;
	munmap(PLACE, 3 * PAGE);
	must(sbrk(77 * PAGE) != (void *)-1, "sbrk");
	/* The kernel copies more than eight iovecs into memory from kmalloc. */
	must(!pipe(pair), "pipe");
	struct iovec many[77] = { { message, sizeof(message) } };
	must(writev(pair[1], many, 77) > 0, "writev");
}

static void files(void)
{
	int file = open(arguments[0], O_RDWR | O_CREAT, 0600);
	char buffer[100] = "";
	struct iovec two[] = { { buffer, 3 }, { buffer, 4 } };

	must(write(file, buffer, 77) == 77, "write");
	must(writev(file, two, 2) == 7, "writev");
	must(pread(file, buffer, 99, 4) == 80, "pread");
	must(lseek(file, 79, SEEK_SET) == 79 && readv(file, two, 2) == 5, "readv");
	must(read(open(arguments[0], O_WRONLY), buffer, 13) < 0, "read");
	unlink(arguments[0]);
}

/* Writes a new file, has it dropped from the cache, and then reads, maps and splices it. */
static void operations(void)
{
	const int file = open(arguments[0], O_RDWR | O_CREAT, 0600);
	char buffer[100];
	loff_t start = 0;
	int pair[2];

	memset(buffer, 'w', sizeof(buffer));
	must(write(file, buffer, 77) == 77 && !fsync(file), "write");
	must(!posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED), "posix_fadvise");
	must(lseek(file, -7, SEEK_END) == 70 && read(file, buffer, 99) == 7, "read");
	must(mmap(PLACE, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0) == PLACE,
	     "mmap");
	*PLACE = 'w';
	must(!pipe(pair) && splice(file, &start, pair[1], NULL, 500, 0) == 77, "splice from");
	must(splice(pair[0], NULL, file, NULL, 30, 0) == 30, "splice to");
	/* This file has no read_iter in any kernel. */
	must(read(open("/proc/self/mem", O_RDONLY), buffer, 0) == 0, "read");
	unlink(arguments[0]);
}

/* Opens the first terminal of a devpts, sizes it from each side, and types a line. */
static void terminal(void)
{
	const struct winsize first = { 24, 80, 640, 480 }, second = { 50, 132, 1, 2 };
	struct pollfd slave = { .events = POLLIN };
	char line[40] = "typed\n";
	int master;

	must(!chdir(arguments[0]), "chdir");
	master = open("ptmx", O_RDWR | O_NOCTTY);
	must(!unlockpt(master), "unlockpt");
	slave.fd = open("0", O_RDWR | O_NOCTTY);
	must(!ioctl(master, TIOCSWINSZ, &first) && !ioctl(slave.fd, TIOCSWINSZ, &second), "ioctl");
	must(write(master, line, 6) == 6 && poll(&slave, 1, -1) == 1, "write");
	must(read(slave.fd, line, sizeof(line)) == 6, "read");
	close(slave.fd);
}

/* Sets an option of IPv6 and one of TCP, on one socket. */
static void options(void)
{
	const int stream = socket(AF_INET6, SOCK_STREAM, 0), on = 1;

	must(!setsockopt(stream, IPPROTO_IPV6, IPV6_V6ONLY, &on, sizeof(on)), "IPV6_V6ONLY");
	must(!setsockopt(stream, IPPROTO_TCP, TCP_CORK, &on, sizeof(on)), "TCP_CORK");
}

/* Connects to port 77 of 127.0.0.9, where nothing listens. */
static void refused(void)
{
	const struct sockaddr_in nobody = { .sin_family = AF_INET, .sin_port = htons(77),
					    .sin_addr.s_addr = htonl(INADDR_LOOPBACK + 8) };

	must(connect(socket(AF_INET, SOCK_STREAM, 0), &nobody, sizeof(nobody)) < 0, "connect");
}

/* Blocks SIGUSR1, and gives each limit a value of its own. Descriptors have a low ceiling. */
static void limits(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	sigprocmask(SIG_SETMASK, &set, NULL);
	for (int resource = 0; resource < RLIMIT_NLIMITS; resource++) {
		const rlim_t value = resource == RLIMIT_NOFILE ? 800 : (resource + 1) * 1000000;
		const struct rlimit limit = { value, value };

		must(!setrlimit(resource, &limit), "setrlimit");
	}
	_exit(5);
}

/* Writes 8 KB at sector 24 of a device, and reads 4 KB at sector 40. */
static void blocks(void)
{
	static char buffer[2 * PAGE] __attribute__((aligned(PAGE)));
	int device = open(arguments[0], O_RDWR | O_DIRECT);

	memset(buffer, 1, sizeof(buffer));
	must(pwrite(device, buffer, 2 * PAGE, 24 * 512) == 2 * PAGE, "pwrite");
	must(pread(device, buffer, PAGE, 40 * 512) == PAGE, "pread");
}

/* Reads 1 MB from sector 0 of a device at once. */
static void long_read(void)
{
	static char buffer[1 << 20] __attribute__((aligned(PAGE)));

	must(read(open(arguments[0], O_RDONLY | O_DIRECT), buffer, sizeof(buffer)) == sizeof(buffer),
	     "read");
}

static void stay_on_cpu(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu % sysconf(_SC_NPROCESSORS_ONLN), &set);
	sched_setaffinity(0, sizeof(set), &set);
}

/* For three seconds, writes to the file a/x while it is renamed. It is never b/x. */
static void renames(void)
{
	const int file = open("a/x", O_WRONLY);
	const time_t end = time(NULL) + 3;
	const pid_t child = fork();

	stay_on_cpu(!child);
	while (child && time(NULL) < end)
		must(pwrite(file, "", 1, 0) == 1, "pwrite");
	while (!child && time(NULL) < end)
		must(!rename("a/x", "a/y") && !rename("a", "b") && !rename("b", "a") &&
		     !rename("a/y", "a/x"), "rename");
	wait(NULL);
}

/* Takes on known properties, prints its memory and CPU time as /proc has them, and exits. */
static void properties(void)
{
	const struct rlimit limit = { 123, 456 };
	char text[100] = "";
	int pair[2];

	while (clock() < CLOCKS_PER_SEC / 20)
		for (volatile int i = 0; i < 1000000; i++)
			;
	setpriority(PRIO_PROCESS, 0, 7);
	setrlimit(RLIMIT_NOFILE, &limit);
	syscall(SYS_close_range, 3, ~0U, 0);
	must(!pipe(pair) && dup2(pair[0], 100) == 100, "pipe");
	must(read(open("/proc/self/statm", O_RDONLY), text, sizeof(text) - 1) > 0, "statm");
	must(write(STDOUT_FILENO, text, strlen(text)) > 0, "write");
	must(!setregid(11, 12) && !setreuid(13, 14), "setreuid");
	_exit(0);
}

int main(int count, char **words)
{
	static const struct {
		const char *name;
		void (*play)(void);
	} scenes[] = {
		{ "signals", signals }, { "processes", processes }, { "fail", fail },
		{ "naps", naps }, { "memory", memory }, { "files", files }, { "blocks", blocks },
		{ "properties", properties }, { "long_read", long_read }, { "renames", renames },
		{ "operations", operations }, { "terminal", terminal }, { "options", options },
		{ "refused", refused }, { "limits", limits },
	};

	arguments = words + 2;
	for (size_t i = 0; count > 1 && i < sizeof(scenes) / sizeof(*scenes); i++) {
		if (!strcmp(words[1], scenes[i].name)) {
			scenes[i].play();
			return 0;
		}
	}
	errx(2, "no such scene");
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Makes a system call many times, and reports what one takes. See USAGE. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <netinet/in.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define USAGE \
"usage: driver [OPTION]...\n" \
"  -n CALLS    calls in a round, shared among the threads (2000000)\n" \
"  -t T,...    numbers of threads to try (1)\n" \
"  -r ROUNDS   rounds for each number of threads (1)\n" \
"  -s CALL     getuid, gettimeofday, read, open, fork or socket (getuid)\n" \
"  -o FILE     write the results there\n" \
"  -p          the parent is a tracer: let it catch up, and count its CPU time too\n" \
"  -b BURST    with -p, let it catch up after this many calls (a round)\n" \
"Each round gives a line: the threads, then nanoseconds per call of the threads' CPU time,\n" \
"of that and the tracer's, and of elapsed time.\n"

#ifdef SYS_getuid32
#define GETUID SYS_getuid32
#else
#define GETUID SYS_getuid
#endif

#define MOST_THREADS	256
#define MOST_COUNTS	16
/* The kernel turns new kprobes into jumps a little later. */
#define SETTLING_US	500000
#define NAP_US		50000
#define MOST_NAPS	200
#define MESSAGE_BYTES	64

/* Either one system call that needs nothing, or a function that makes several. */
struct call {
	const char *name;
	long number;
	bool (*make)(int descriptor);
	int (*prepare)(void);
};

struct options {
	const struct call *call;
	int descriptor;
	long calls, rounds, burst;
	long threads[MOST_COUNTS];
	int thread_counts;
	const char *results;
	bool traced;
	clockid_t tracer;
	cpu_set_t cpus;
};

struct worker {
	pthread_t thread;
	pthread_barrier_t *start;
	const struct options *options;
	long calls;
	int cpu;		/* Or -1 for any */
	double used, began, ended;
};

/* In nanoseconds. */
struct cost {
	double own, tracer, elapsed;
};

static void __attribute__((noreturn, format(printf, 2, 3))) fail(int status, const char *format, ...)
{
	va_list values;

	va_start(values, format);
	fputs("driver: ", stderr);
	vfprintf(stderr, format, values);
	fputc('\n', stderr);
	va_end(values);
	exit(status);
}

static double nanoseconds(clockid_t clock)
{
	struct timespec time;

	if (clock_gettime(clock, &time))
		fail(1, "cannot read a clock: %s", strerror(errno));
	return time.tv_sec * 1e9 + time.tv_nsec;
}

static int open_zeros(void)
{
	return open("/dev/zero", O_RDONLY);
}

static bool read_some(int descriptor)
{
	char bytes[MESSAGE_BYTES];

	return read(descriptor, bytes, sizeof(bytes)) == sizeof(bytes);
}

static bool open_and_close(int unused __attribute__((unused)))
{
	return close(open("/etc/passwd", O_RDONLY)) == 0;
}

/* A copy of the address space would cost so much that a probe would be lost in its spread. */
static bool fork_and_wait(int unused __attribute__((unused)))
{
	pid_t child = vfork();

	if (child == 0)
		_exit(0);
	return child > 0 && waitpid(child, NULL, 0) == child;
}

static int connect_to_self(void)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	struct sockaddr *name = (struct sockaddr *)&address;
	socklen_t size = sizeof(address);
	int descriptor = socket(AF_INET, SOCK_DGRAM, 0);

	if (descriptor < 0 || bind(descriptor, name, size) ||
	    getsockname(descriptor, name, &size) || connect(descriptor, name, size))
		return -1;
	return descriptor;
}

static bool send_and_receive(int descriptor)
{
	char bytes[MESSAGE_BYTES] = "";

	return send(descriptor, bytes, sizeof(bytes), 0) == sizeof(bytes) &&
	       recv(descriptor, bytes, sizeof(bytes), 0) == sizeof(bytes);
}

static const struct call known_calls[] = {
	{ .name = "getuid", .number = GETUID },
	{ .name = "gettimeofday", .number = SYS_gettimeofday },
	{ .name = "read", .make = read_some, .prepare = open_zeros },
	{ .name = "open", .make = open_and_close },
	{ .name = "fork", .make = fork_and_wait },
	{ .name = "socket", .make = send_and_receive, .prepare = connect_to_self },
};

static void *work(void *argument)
{
	struct worker *worker = argument;
	const struct call *call = worker->options->call;
	long number = call->number, calls = worker->calls;
	struct timeval time;
	double start;

	if (worker->cpu >= 0) {
		cpu_set_t only;

		CPU_ZERO(&only);
		CPU_SET(worker->cpu, &only);
		if (sched_setaffinity(0, sizeof(only), &only))
			fail(1, "cannot move to CPU %d: %s", worker->cpu, strerror(errno));
	}
	pthread_barrier_wait(worker->start);
	worker->began = nanoseconds(CLOCK_MONOTONIC);
	start = nanoseconds(CLOCK_THREAD_CPUTIME_ID);
	if (call->make) {
		for (long i = 0; i < calls; i++) {
			if (!call->make(worker->options->descriptor))
				fail(1, "%s failed: %s", call->name, strerror(errno));
		}
	} else {
		for (long i = 0; i < calls; i++)
			syscall(number, &time, NULL);
	}
	worker->used = nanoseconds(CLOCK_THREAD_CPUTIME_ID) - start;
	worker->ended = nanoseconds(CLOCK_MONOTONIC);
	return NULL;
}

static int cpu_after(int cpu, const cpu_set_t *cpus)
{
	do
		cpu = (cpu + 1) % CPU_SETSIZE;
	while (!CPU_ISSET(cpu, cpus));
	return cpu;
}

/* Several threads are dealt out to the CPUs, or a short round could end before they spread. */
static void make_calls(const struct options *options, long threads, long calls, struct cost *cost)
{
	struct worker workers[MOST_THREADS];
	pthread_barrier_t start;
	double began, ended;
	int cpu = -1, error;

	pthread_barrier_init(&start, NULL, threads);
	for (long i = 0; i < threads; i++) {
		cpu = threads > 1 ? cpu_after(cpu, &options->cpus) : -1;
		workers[i] = (struct worker) { .start = &start, .options = options, .cpu = cpu,
					       .calls = calls / threads + (i < calls % threads) };
		error = i ? pthread_create(&workers[i].thread, NULL, work, &workers[i]) : 0;
		if (error)
			fail(1, "cannot start %ld threads: %s", threads, strerror(error));
	}
	work(&workers[0]);
	began = workers[0].began;
	ended = workers[0].ended;
	for (long i = 0; i < threads; i++) {
		if (i)
			pthread_join(workers[i].thread, NULL);
		cost->own += workers[i].used;
		began = workers[i].began < began ? workers[i].began : began;
		ended = workers[i].ended > ended ? workers[i].ended : ended;
	}
	cost->elapsed += ended - began;
	pthread_barrier_destroy(&start);
	sched_setaffinity(0, sizeof(options->cpus), &options->cpus);
}

/* A reader may gather output for a while before it wakes, so one quiet nap is not enough. */
static void await_rest(clockid_t tracer)
{
	for (int naps = 0, quiet = 0; naps < MOST_NAPS && quiet < 2; naps++) {
		double before = nanoseconds(tracer);

		usleep(NAP_US);
		quiet = nanoseconds(tracer) - before < NAP_US * 1000 / 100 ? quiet + 1 : 0;
	}
}

/* The share of a CPU that the tracer takes with nothing to read, which is no cost of a call. */
static double resting_share(clockid_t tracer)
{
	double used = nanoseconds(tracer), began = nanoseconds(CLOCK_MONOTONIC);

	usleep(SETTLING_US);
	return (nanoseconds(tracer) - used) / (nanoseconds(CLOCK_MONOTONIC) - began);
}

static struct cost run_round(const struct options *options, long threads)
{
	double used = options->traced ? nanoseconds(options->tracer) : 0;
	double began = nanoseconds(CLOCK_MONOTONIC);
	struct cost cost = { 0, 0, 0 };

	for (long left = options->calls; left > 0; left -= options->burst) {
		make_calls(options, threads, left < options->burst ? left : options->burst, &cost);
		if (options->traced)
			await_rest(options->tracer);
	}
	if (options->traced) {
		double span = nanoseconds(CLOCK_MONOTONIC) - began;

		cost.tracer = nanoseconds(options->tracer) - used;
		cost.tracer -= span * resting_share(options->tracer);
		if (cost.tracer < 0)
			cost.tracer = 0;
	}
	return cost;
}

static long count_in(const char *text, int option, long most)
{
	char *end;
	long count;

	errno = 0;
	count = strtol(text, &end, 10);
	if (errno || *end || count < 1 || count > most)
		fail(2, "-%c %s: give a whole number from 1 to %ld", option, text, most);
	return count;
}

static void take_threads(struct options *options, char *list)
{
	for (options->thread_counts = 0; list; options->thread_counts++) {
		if (options->thread_counts == MOST_COUNTS)
			fail(2, "-t: give at most %d numbers", MOST_COUNTS);
		options->threads[options->thread_counts] =
			count_in(strsep(&list, ","), 't', MOST_THREADS);
	}
}

static const struct call *call_named(const char *name)
{
	for (size_t i = 0; i < sizeof(known_calls) / sizeof(*known_calls); i++) {
		if (!strcmp(name, known_calls[i].name))
			return &known_calls[i];
	}
	fail(2, "-s %s: give getuid, gettimeofday, read, open, fork or socket", name);
}

static struct options parse(int argc, char **argv)
{
	struct options options = { .call = known_calls, .calls = 2000000, .rounds = 1,
				   .burst = LONG_MAX, .threads = { 1 }, .thread_counts = 1 };
	int option;

	while ((option = getopt(argc, argv, "n:t:r:s:o:pb:h")) != -1) {
		switch (option) {
		case 'n':
			options.calls = count_in(optarg, option, INT_MAX);
			break;
		case 't':
			take_threads(&options, optarg);
			break;
		case 'r':
			options.rounds = count_in(optarg, option, INT_MAX);
			break;
		case 'b':
			options.burst = count_in(optarg, option, INT_MAX);
			break;
		case 's':
			options.call = call_named(optarg);
			break;
		case 'o':
			options.results = optarg;
			break;
		case 'p':
			options.traced = true;
			break;
		default:
			fputs(USAGE, option == 'h' ? stdout : stderr);
			exit(option == 'h' ? 0 : 2);
		}
	}
	if (optind < argc)
		fail(2, "%s: not an option; -h lists them", argv[optind]);
	return options;
}

int main(int argc, char **argv)
{
	struct options options = parse(argc, argv);
	FILE *results = options.results ? fopen(options.results, "w") : stdout;

	if (!results)
		fail(1, "%s: %s", options.results, strerror(errno));
	if (sched_getaffinity(0, sizeof(options.cpus), &options.cpus))
		fail(1, "cannot list the CPUs: %s", strerror(errno));
	options.descriptor = options.call->prepare ? options.call->prepare() : 0;
	if (options.descriptor < 0)
		fail(1, "cannot prepare for %s: %s", options.call->name, strerror(errno));
	if (options.traced) {
		/* Calls that outlast the tracer would seem cheap. */
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		if (clock_getcpuclockid(getppid(), &options.tracer))
			fail(1, "cannot read the parent's CPU time");
	}
	usleep(SETTLING_US);
	fprintf(results, "%7s %12s %12s %12s\n", "threads", "ns/call", "with-tracer", "elapsed");
	for (int i = 0; i < options.thread_counts; i++) {
		for (long round = 0; round < options.rounds; round++) {
			struct cost cost = run_round(&options, options.threads[i]);

			fprintf(results, "%7ld %12.1f %12.1f %12.1f\n", options.threads[i],
				cost.own / options.calls, (cost.own + cost.tracer) / options.calls,
				cost.elapsed / options.calls);
		}
	}
	if (fclose(results))
		fail(1, "cannot write the results: %s", strerror(errno));
	return 0;
}

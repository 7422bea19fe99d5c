/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The main program of a system benchmark. Usage: PROGRAM [ROUNDS [RUNS [TRACE]]]
 *
 * After a round to warm up, each run takes every test through ROUNDS rounds. It prints lines of a
 * number and a name: each test's elapsed nanoseconds, and then the totals of print_totals().
 * TRACE is the file that a tracer writes to.
 */
#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define DEFAULT_ROUNDS 500
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

struct test {
	const char *name;
	void (*round)(int number);
	void (*prepare)(void);	/* Optional. It is called before the first round of each run. */
};

struct options {
	int rounds, runs;
	const char *trace;
};

struct totals {
	long long machine, parent, trace_size;
};

static long long nanoseconds(clockid_t clock)
{
	struct timespec time = { 0, 0 };

	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static long long cpu_time_of(pid_t pid)
{
	clockid_t clock;

	return clock_getcpuclockid(pid, &clock) == 0 ? nanoseconds(clock) : 0;
}

static long long cpu_time_of_children(void)
{
	struct rusage usage;

	getrusage(RUSAGE_CHILDREN, &usage);
	return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000000000LL +
	       (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1000LL;
}

static long long cpu_time_of_others(void)
{
	DIR *processes = opendir("/proc");
	long long total = 0;
	pid_t self = getpid();

	if (!processes)
		err(1, "/proc");
	for (struct dirent *entry; (entry = readdir(processes));) {
		pid_t pid = atoi(entry->d_name);

		if (pid > 0 && pid != self)
			total += cpu_time_of(pid);
	}
	closedir(processes);
	return total;
}

/* Lets a tracer write out what it holds, and returns how much it has then written. */
static long long settle(const char *trace)
{
	struct stat status;

	if (!trace)
		return 0;
	usleep(500000);
	if (stat(trace, &status) != 0)
		err(1, "%s", trace);
	return status.st_size;
}

static long long own_cpu_time(void)
{
	return nanoseconds(CLOCK_PROCESS_CPUTIME_ID) + cpu_time_of_children();
}

/* The search of /proc comes before this mark and after the next, so its events are in neither. */
static struct totals mark_start(const char *trace)
{
	struct totals mark;

	settle(trace);
	mark.machine = cpu_time_of_others() - cpu_time_of(getppid());
	mark.trace_size = settle(trace);
	mark.parent = cpu_time_of(getppid());
	mark.machine += mark.parent + own_cpu_time();
	return mark;
}

static struct totals mark_end(const char *trace)
{
	struct totals mark = { .machine = own_cpu_time() };

	mark.trace_size = settle(trace);
	mark.parent = cpu_time_of(getppid());
	mark.machine += mark.parent + cpu_time_of_others() - cpu_time_of(getppid());
	return mark;
}

/* A tracer that starts this program with -c is its parent. */
static void print_totals(struct totals start, struct totals end)
{
	printf("%12lld CPU time of all processes\n", end.machine - start.machine);
	printf("%12lld CPU time of the parent\n", end.parent - start.parent);
	printf("%12lld First byte of the trace\n", start.trace_size);
	printf("%12lld End of the trace\n\n", end.trace_size);
	if (fflush(stdout) != 0)
		err(1, "standard output");
}

static int parse_count(const char *name, const char *text)
{
	char *end;
	long count;

	errno = 0;
	count = strtol(text, &end, 10);
	if (errno || *end || count < 1 || count > INT_MAX)
		errx(2, "%s must be a whole number from 1 to %d, not '%s'\n"
		     "usage: [ROUNDS [RUNS [TRACE]]]", name, INT_MAX, text);
	return count;
}

static struct options parse_options(int argc, char **argv)
{
	if (argc > 4)
		errx(2, "too many arguments\nusage: [ROUNDS [RUNS [TRACE]]]");
	return (struct options){
		.rounds = argc > 1 ? parse_count("ROUNDS", argv[1]) : DEFAULT_ROUNDS,
		.runs = argc > 2 ? parse_count("RUNS", argv[2]) : 1,
		.trace = argc > 3 ? argv[3] : NULL,
	};
}

static long long time_test(const struct test *test, int rounds)
{
	long long start = nanoseconds(CLOCK_MONOTONIC);

	if (test->prepare)
		test->prepare();
	for (int number = 0; number < rounds; number++)
		test->round(number);
	return nanoseconds(CLOCK_MONOTONIC) - start;
}

static void run_suite(const struct test *tests, size_t count, struct options options)
{
	long long elapsed[count];

	for (size_t i = 0; i < count; i++)
		time_test(&tests[i], 1);
	for (int run = 0; run < options.runs; run++) {
		struct totals start = mark_start(options.trace), end;

		for (size_t i = 0; i < count; i++)
			elapsed[i] = time_test(&tests[i], options.rounds);
		end = mark_end(options.trace);
		for (size_t i = 0; i < count; i++)
			printf("%12lld %s\n", elapsed[i], tests[i].name);
		print_totals(start, end);
	}
}

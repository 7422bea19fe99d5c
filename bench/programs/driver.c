// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: driver getuid|gettimeofday CALLS ROUNDS RESULT [TRACE BURST]
 *
 * Makes a system call CALLS times a round, and writes to the file RESULT the nanoseconds of CPU
 * time per call in the best round: in all, and in this process. Given the file that a tracer
 * prints "PID driver" lines to, it waits for its lines after every BURST calls, and the round is
 * charged with all that other processes did meanwhile.
 */
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#ifdef SYS_getuid32
#define GETUID SYS_getuid32
#else
#define GETUID SYS_getuid
#endif

struct cost {
	double total, own;
};

static double nanoseconds(clockid_t clock)
{
	struct timespec time = { 0, 0 };

	clock_gettime(clock, &time);
	return time.tv_sec * 1e9 + time.tv_nsec;
}

static double cpu_time_of_others(void)
{
	DIR *processes = opendir("/proc");
	struct dirent *entry;
	double total = 0;
	clockid_t clock;

	while ((entry = readdir(processes))) {
		pid_t pid = atoi(entry->d_name);

		if (pid > 0 && pid != getpid() && clock_getcpuclockid(pid, &clock) == 0)
			total += nanoseconds(clock);
	}
	closedir(processes);
	return total;
}

static off_t size_of(const char *file)
{
	struct stat status;

	return stat(file, &status) == 0 ? status.st_size : 0;
}

/* Gives up in the end, since lines may have been dropped; whoever reads the file will see that. */
static void await_size(const char *file, off_t size)
{
	for (int tries = 0; tries < 200 && size_of(file) < size; tries++)
		usleep(10000);
}

static double time_calls(long number, long calls)
{
	double start = nanoseconds(CLOCK_THREAD_CPUTIME_ID);
	struct timeval time;

	for (long i = 0; i < calls; i++)
		syscall(number, &time, NULL);
	return nanoseconds(CLOCK_THREAD_CPUTIME_ID) - start;
}

static struct cost time_calls_and_reader(long number, long calls, const char *trace, long burst)
{
	int line = snprintf(NULL, 0, "%d driver\n", getpid());
	double others = cpu_time_of_others();
	off_t size = size_of(trace);
	struct cost cost = { 0, 0 };

	for (long done = 0; done < calls; done += burst) {
		cost.own += time_calls(number, burst);
		size += burst * line;
		await_size(trace, size);
	}
	cost.total = cost.own + cpu_time_of_others() - others;
	return cost;
}

int main(int argc, char **argv)
{
	struct cost cost, best = { 0, 0 };
	long number, calls;
	FILE *result;

	if (argc != 5 && argc != 7) {
		fputs("usage: driver getuid|gettimeofday CALLS ROUNDS RESULT [TRACE BURST]\n",
		      stderr);
		return 2;
	}
	number = strcmp(argv[1], "getuid") == 0 ? GETUID : SYS_gettimeofday;
	calls = atol(argv[2]);
	usleep(500000);	/* The kernel turns new kprobes into jumps a little later. */
	for (int round = 0; round < atoi(argv[3]); round++) {
		if (argc == 7)
			cost = time_calls_and_reader(number, calls, argv[5], atol(argv[6]));
		else
			cost.total = cost.own = time_calls(number, calls);
		if (round == 0 || cost.total < best.total)
			best = cost;
	}
	result = fopen(argv[4], "w");
	if (!result)
		return 1;
	fprintf(result, "%.1f %.1f\n", best.total / calls, best.own / calls);
	return fclose(result) != 0;
}

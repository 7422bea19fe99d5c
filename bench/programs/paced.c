// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: paced call RATE MILLISECONDS RESULT
 *        paced count FILE...
 *
 * The first form is a tracer's command. For that long it calls getuid RATE times a second, or with
 * a RATE of 0 as often as it can. It writes to the file RESULT the number of calls and the
 * nanoseconds that they took, with the CPU time that the tracer then needed to catch up.
 *
 * The second prints how many lines in the files end with this program's name.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define SECOND		INT64_C(1000000000)
#define BURST		32
#define SETTLING_US	500000

static int64_t nanoseconds(clockid_t clock)
{
	struct timespec time = { 0, 0 };

	clock_gettime(clock, &time);
	return time.tv_sec * SECOND + time.tv_nsec;
}

static void sleep_until(int64_t due)
{
	struct timespec time = { due / SECOND, due % SECOND };

	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
}

static int call(int64_t rate, int64_t duration, const char *path)
{
	int64_t start, now, calls = 0, catching_up;
	clockid_t tracer;
	FILE *result;

	if (clock_getcpuclockid(getppid(), &tracer) != 0)
		return 1;
	usleep(SETTLING_US);	/* The kernel turns new kprobes into jumps a little later. */
	start = nanoseconds(CLOCK_MONOTONIC);
	do {
		for (int i = 0; i < BURST; i++)
			getuid();
		calls += BURST;
		now = nanoseconds(CLOCK_MONOTONIC);
		if (rate && now < start + calls * SECOND / rate) {
			now = start + calls * SECOND / rate;
			sleep_until(now);
		}
	} while (now < start + duration);
	catching_up = -nanoseconds(tracer);
	usleep(SETTLING_US);
	catching_up += nanoseconds(tracer);

	result = fopen(path, "w");
	if (!result)
		return 1;
	fprintf(result, "%lld %lld\n", (long long)calls, (long long)(now - start + catching_up));
	return fclose(result) != 0;
}

/* Bulk files have binary headers among their lines, which a text tool would trip over. */
static long count_lines(const char *path)
{
	static const char name[] = " paced";
	const size_t length = sizeof(name) - 1;
	int file = open(path, O_RDONLY);
	off_t size = lseek(file, 0, SEEK_END);
	const char *bytes = size > 0 ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0) : "";
	long lines = 0;

	if (size < 0 || bytes == MAP_FAILED) {
		perror(path);
		exit(1);
	}
	for (const char *at = bytes; (at = memchr(at, '\n', bytes + size - at)); at++)
		lines += at >= bytes + length && memcmp(at - length, name, length) == 0;
	return lines;
}

int main(int argc, char **argv)
{
	long lines = 0;

	if (argc == 5 && strcmp(argv[1], "call") == 0)
		return call(atoll(argv[2]), atoll(argv[3]) * (SECOND / 1000), argv[4]);
	if (argc < 3 || strcmp(argv[1], "count") != 0) {
		fputs("usage: paced call RATE MILLISECONDS RESULT\n       paced count FILE...\n", stderr);
		return 2;
	}
	for (int i = 2; i < argc; i++)
		lines += count_lines(argv[i]);
	printf("%ld\n", lines);
	return 0;
}

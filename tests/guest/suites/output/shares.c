// SPDX-License-Identifier: GPL-2.0-or-later
/* Spends known shares of its time in known functions, and prints what its own clock measured. */
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noipa))
#define ROUND 20000

volatile long sink;

static long long now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
}

/* Every call is followed by work, so that none is a tail call. */
KEPT static void spin(long long microseconds)
{
	for (long long end = now_us() + microseconds; now_us() < end;)
		for (int i = 0; i < ROUND; i++)
			sink++;
}

KEPT static void nap(long long microseconds)
{
	struct timespec length = { 0, microseconds * 1000 };

	sink += nanosleep(&length, NULL);
}

KEPT static void three_parts(void (*spend)(long long))
{
	spend(300000);
	sink++;
}

/* Deeper than a backtrace goes by default, and longer by name than a string. */
KEPT static void one_part_at_the_bottom_of_a_deep_stack(void (*spend)(long long), int depth)
{
	if (depth)
		one_part_at_the_bottom_of_a_deep_stack(spend, depth - 1);
	else
		spend(100000);
	sink++;
}

KEPT static void hang(void)
{
	sink += pause();
}

int main(int argc, char **argv)
{
	void (*spend)(long long) = argc > 1 && !strcmp(argv[1], "nap") ? nap : spin;
	long long start, middle;

	if (argc > 1 && !strcmp(argv[1], "hang"))
		hang();
	if (argc > 2)
		prctl(PR_SET_NAME, argv[2]);
	start = now_us();
	three_parts(spend);
	middle = now_us();
	one_part_at_the_bottom_of_a_deep_stack(spend, 39);
	printf("%lld %lld\n", middle - start, now_us() - middle);
	return 0;
}

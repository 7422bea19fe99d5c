// SPDX-License-Identifier: GPL-2.0-or-later
/* Prints this machine's TSC rate in kHz, which is also that of an emulated x86 guest. */
#include <stdio.h>
#include <time.h>
#include <unistd.h>
#include <x86intrin.h>

struct moment {
	double ms;
	unsigned long long cycles;
};

/* Reads both clocks at once, so it tries again if it lost the CPU in between. */
static struct moment now(void)
{
	unsigned long long before, after;
	struct timespec time;

	do {
		before = __rdtsc();
		clock_gettime(CLOCK_MONOTONIC_RAW, &time);
		after = __rdtsc();
	} while (after - before > 50000);
	return (struct moment){ time.tv_sec * 1e3 + time.tv_nsec / 1e6, after };
}

int main(void)
{
	struct moment start = now(), end;

	usleep(200000);
	end = now();
	printf("%.0f\n", (end.cycles - start.cycles) / (end.ms - start.ms));
	return 0;
}

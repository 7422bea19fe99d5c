// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Two threads, on a CPU each if there are two, call gettimeofday without a pause. After SIGTERM
 * each makes some more calls, and then the number of all calls is printed.
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#define LAST_CALLS 2000

static volatile sig_atomic_t ending;
static unsigned long long calls[2];

static void end(int signal)
{
	ending = signal;
}

static void *call(void *number)
{
	long self = (long)number;
	struct timeval time;
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(self, &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);	/* Fails where there is one CPU. */
	for (int left = LAST_CALLS; left; left -= !!ending, calls[self]++)
		syscall(SYS_gettimeofday, &time, NULL);
	return NULL;
}

int main(void)
{
	pthread_t second;

	signal(SIGTERM, end);
	/* A build has to finish beside it. */
	if (setpriority(PRIO_PROCESS, 0, 19) || pthread_create(&second, NULL, call, (void *)1))
		return 1;
	call(0);
	pthread_join(second, NULL);
	printf("%llu\n", calls[0] + calls[1]);
	return 0;
}

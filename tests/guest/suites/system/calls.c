// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Makes known system calls.
 *
 *   calls alone N       N gettimeofday calls
 *   calls together N    N each by two threads at once, on a CPU each if there are two
 *   calls in-turn N     the same, but the threads take strict turns, the first thread first
 *   calls read N        one read of N bytes from /dev/zero, opened O_RDWR|O_APPEND|O_NONBLOCK
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

static long count;
static bool in_turn;
static sem_t turn[2];

static void *call(void *number)
{
	long self = (long)number;
	struct timeval time;
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(self, &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);	/* Fails where there is one CPU. */
	for (long i = 0; i < count; i++) {
		while (in_turn && sem_wait(&turn[self]))
			;
		syscall(SYS_gettimeofday, &time, NULL);
		if (in_turn)
			sem_post(&turn[!self]);
	}
	return NULL;
}

static int read_zeros(void)
{
	int file = syscall(SYS_openat, AT_FDCWD, "/dev/zero", O_RDWR | O_APPEND | O_NONBLOCK);

	return read(file, malloc(count), count) != count;
}

int main(int argc, char **argv)
{
	pthread_t second;

	if (argc != 3)
		return 2;
	count = atol(argv[2]);
	if (strcmp(argv[1], "read") == 0)
		return read_zeros();
	if (strcmp(argv[1], "alone") == 0)
		return call(0) != NULL;
	in_turn = strcmp(argv[1], "in-turn") == 0;
	sem_init(&turn[0], 0, 1);
	sem_init(&turn[1], 0, 0);
	if (pthread_create(&second, NULL, call, (void *)1))
		return 1;
	call(0);
	return pthread_join(second, NULL);
}

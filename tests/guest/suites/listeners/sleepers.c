// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * sleepers N [COMMAND]
 *
 * Has N threads fall asleep in a read of a pipe, runs the command, and wakes them with a byte each.
 * It fails unless each read gives 1. The command finds a sleeper's thread id in $SLEEPER.
 */
#define _GNU_SOURCE
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

struct sleeper {
	pthread_t thread;
	_Atomic pid_t id;
};

static int ends[2];

__attribute__((noipa)) long doze(void)
{
	char byte;

	return read(ends[0], &byte, 1) + 100;
}

static void *sleep_once(void *self)
{
	prctl(PR_SET_NAME, "sleeper");
	((struct sleeper *)self)->id = gettid();
	return (void *)doze();
}

static int is_asleep(pid_t id)
{
	char text[128];
	FILE *file;

	snprintf(text, sizeof(text), "/proc/self/task/%d/stat", id);
	file = fopen(text, "r");
	if (!file || !fgets(text, sizeof(text), file))
		exit(3);
	fclose(file);
	return strstr(text, ") S ") != NULL;
}

int main(int argc, char **argv)
{
	int count = argc > 1 ? atoi(argv[1]) : 0, status = 0;
	struct sleeper *sleepers = calloc(count, sizeof(*sleepers));
	pthread_attr_t small;
	sigset_t all;
	char id[16];

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN);
	pthread_attr_setguardsize(&small, 0);
	/* The command's SIGCHLD would make a read begin again. */
	sigfillset(&all);
	pthread_attr_setsigmask_np(&small, &all);
	if (count < 1 || pipe(ends))
		return 2;
	for (int i = 0; i < count; i++)
		if (pthread_create(&sleepers[i].thread, &small, sleep_once, &sleepers[i]))
			return 4;
	for (int i = 0; i < count; i++)
		while (!sleepers[i].id || !is_asleep(sleepers[i].id))
			usleep(1000);
	snprintf(id, sizeof(id), "%d", sleepers[0].id);
	setenv("SLEEPER", id, 1);
	if (argc > 2 && system(argv[2]))
		status = 5;
	if (write(ends[1], calloc(count, 1), count) != count)
		return 6;
	for (int i = 0; i < count; i++) {
		void *result;

		if (pthread_join(sleepers[i].thread, &result) || result != (void *)101)
			status = 7;
	}
	return status;
}

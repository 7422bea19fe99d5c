// SPDX-License-Identifier: GPL-2.0-or-later
/* Known call chains, chosen by the first argument. Each ends in getppid, which a probe can catch. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noipa))

volatile long sink;
long counter = 1;
char zeroed[65536];

/* Every call is followed by work, so that none is a tail call. */
KEPT static void leaf(void)
{
	sink += syscall(SYS_getppid, &counter, &zeroed[60000], leaf); /* LINE leaf */
}

/* Saves many registers, and has a large frame. */
KEPT static void middle(void (*next)(void))
{
	long a = sink, b = sink, c = sink, d = sink, e = sink, f = sink;
	volatile char buffer[5000];

	buffer[0] = 1;
	next(); /* LINE middle */
	sink = a * b + c * d + e * f + buffer[0];
}

/* Its frame's size is not known until it runs. */
KEPT static void outer(void (*next)(void))
{
	volatile char buffer[(sink & 15) + 1];

	buffer[0] = 1;
	middle(next); /* LINE outer */
	sink += buffer[0];
}

KEPT static void handler(int number)
{
	leaf();
	sink += number;
}

KEPT static void interrupted(void)
{
	sink += syscall(SYS_kill, getpid(), SIGUSR1);
}

KEPT static void *thread(void *unused)
{
	outer(leaf);
	return unused;
}

KEPT static void deep(int depth)
{
	if (depth)
		deep(depth - 1);
	else
		leaf();
	sink++;
}

KEPT __attribute__((noreturn)) static void last_words(void)
{
	leaf();
	_exit(0);
}

/* Its return address is the start of whatever follows it. */
KEPT static void dying(void)
{
	last_words();
}

KEPT static long tiny(long value)
{
	return value + 1;
}

/* Mostly prologue and epilogue, with a way out that needs neither. */
KEPT static long small(long value)
{
	volatile long kept[4];

	if (value & 1)
		return value;
	kept[0] = value;
	return tiny(value) + kept[0];
}

KEPT static void spin(void)
{
	for (unsigned int round = 0;; round++)
		sink = small(round);
}

KEPT static int compare(const void *left, const void *right)
{
	return strcmp(left, right);
}

/* Spends its time in the C library, the PLT, the vDSO and the kernel. */
KEPT static void work(void)
{
	char words[8][8] = { "e", "b", "h", "a", "g", "c", "f", "d" };
	struct timespec now;

	for (;;) {
		qsort(words, 8, sizeof(words[0]), compare);
		clock_gettime(CLOCK_MONOTONIC, &now);
		sink += getuid();
	}
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	pthread_t other;

	if (!strcmp(mode, "signal")) {
		signal(SIGUSR1, handler);
		outer(interrupted);
	} else if (!strcmp(mode, "thread")) {
		pthread_create(&other, NULL, thread, NULL);
		pthread_join(other, NULL);
	} else if (!strcmp(mode, "fork") && fork()) {
		wait(NULL);
	} else if (!strcmp(mode, "deep")) {
		deep(100);
	} else if (!strcmp(mode, "dying")) {
		outer(dying);
	} else if (!strcmp(mode, "spin")) {
		outer(spin);
	} else if (!strcmp(mode, "work")) {
		outer(work);
#ifdef DYNAMIC
	} else if (!strcmp(mode, "plugin")) {
		void (*plugin)(void (*)(void)) = dlsym(dlopen(argv[2], RTLD_NOW), "plugin");

		/* As a library that reads symbols would, and below the loaded copy. */
		mmap((void *)0x20000000, 16384, PROT_READ, MAP_PRIVATE, open(argv[2], O_RDONLY), 0);
		plugin(leaf);
#endif
	} else {
		outer(leaf); /* LINE main */
	}
	return sink == -1;
}

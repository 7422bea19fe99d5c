// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A service that runs before it is traced. It makes the file "ready"; once there is one called "go",
 * it and each worker make CALLS calls of each kind, and it makes "done". Its arguments:
 *
 *   jail=DIR    run again with that root, in a mount namespace of its own
 *   workers=N   children that serve too
 *   idle=N      children that only sleep
 *   headless    serve in a thread, whose id is in "thread", after the first has exited
 *   join=FILE   on "go", write to this cgroup.procs
 *   rename=NAME on "go", take this name
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define CALLS 5
#define FOLDER 9

int work(int n);
static int (*plug)(int n);
static char **arguments;

#ifdef OTHER
int padding(int n) { return n * n * n + 11; }
#endif

static __attribute__((noipa)) int serve(int n)
{
	return work(n) + plug(n) + getppid();
}

/* Never called. The kernel cannot step over what it starts with. */
#ifdef __x86_64__
asm(".text; .globl unsteppable; .type unsteppable, @function\n"
    "unsteppable: inb $0, %al; ret; .size unsteppable, .-unsteppable");
#endif

static void require(int holds, const char *what)
{
	if (!holds) {
		perror(what);
		exit(1);
	}
}

static const char *option(const char *start)
{
	for (char **word = arguments + 1; *word; word++)
		if (!strncmp(*word, start, strlen(start)))
			return *word + strlen(start);
	return NULL;
}

static int number(const char *start)
{
	return option(start) ? atoi(option(start)) : 0;
}

static void put(const char *name, int value)
{
	int file = openat(FOLDER, name, O_WRONLY | O_CREAT, 0644);

	require(file >= 0 && dprintf(file, "%d\n", value) > 0 && !close(file), name);
}

static void serve_on_go(void)
{
	while (faccessat(FOLDER, "go", F_OK, 0))
		usleep(50000);
	if (option("join="))
		put(option("join="), 0);
	if (option("rename="))
		prctl(PR_SET_NAME, option("rename="));
	for (int i = 0; i < CALLS; i++)
		serve(i);
}

static void *lead(void *unused)
{
	put("thread", gettid());
	put("ready", 1);
	serve_on_go();
	for (int i = 0; i < number("workers="); i++)
		wait(NULL);
	put("done", 1);
	pause();
	return unused;
}

static void *lead_alone(void *first)
{
	prctl(PR_SET_NAME, "a-thread");
	pthread_join((pthread_t)first, NULL);
	return lead(NULL);
}

int main(int count, char **words)
{
	const char *jail;
	pthread_t thread;

	arguments = words;
	jail = option("jail=");
	if (fcntl(FOLDER, F_GETFD) < 0) {
		dup2(open(".", O_RDONLY), FOLDER);
		if (jail) {
			require(!unshare(CLONE_NEWNS) && !mount(jail, jail, NULL, MS_BIND, NULL) &&
				!chdir(jail) && !mount(".", "/", NULL, MS_MOVE, NULL) && !chroot("."), jail);
			require(!execv(words[0], words), words[0]);
		}
	}
	plug = dlsym(dlopen("libplugin.so", RTLD_NOW), "plug");
	require(count && plug, "libplugin.so");
	for (int i = 0; i < number("idle=") + number("workers="); i++) {
		pid_t child = fork();

		require(child >= 0, "fork");
		if (child)
			continue;
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		if (i < number("idle="))
			pause();
		serve_on_go();
		return 0;
	}
	if (!option("headless"))
		lead(NULL);
	pthread_create(&thread, NULL, lead_alone, (void *)pthread_self());
	/* pthread_exit() would load libgcc. */
	syscall(SYS_exit, 0);
}

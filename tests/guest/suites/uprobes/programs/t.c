// SPDX-License-Identifier: GPL-2.0-or-later
/* Plays the scenes that its arguments name. Its values are known to the tests. */
#define _GNU_SOURCE
#define _SDT_HAS_SEMAPHORES 1
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sdt.h>
#include <sys/wait.h>
#include <unistd.h>

#include "known.h"

#define SEMAPHORE(name) volatile unsigned short known_##name##_semaphore __attribute__((section(".probes")))

SEMAPHORE(sizes);
SEMAPHORE(if__enabled);

struct s {
	char c;
	char *name;
	struct s *next;
	long long big;
};

struct pair {
	int first, second;
};

int counter = 7;
static struct pair corner = { 3, -4 };
__attribute__((visibility("hidden"))) short hidden[3] = { 5, -6, 7 };
double half = 0.5;
float quarter = -0.25f;
volatile long sink;
static jmp_buf escape;

KEEP int minus11(void) { return -11; }
KEEP unsigned int unsigned11(void) { return 0xfffffff5; }
KEEP long long wide(long long value) { return -value; }
KEEP void take(struct s *p) { sink = p->c; }
KEEP void path(const char *s) { sink = !s; }
/* Early in a page, the emulated N800 notices that a killed tracer's breakpoint is gone. */
KEEP __attribute__((aligned(4096))) void tick(int who) { sink = who; }
KEEP long by_value(struct pair pair, int after) { return pair.first + after; }
KEEP int mixed(double ratio, int count) { return ratio * count; }

KEEP long eight(signed char a, short b, int c, long d, long e, long f, long g, long h)
{
	return a + b + c + d + e + f + g + h;
}

static inline __attribute__((always_inline)) void only_inlined(int value)
{
	tick(value);
}

KEEP int lines(int start)
{
	int doubled = start * 2;

	only_inlined(doubled);
	only_inlined(doubled + 1);
	sink = doubled; /* after the calls */
	if (start)
		goto out;
	tick(0);
out:
	tick(start);
	return doubled + corner.first++;
}

KEEP int descend(int depth)
{
	sink = depth ? descend(depth - 1) + depth : 0;
	return sink;
}

/* The calls with 0 and 1 never return. */
KEEP int leap(int depth)
{
	if (depth == 0)
		longjmp(escape, 1);
	if (depth == 2 && setjmp(escape))
		return 20;
	sink = leap(depth - 1) + 1;
	return sink;
}

KEEP int tail_end(int value) { return value + 1; }
KEEP int tail_start(int value) { return tail_end(value * 10); }
KEEP int split(int tag) { sink = tag; return fork() != 0; }

KEEP void mark(signed char small, int negative, long long big, const char *text)
{
	STAP_PROBE6(known, sizes, small, negative, big, text, 42, counter);
	if (known_if__enabled_semaphore) {
		STAP_PROBE(known, if__enabled);
		puts("enabled");
	}
}

#ifdef __arm__
KEEP __attribute__((target("thumb"))) int in_thumb(int value) { return tail_end(value) + 1; }
#endif

static void values(void)
{
	struct s self = { 1, "x", &self, 1LL << 40 };

	take(&self);
	minus11();
	unsigned11();
	wide(5LL << 33);
	eight(-1, -2, -3, -4, 5, 6, 7, -8);
	by_value((struct pair){ 8, -9 }, 10);
	mixed(1.5, 12);
}

static void long_string(void)
{
	char text[901] = "";

	path(memset(text, 'a', 900));
}

/* The process has not touched the page, but the page cache has it. */
static void untouched(void)
{
	int file = open("untouched.txt", O_RDWR | O_CREAT | O_TRUNC, 0600);

	sink = write(file, "unread", 7);
	path(mmap(NULL, 7, PROT_READ, MAP_PRIVATE, file, 0));
}

static void plugin(void)
{
	void *library = dlopen("libplugin.so", RTLD_NOW);

	((int (*)(int))dlsym(library, "plugin_run"))(2);
	dlclose(library);
}

static void *thread(void *unused)
{
	tick(1);
	return unused;
}

static void family(const char *self)
{
	pthread_t other;

	pthread_create(&other, NULL, thread, NULL);
	pthread_join(other, NULL);
	if (fork() == 0) {
		tick(2);
		execl(self, self, "tick", NULL);
	}
	wait(NULL);
}

/* The grandchild ticks only once its parent is gone. */
static void orphan(void)
{
	int done[2];
	char byte;

	sink = pipe(done);
	if (fork() == 0) {
		pid_t parent = getpid();

		if (fork() == 0) {
			while (getppid() == parent)
				usleep(1000);
			tick(5);
		}
		_exit(0);
	}
	close(done[1]);
	sink = read(done[0], &byte, 1);
}

/* Runs until the file `stop` appears. */
KEEP void serve(void)
{
	close(creat("serving", 0600));
	while (access("stop", F_OK)) {
		tick(getpid());
		usleep(10000);
	}
}

#ifdef __arm__
KEEP __attribute__((target("thumb"))) int serve_thumb(int value)
{
	serve();
	return value + 1;
}
#endif

int main(int argc, char **argv)
{
#define SCENE(name, action) if (!strcmp(argv[i], name)) action
	for (int i = 1; i < argc; i++) {
		SCENE("values", values());
		SCENE("lines", lines(21));
		SCENE("long", long_string());
		SCENE("untouched", untouched());
		SCENE("recurse", descend(3));
		SCENE("deep", descend(20000));
		SCENE("leap", leap(3));
		SCENE("tail", tail_start(4));
		SCENE("split", split(77) ? (void)wait(NULL) : _exit(0));
		SCENE("mark", mark(-5, -70000, -(1LL << 40), "text"));
		SCENE("library", library_add(30, 12));
		SCENE("plugin", plugin());
		SCENE("tick", tick(3));
		SCENE("family", family(argv[0]));
		SCENE("orphan", orphan());
		SCENE("close", close(12345));
#ifdef __arm__
		SCENE("thumb", printf("%d\n", in_thumb(7)));
		SCENE("serve_thumb", printf("%d\n", serve_thumb(7)));
#endif
		SCENE("map", mmap(NULL, 1 << 16, PROT_READ, MAP_PRIVATE, open(argv[i + 1], O_RDONLY), 0));
		SCENE("serve", serve());
		SCENE("allocate", for (int n = 0; n < 100; n++) sink = (long)malloc(4321));
	}
	return 0;
}

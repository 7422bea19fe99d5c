// SPDX-License-Identifier: GPL-2.0-or-later
/* Functions that are left in every way but by an exception. Its arguments name the scenes to play. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "known.h"

volatile int sink;

KEEP int twice(int n) { return 2 * n; }
int (*volatile pointer)(int) = twice;

KEEP int by_pointer(int n) { return pointer(n + 1); }
KEEP int into_library(int n) { return library_add(n, 1); }
KEEP int two_steps(int n) { return into_library(n * 10); }
KEEP int sometimes(int n) { return n ? twice(n) : -1; }

KEEP int odd(int n);
KEEP int even(int n) { return n ? odd(n - 1) : 1; }
KEEP int odd(int n) { return n ? even(n - 1) : 0; }

KEEP int hand_on(int n);
int (*volatile successor)(int) = hand_on;
KEEP int hand_on(int n) { return n ? successor(n - 1) : 6; }

KEEP int split(void) { return fork() != 0; }

/* Waits for the file `go`. */
static void fork_later(void)
{
	while (access("go", F_OK))
		usleep(10000);
	if (split())
		wait(NULL);
}

KEEP __attribute__((cold)) void complain(void) { sink++; }

KEEP int has_cold_part(int n)
{
	if (n < 0) {
		complain();
		complain();
		return sink * 0 - 7;
	}
	return twice(n) + 1;
}

KEEP int choose(int n)
{
	switch (n) {
	case 0: return sink = 10;
	case 1: return twice(50);
	case 2: sink = 3; return 12;
	case 3: return library_add(6, 7);
	case 4: sink += 2; return 14;
	case 5: return by_pointer(7);
	default: return -1;
	}
}

/* Optimized, its loop starts at its first instruction. */
KEEP __attribute__((optimize("align-loops=1"))) void count_down(volatile int *left)
{
	while (--*left)
		;
}

KEEP void on_signal(int number) { library_add(number, 0); }

static jmp_buf escape;

KEEP int leaps_if(int n)
{
	if (n)
		longjmp(escape, 1);
	return 5;
}

KEEP int first_way(int n) { return leaps_if(n); }
KEEP int second_way(int n) { return leaps_if(n); }

/* One instruction calls both, and the first call is abandoned. */
KEEP void dispatch(void)
{
	static int (*const ways[])(int) = { first_way, second_way, first_way };

	for (volatile int i = 0; i < 3; i++)
		if (!setjmp(escape))
			sink = ways[i](i == 0);
}

int (*volatile leaper)(int) = leaps_if;

KEEP int leaps_by_pointer(int n) { return leaper(n); }

/* The jump ends up where the call would have returned. */
KEEP void rejoin(int n)
{
	if (!setjmp(escape))
		leaps_by_pointer(n);
	sink = 1;
}

KEEP int unprobed(int n) { return n + 9; }

/* The same, but the abandoned call has no known end, and no register tells the calls apart. */
KEEP void dispatch_afar(void)
{
	static int (*const ways[])(int) = { leaps_by_pointer, unprobed, leaps_by_pointer };

	for (volatile int i = 0; i < 3; i++)
		if (!setjmp(escape))
			sink = ways[i](i == 0);
}

static sigjmp_buf out_of_handler;

KEEP int leaps_out(int unused) { siglongjmp(out_of_handler, unused); }
KEEP void abandoned_handler(int number) { pointer(number); }
KEEP void unprobed_handler(int number) { sink = number; }

static void handle_twice(void)
{
	pointer = leaps_out;
	for (volatile int i = 0; i < 2; i++) {
		signal(SIGUSR1, i ? unprobed_handler : abandoned_handler);
		if (!sigsetjmp(out_of_handler, 1))
			kill(getpid(), SIGUSR1);
	}
}

#ifdef __x86_64__
/* Read backwards, each of these calls could start at two places. */
void call_in_many_ways(int (*const *function)(int));
asm(".pushsection .text; call_in_many_ways: push %r13; mov %rdi, %r13;"
    "mov (%r13), %r8; xor %eax, %eax; mov $1, %edi; call *%r8;"
    "mov (%r13), %rax; xor %r8d, %r8d; mov $2, %edi; mov $0x41, %cl; call *%rax;"
    "mov $3, %edi; call *(%r13);"
    "mov $1, %r9d; mov $4, %edi; call *-8(%r13, %r9, 8);"
    "mov $5, %edi; mov %r13, %rsi;"
    "mov $0xe8, %cl; xchg %ax, %ax; call *(%rsi);"
    "mov $6, %edi; mov $0xe8, %cl; call *(%r13);"
    "mov $7, %edi; addr32 call into_library;"
    "pop %r13; ret; .popsection");
#else
static void call_in_many_ways(int (*const *function)(int))
{
	for (int n = 1; n <= 7; n++)
		sink = (*function)(n);
}
#endif

static ucontext_t home, fibers[2];

KEEP int pause_fiber(int id)
{
	swapcontext(&fibers[id], &home);
	return 100 + id;
}

static void fiber(int id) { sink = pause_fiber(id); }

static void start_fiber(int id, char *stack, size_t size)
{
	getcontext(&fibers[id]);
	fibers[id].uc_stack = (stack_t){ .ss_sp = stack, .ss_size = size };
	fibers[id].uc_link = &home;
	makecontext(&fibers[id], (void (*)(void))fiber, 1, id);
	swapcontext(&home, &fibers[id]);
}

static void *resume(void *id)
{
	swapcontext(&home, &fibers[(long)id]);
	return NULL;
}

static char stacks[2][1 << 16];

/* The first to begin ends first, and in another thread. */
static void switch_stacks(void)
{
	pthread_t other;

	start_fiber(0, stacks[0], sizeof(stacks[0]));
	start_fiber(1, stacks[1], sizeof(stacks[1]));
	pthread_create(&other, NULL, resume, NULL);
	pthread_join(other, NULL);
	resume((void *)1);
}

/* Both run on one stack, whose contents are swapped. */
static void share_stack(void)
{
	start_fiber(0, stacks[0], sizeof(stacks[0]));
	memcpy(stacks[1], stacks[0], sizeof(stacks[0]));
	start_fiber(1, stacks[0], sizeof(stacks[0]));
	resume((void *)1);
	memcpy(stacks[0], stacks[1], sizeof(stacks[0]));
	resume(NULL);
}

/* Only this program's RUNPATH leads to it, and the C library goes by the return address. */
static void load(void) { puts(dlopen("libplugin.so", RTLD_NOW) ? "loaded" : "not found"); }

KEEP int call_back(int (*function)(int)) { return function(3) + 1; }

/* The caller is a copy, as if it had been made at run time. */
static void call_from_new_code(void)
{
	void *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int (*copy)(int (*)(int)) = memcpy(code, call_back, 128);

	__builtin___clear_cache(code, code + 128);
	sink = copy(sometimes) + copy(into_library);
}

int main(int argc, char **argv)
{
	volatile int left = 50;

#define SCENE(name, action) if (!strcmp(argv[i], name)) action
	for (int i = 1; i < argc; i++) {
		SCENE("tails", for (int n = 0; n < 2; n++) (by_pointer(n), two_steps(n), sometimes(n)));
		SCENE("mutual", even(3));
		SCENE("long", even(40000));
		SCENE("chain", hand_on(2));
		SCENE("fork", fork_later());
		SCENE("cold", (has_cold_part(-1), has_cold_part(4)));
		SCENE("switch", for (int n = 0; n < 7; n++) choose(n));
		SCENE("loop", (count_down(&left), left = 2, count_down(&left)));
		SCENE("signal", (signal(SIGUSR1, on_signal), raise(SIGUSR1)));
		SCENE("dispatch", dispatch());
		SCENE("afar", dispatch_afar());
		SCENE("handlers", handle_twice());
		SCENE("ways", call_in_many_ways(&(int (*)(int)){ into_library }));
		SCENE("rejoin", (rejoin(1), rejoin(0)));
		SCENE("fibers", switch_stacks());
		SCENE("shared", share_stack());
		SCENE("load", load());
		SCENE("generated", call_from_new_code());
	}
	exit(0);
}

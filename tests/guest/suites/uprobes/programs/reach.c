// SPDX-License-Identifier: GPL-2.0-or-later
/* Calls, enumerations, page faults and stores whose numbers are known. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define WHOLE __attribute__((noipa))
#define TWICE(step) step; step
#define WATCHED ((volatile int *)0x30000000)

#ifdef __i386__
#define IN_REGISTERS __attribute__((regparm(2)))
#else
#define IN_REGISTERS
#endif

enum colour { RED, GREEN = 5, LIME = 5, BLUE = -2 };
enum wide {
	HUGE_ONE = 0x100000005,
	A_NAME_THAT_IS_LONGER_THAN_ANY_THAT_FITS_IN_ONE_OF_THE_TABLES_OF_NAMES = 3
};

struct paint {
	enum colour colour;
	enum wide wide;
};

static volatile int sink;

WHOLE int leaf(int x)
{
	return sink = x + 1;
}

static inline __attribute__((always_inline)) int inlined(int x)
{
	sink = x;
	return leaf(x + 1) * 3;
}

WHOLE int jumps(int x)
{
	return leaf(x + 1);
}

WHOLE int middle(int x)
{
	sink = leaf(x);
	sink = inlined(x + 1);
	sink = jumps(x + 3);
	return sink;
}

WHOLE int top(int x)
{
	return middle(x) + 1;
}

WHOLE void show(enum colour colour, const struct paint *paint)
{
	sink = colour + paint->colour;
}

WHOLE IN_REGISTERS void three(int a, int b, int c)
{
	sink = a + b + c;
}

WHOLE void stacked(int a)
{
	sink = a;
}

WHOLE void touch(char *memory, int pages)
{
	while (pages--)
		memory[pages * getpagesize()] = 1;
	sink = 0;
}

/* It is both inlined and called. The global one is in namesake.c. */
static int namesake(int x)
{
	TWICE(TWICE(TWICE(TWICE(TWICE(sink++)))));
	return sink = x;
}

__attribute__((flatten)) WHOLE int inlines_own(int x)
{
	return namesake(x);
}

WHOLE int calls_own(int x)
{
	sink = namesake(x);
	return namesake(x + 1) + 1;
}

static char *fresh(void *at, int pages)
{
	return mmap(at, pages * getpagesize(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
		    -1, 0);
}

int main(int count, char **words)
{
	const char *use = count > 1 ? words[1] : "";

	if (!strcmp(use, "serve")) {
		printf("%p\n", leaf);
		fclose(stdout);
		for (;; usleep(20000))
			leaf(7);
	} else if (!strcmp(use, "fault")) {
		int is_parent = fork();

		touch(fresh(NULL, 1), 1);
		touch(fresh(NULL, 90), is_parent ? 40 : 90);
		wait(NULL);
	} else if (!strcmp(use, "execute")) {
		top(0);
		execv(words[2], words + 2);
	} else if (!strcmp(use, "store")) {
		fresh((void *)WATCHED, 1);
		*WATCHED = count;
		*WATCHED = *WATCHED + 10;
	} else {
		leaf(1);
		middle(10);
		top(20);
		show(LIME, &(struct paint){ BLUE, HUGE_ONE });
		show(9, &(struct paint){ RED, 3 });
		three(1, 2, 3);
		stacked(4);
		inlines_own(30);
		calls_own(31);
	}
	return 0;
}

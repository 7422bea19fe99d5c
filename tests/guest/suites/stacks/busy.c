// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * busy MILLISECONDS [made]: spends that much CPU time in the function NAME, four parts under
 * `most` to one under `least`. With `made` it gets there through code that it has made itself.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noipa))

static volatile unsigned long sum;

static inline __attribute__((always_inline)) void inlined_loop(void)
{
	for (int i = 0; i < 20000; i++)
		sum += i;
}

KEPT void NAME(long microseconds)
{
	for (clock_t end = clock() + microseconds; clock() < end;)
		inlined_loop();
}

KEPT void most(long milliseconds)
{
	NAME(800 * milliseconds);
	sum++;
}

KEPT void least(long milliseconds)
{
	NAME(200 * milliseconds);
	sum++;
}

/* Each keeps a frame pointer, and calls its second argument. */
#if defined(__x86_64__)
static const unsigned char made[] = { 0x55, 0x48, 0x89, 0xe5, 0xff, 0xd6, 0x5d, 0xc3 };
#elif defined(__aarch64__)
static const unsigned int made[] = { 0xa9bf7bfd, 0x910003fd, 0xd63f0020, 0xa8c17bfd, 0xd65f03c0 };
#elif defined(__arm__)
static const unsigned int made[] = { 0xe92d4800, 0xe28db004, 0xe12fff31, 0xe8bd8800 };
#elif defined(__riscv)
static const unsigned int made[] = { 0xff010113, 0x00113423, 0x00813023, 0x01010413, 0x000580e7,
				     0x00813083, 0x00013403, 0x01010113, 0x00008067 };
#endif

KEPT void through_made_code(long milliseconds)
{
	char *code = mmap(NULL, sizeof(made), PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[64];
	FILE *map;

	memcpy(code, made, sizeof(made));
	__builtin___clear_cache(code, code + sizeof(made));
	sprintf(path, "/tmp/perf-%d.map", getpid());
	map = fopen(path, "w");
	fprintf(map, "%lx 100 stale\n", (unsigned long)code);
	fprintf(map, "%lx %zx JS:made; here\n", (unsigned long)code, sizeof(made));
	fclose(map);
	((void (*)(long, void (*)(long)))code)(milliseconds, most);
	sum++;
}

int main(int count, char **words)
{
	if (count > 2) {
		through_made_code(atol(words[1]));
	} else {
		most(atol(words[1]));
		least(atol(words[1]));
	}
	return 0;
}

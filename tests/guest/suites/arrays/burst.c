// SPDX-License-Identifier: GPL-2.0-or-later
/* burst N: calls getpgid with each number from 1 to N, as fast as a process on each CPU can. */
#define _GNU_SOURCE
#include <sched.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int count, char **words)
{
	long cpus = sysconf(_SC_NPROCESSORS_ONLN), last = atol(words[count - 1]);

	for (long cpu = 0; cpu < cpus; cpu++) {
		cpu_set_t one;

		if (fork())
			continue;
		CPU_ZERO(&one);
		CPU_SET(cpu, &one);
		sched_setaffinity(0, sizeof(one), &one);
		for (long number = 1 + cpu; number <= last; number += cpus)
			syscall(SYS_getpgid, number);
		return 0;
	}
	while (wait(NULL) > 0)
		;
	return 0;
}

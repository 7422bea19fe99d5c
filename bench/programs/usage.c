// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: usage COMMAND...
 *
 * Runs a command and prints, as a last line, its CPU seconds and its peak resident kilobytes,
 * children included. A larger parent, such as Python, would have its own size counted in.
 */
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct rusage usage;
	int status;

	if (argc < 2)
		return 2;
	if (fork() == 0) {
		execvp(argv[1], argv + 1);
		perror(argv[1]);
		_exit(127);
	}
	if (wait3(&status, 0, &usage) < 0)
		return 1;
	printf("\n%.6f %ld\n", usage.ru_utime.tv_sec + usage.ru_stime.tv_sec +
	       (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6, usage.ru_maxrss);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Tests of processes and files, for a device without a screen; suite.h has the usage. They work in
 * a new folder within the current one.
 */
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "suite.h"

#define BLOCK 4096
#define BLOCKS 8

#define CHECK(condition) \
	do { \
		if (!(condition)) \
			err(1, "line %d: %s", __LINE__, #condition); \
	} while (0)

static pid_t start_child(void)
{
	pid_t child = fork();

	CHECK(child >= 0);
	return child;
}

static int status_of(pid_t child)
{
	int status;

	CHECK(waitpid(child, &status, 0) == child);
	return status;
}

static void run_command(int number)
{
	pid_t child = start_child();

	(void)number;
	if (child == 0) {
		execl("/bin/true", "true", NULL);
		warn("/bin/true");
		_exit(127);
	}
	CHECK(status_of(child) == 0);
}

static void end_child_by_signal(int number)
{
	pid_t child = start_child();

	(void)number;
	while (child == 0)
		pause();
	CHECK(kill(child, SIGTERM) == 0);
	CHECK(WTERMSIG(status_of(child)) == SIGTERM);
}

static void write_blocks(int descriptor, int fill)
{
	char block[BLOCK];

	memset(block, fill, sizeof(block));
	for (int i = 0; i < BLOCKS; i++)
		CHECK(write(descriptor, block, sizeof(block)) == sizeof(block));
}

static void read_blocks(int descriptor, int fill)
{
	char block[BLOCK];
	ssize_t size, total = 0;

	for (; (size = read(descriptor, block, sizeof(block))) > 0; total += size)
		CHECK(block[size - 1] == (char)fill);
	CHECK(total == BLOCK * BLOCKS);
}

static void use_pipe(int number)
{
	int ends[2];
	pid_t child;

	CHECK(pipe(ends) == 0);
	child = start_child();
	if (child == 0) {
		write_blocks(ends[1], number);
		_exit(0);
	}
	close(ends[1]);
	read_blocks(ends[0], number);
	close(ends[0]);
	CHECK(status_of(child) == 0);
}

static int new_file(const char *name, int fill)
{
	int file = open(name, O_RDWR | O_CREAT | O_EXCL, 0600);

	CHECK(file >= 0);
	write_blocks(file, fill);
	return file;
}

static void write_and_read_file(int number)
{
	int file;

	close(new_file("new", number));
	CHECK(rename("new", "old") == 0);
	CHECK((file = open("old", O_RDONLY)) >= 0);
	read_blocks(file, number);
	close(file);
	CHECK(unlink("old") == 0);
}

static void map_file(int number)
{
	int file = new_file("mapped", number);
	volatile char *bytes = mmap(NULL, BLOCK * BLOCKS, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);

	CHECK(bytes != MAP_FAILED);
	for (int i = 0; i < BLOCKS; i++)
		CHECK(bytes[i * BLOCK]++ == (char)number);
	CHECK(munmap((void *)bytes, BLOCK * BLOCKS) == 0);
	close(file);
	CHECK(unlink("mapped") == 0);
}

static void list_folder(int number)
{
	DIR *folder = opendir("/");
	struct stat status;

	(void)number;
	CHECK(folder);
	for (struct dirent *entry; (entry = readdir(folder));)
		CHECK(fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0);
	closedir(folder);
}

int main(int argc, char **argv)
{
	static const struct test tests[] = {
		{ "Run a command", run_command, NULL },
		{ "Signal a child", end_child_by_signal, NULL },
		{ "Pipe", use_pipe, NULL },
		{ "Write and read a file", write_and_read_file, NULL },
		{ "Map a file", map_file, NULL },
		{ "List a folder", list_folder, NULL },
	};
	struct options options = parse_options(argc, argv);
	char folder[] = "processes-XXXXXX", trace[PATH_MAX];

	if (options.trace && !realpath(options.trace, trace))
		err(1, "%s", options.trace);
	if (options.trace)
		options.trace = trace;
	if (!mkdtemp(folder) || chdir(folder) != 0)
		err(1, "cannot make a folder in the current one");
	run_suite(tests, COUNT_OF(tests), options);
	CHECK(chdir("..") == 0 && rmdir(folder) == 0);
	return 0;
}

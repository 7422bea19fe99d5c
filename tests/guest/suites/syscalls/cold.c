// SPDX-License-Identifier: GPL-2.0-or-later
/* Opens paths that lie on pages of its file for which it has no entry in its page tables. */
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE 4096

static const char constant[PAGE] __attribute__((aligned(PAGE))) = "/cold/constant";
static char variables[2][PAGE] __attribute__((aligned(PAGE))) = { "/cold/variable", "/cold/old" };

static void open_cold(const char *path)
{
	madvise((void *)path, PAGE, MADV_DONTNEED);
	openat(AT_FDCWD, path, O_RDONLY | O_NOCTTY);
}

/* The path's NUL is in a hole of a file, so its page is nowhere in memory. */
static int open_absent(void)
{
	static const char path[] = "/cold/absent";
	const int start = PAGE - (sizeof(path) - 1);
	int file = open("holed", O_RDWR | O_CREAT | O_TRUNC, 0600);
	char *pages;

	if (unlink("holed") || pwrite(file, path, PAGE - start, start) < 0 || ftruncate(file, 2 * PAGE))
		return 1;
	pages = mmap(NULL, 2 * PAGE, PROT_READ, MAP_PRIVATE, file, 0);
	openat(AT_FDCWD, pages + start, O_RDONLY | O_NOCTTY);
	return 0;
}

int main(int argc, char **argv)
{
	if (argc > 1 && !strcmp(argv[1], "absent"))
		return open_absent();
	/* The mapping now has a private copy of one page. */
	variables[1][6] = 'g';
	openat(AT_FDCWD, variables[1], O_RDONLY | O_NOCTTY);
	open_cold(constant);
	open_cold(variables[0]);
	return 0;
}

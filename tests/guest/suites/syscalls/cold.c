// SPDX-License-Identifier: GPL-2.0-or-later
/* Opens paths that lie on pages of its file for which it has no entry in its page tables. */
#include <fcntl.h>
#include <sys/mman.h>

#define PAGE 4096

static const char constant[PAGE] __attribute__((aligned(PAGE))) = "/cold/constant";
static char variables[2][PAGE] __attribute__((aligned(PAGE))) = { "/cold/variable", "/cold/old" };

static void open_cold(const char *path)
{
	madvise((void *)path, PAGE, MADV_DONTNEED);
	openat(AT_FDCWD, path, O_RDONLY | O_NOCTTY);
}

int main(void)
{
	/* The mapping now has a private copy of one page. */
	variables[1][6] = 'g';
	openat(AT_FDCWD, variables[1], O_RDONLY | O_NOCTTY);
	open_cold(constant);
	open_cold(variables[0]);
	return 0;
}

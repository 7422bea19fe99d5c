// SPDX-License-Identifier: GPL-2.0-or-later
/* Passes show() an untouched mapping of a page that is cached, but that the kernel cannot reach. */
#include <err.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

__attribute__((noipa)) void show(const int *place)
{
	(void)place;
}

int main(void)
{
	int file = syscall(SYS_memfd_secret, 0);

	if (file < 0 || ftruncate(file, 4096))
		err(1, "memfd_secret");
	*(int *)mmap(NULL, 4096, PROT_WRITE, MAP_SHARED, file, 0) = 7;
	show(mmap(NULL, 4096, PROT_READ, MAP_SHARED, file, 0));
	return 0;
}

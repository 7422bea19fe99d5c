// SPDX-License-Identifier: GPL-2.0-or-later
/* Has the kernel clear, copy, split and collapse huge pages. */
#include <stdint.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../guest/suites/net/check.h"

#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25
#endif

#define HUGE_PAGE (2ul << 20)

static char *map(size_t size, int flags)
{
	return (char *)CHECK(mmap(NULL, size, PROT_READ | PROT_WRITE,
				  MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0));
}

int main(void)
{
	char *transparent = (char *)(((uintptr_t)map(2 * HUGE_PAGE, 0) + HUGE_PAGE - 1) & -HUGE_PAGE);
	volatile char *reserved = map(HUGE_PAGE, MAP_HUGETLB);

	*transparent = 1;
	CHECK(madvise(transparent, getpagesize(), MADV_COLD));
	CHECK(madvise(transparent, HUGE_PAGE, MADV_COLLAPSE));

	*reserved = 1;
	if (!CHECK(fork()))
		*reserved = 2;
	else
		CHECK(wait(NULL));
	return 0;
}

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Maps a device's registers between two pages of memory, and writes four bytes to /dev/null, which
 * never reads them, from: memory, across into the device, the device, across out of it, and memory.
 */
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* A cache that aliases needs shared mappings aligned to more than a page. */
#define COLOUR (1 << 16)

int main(void)
{
	long page = sysconf(_SC_PAGESIZE);
	long offsets[] = { page - 4, page - 2, page, 2 * page - 2, 2 * page };
	char *area = (char *)aligned_alloc(COLOUR, 3 * COLOUR) + COLOUR - page;
	int null = open("/dev/null", O_WRONLY);

	memset(area, 1, 3 * page);
	if (mmap(area + page, page, PROT_READ, MAP_SHARED | MAP_FIXED,
		 open("/proc/registers", O_RDONLY), 0) == MAP_FAILED)
		err(1, "/proc/registers");
	/* So the page is present, and only its kind can keep a script out. */
	*(volatile int *)(area + page);
	for (size_t i = 0; i < sizeof(offsets) / sizeof(*offsets); i++)
		if (write(null, area + offsets[i], 4) != 4)
			err(1, "/dev/null");
	return 0;
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Takes 200 page faults at one instruction. */
#include <sys/mman.h>

#define PAGES 200
#define PAGE 4096

int main(void)
{
	volatile char *memory = mmap(0, PAGES * PAGE, PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		return 1;
	for (volatile int page = 0; page < PAGES; page++)
		memory[page * PAGE] = 1;
	return 0;
}

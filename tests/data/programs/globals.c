// SPDX-License-Identifier: GPL-2.0-or-later
/* A library whose globals optimized.c copies. */
int used_there = 1;
int unused_there = 2;

void library_step(void)
{
	used_there++;
}

/* A function with no debug information, among some that have it. */
#ifdef __arm__
#define RETURN "bx lr"
#else
#define RETURN "ret"
#endif
__asm__(".text\n.globl library_bare\n.type library_bare, %function\n"
	"library_bare:\nnop\n" RETURN "\n.size library_bare, . - library_bare");

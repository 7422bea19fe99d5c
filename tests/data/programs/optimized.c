// SPDX-License-Identifier: GPL-2.0-or-later
/* Code that an optimizer duplicates and reorders, and globals that the linker copies. */
extern int used_there, unused_there;
void library_step(void);
void library_bare(void);

volatile int sink;

struct pair { int first, second; };

__attribute__((noipa)) void look(struct pair *pair)
{
	sink = pair->first + pair->second;
}

static inline void note(int turn)
{
	sink = turn;
}

__attribute__((noipa)) void unrolled(int first)
{
#pragma GCC unroll 4
	for (int i = 0; i < 4; i++)
		note(first + i);
}

__attribute__((noipa)) void lender(int value)
{
	struct pair lent = { value * 3, value };

	sink = 3; /* early */
	look(&lent);
	look(&lent); /* late */
	sink = 4;
}

int main(void)
{
	used_there = 20;
	unused_there = 30;
	library_step();
	library_bare();
	unrolled(5);
	lender(7);
	return 0;
}

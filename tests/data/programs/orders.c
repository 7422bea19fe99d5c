// SPDX-License-Identifier: GPL-2.0-or-later
/* With other.c, a program whose debug information is built in many forms. */
#include <stdio.h>

struct order {
	long id;
	FILE *log;
};

int counter = 11;
static volatile short level = 3;
int doubled(int value);

__attribute__((noinline, weak)) long take(struct order *order, int amount)
{
	return printf("%p", order) + amount + counter++ + level++;
}

static __attribute__((noinline)) int hidden(int value)
{
	return printf("%d", value);
}

int main(int count, char **words)
{
	struct order *volatile order = &(struct order){ 7, stdout };

	return take(order, doubled(count)) + hidden(*words[0]);
}

/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef SHAPES_H
#define SHAPES_H

#define noinline __attribute__((noinline))
#define opaque __attribute__((noipa))
#define section(name) __attribute__((__section__(name)))

typedef unsigned long long u64;

enum colour { RED = -1, GREEN, BLUE = 40 };
struct hidden;

struct record {
	char tag;
	const char *name;
	struct record *next;
	u64 big;
	unsigned int low : 3;
	int high : 7;
	union {
		short half;
		struct {
			unsigned char first, second;
		};
	};
	int grid[2][3];
	enum colour colour;
	struct hidden *hidden;
};

struct pair { long left, right; };
struct large { long words[5]; };

extern volatile int sink;
extern struct record the_record;
void consume(const void *pointer);

static inline __attribute__((always_inline)) void everywhere(int amount)
{
	sink += amount;
}

#endif

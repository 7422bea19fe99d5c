// SPDX-License-Identifier: GPL-2.0-or-later
/* A stand-in for a kernel. Tests find lines by their "mark:" comments. */
#include <linux/shapes.h>

const char linux_banner[] = "Linux version 9.9.9-test (builder)";
volatile int sink;
struct record the_record = { .tag = 1 };
static volatile short twin_count = 5;
struct namesake { int one; } first_namesake;
enum { PRIVATE = 1 } first_private;

section(".head.text") opaque void register_kprobe(void) { sink = 1; }
opaque void consume(const void *pointer) { sink = *(const char *)pointer; }

opaque int scalars(signed char a, unsigned short b, int c, long d, int e, int f, int g, long h)
{
	return a + b + c + d + e + f + g + h;
}

opaque long long pairs(int a, long long b, int c, u64 d)
{
	return a + b + c + d;
}

opaque long by_value(int a, int b, int c, struct pair pair, struct large large, int last)
{
	return a + b + c + pair.right + large.words[4] + last;
}

opaque struct large gives_large(int seed)
{
	return (struct large){ { seed } };
}

opaque int take(struct record *record) /* mark: take */
{
	int kept = record->high;
	long on_stack[2] = { 1, 2 };

	consume(on_stack); /* mark: call */
	if (sink)
		goto out;
	everywhere(3);
out: /* mark: out */
	sink = kept;
	return kept; /* mark: last */
}

int alias_of_take(struct record *record) __attribute__((alias("take")));

static opaque void twin(int first) { sink = first + twin_count; }
void call_first_twin(void) { twin(1); }

static noinline int cloned(int mode, int amount)
{
	sink = amount * mode;
	return sink;
}

void call_cloned(int amount)
{
	cloned(7, amount);
	cloned(7, amount + 1);
}

/* Its test is inlined into callers, and the rest becomes split.part.0. */
int split(int amount)
{
	if (__builtin_expect(amount > 0, 1))
		return 1;
	consume("a"); consume("b"); consume("c"); consume("d"); consume("e");
	consume("f"); consume("g"); consume("h"); consume("i"); consume("j");
	return sink;
}

int call_split(int amount) { return split(amount) + split(amount + 3); }

/* GCC folds one of these into the other, and then describes no code for it. */
int folded_one(int value) { return sink * value + (sink ^ value) + 9; }
int folded_two(int value) { return sink * value + (sink ^ value) + 9; }

opaque void abc(void) { everywhere(4); }
section(".init.text") opaque void early(void) { sink = 2; }
opaque void forbidden(void) { sink = 3; }
section("kprobe_blacklist") void (*banned)(void) = forbidden;

static const char str__clock__trace_system_name[] __attribute__((used)) = "clock";

opaque int __traceiter_tick(void *data, int cpu, u64 when)
{
	consume(data);
	return cpu + when;
}

static inline __attribute__((always_inline)) void shadowed(int first) { sink = first; }
void inline_shadowed(int value) { shadowed(value); }

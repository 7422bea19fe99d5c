// SPDX-License-Identifier: GPL-2.0-or-later
/* Passes and returns values of many shapes. With hard floats on ARM, it needs no C library. */
#define KEEP __attribute__((noinline, weak))

struct trio { int x, y, z; };
struct big { long long v[4]; };
struct mix { double d; long n; };
struct floats { float a, b, c; };

volatile long long sink;
volatile double real_sink;

KEEP void small(int before, long long wide, struct trio t, int after)
{
	sink = before + wide + t.x + t.y + t.z + after;
}

KEEP double real(float f, double d, float g, int after)
{
	sink = after;
	return f + d + g;
}

KEEP struct mix mixed(struct mix m, int after)
{
	return (struct mix){ m.d * 2, m.n + after };
}

KEEP struct floats like(struct floats p, double d)
{
	real_sink = d;
	return (struct floats){ p.c, p.b, p.a };
}

KEEP struct big large(int first, struct big g)
{
	g.v[0] = first;
	return g;
}

KEEP float many(double a, double b, double c, double d, double e, double f, double g, double h,
		double i, float j, short after)
{
	real_sink = a + b + c + d + e + f + g + h + i;
	sink = after;
	return -j;
}

KEEP double variadic(double first, ...)
{
	return first + 1;
}

KEEP void with_complex(_Complex double z, int after)
{
	real_sink = __real__ z - __imag__ z;
	sink = after;
}

int main(void)
{
	small(-1, -6000000000LL, (struct trio){ 3, 4, 5 }, 6);
	real_sink = real(1.5f, 2.25, -0.5f, 7);
	sink = mixed((struct mix){ 2.5, 10 }, 11).n;
	real_sink = like((struct floats){ 1, 2, 3 }, 4).a;
	sink = large(13, (struct big){ { 0, 0, 0, 14 } }).v[0];
	real_sink = many(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, -16);
	real_sink = variadic(0.25, 1);
	with_complex(__builtin_complex(1.0, -2.0), 17);
#ifdef __ARM_PCS_VFP
	__asm__ volatile("mov r0, #0; mov r7, #1; svc 0");
#endif
	return 0;
}

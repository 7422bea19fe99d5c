// SPDX-License-Identifier: GPL-2.0-or-later
/* 2,000 functions, f_1000 to f_2999, each called once. */
#define TEN(m, n) m(n##0) m(n##1) m(n##2) m(n##3) m(n##4) m(n##5) m(n##6) m(n##7) m(n##8) m(n##9)
#define TENS(m, n) TEN(m, n##0) TEN(m, n##1) TEN(m, n##2) TEN(m, n##3) TEN(m, n##4) \
	TEN(m, n##5) TEN(m, n##6) TEN(m, n##7) TEN(m, n##8) TEN(m, n##9)
#define HUNDREDS(m, n) TENS(m, n##0) TENS(m, n##1) TENS(m, n##2) TENS(m, n##3) TENS(m, n##4) \
	TENS(m, n##5) TENS(m, n##6) TENS(m, n##7) TENS(m, n##8) TENS(m, n##9)
#define DEFINE(n) void f_##n(void) {}
#define CALL(n) f_##n();

HUNDREDS(DEFINE, 1) HUNDREDS(DEFINE, 2)

int main(void)
{
	HUNDREDS(CALL, 1) HUNDREDS(CALL, 2)
	return 0;
}

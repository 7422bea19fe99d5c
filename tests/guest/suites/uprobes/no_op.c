// SPDX-License-Identifier: GPL-2.0-or-later
/* A function that keeps a variable below the stack pointer across a five-byte no-op, on line 6. */
int main(void)
{
	volatile int kept = 0;
	asm volatile("{disp8} nopl 0(%rax, %rax)");
	return kept;
}

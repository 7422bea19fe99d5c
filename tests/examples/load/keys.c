// SPDX-License-Identifier: GPL-2.0-or-later
/* Presses the space bar and an arrow, by having the PC's keyboard controller echo their codes. */
#include <sys/io.h>
#include <unistd.h>

#include "../../guest/suites/net/check.h"

enum { DATA = 0x60, CONTROL = 0x64, OUTPUT_FULL = 0x01, ECHO_AS_KEYBOARD = 0xd2 };

int main(void)
{
	static const unsigned char codes[] = { 0x39, 0xb9, 0xe0, 0x4b, 0xe0, 0xcb };

	CHECK(ioperm(DATA, CONTROL - DATA + 1, 1));
	for (unsigned int i = 0; i < sizeof(codes); i++) {
		outb(ECHO_AS_KEYBOARD, CONTROL);
		outb(codes[i], DATA);
		do
			usleep(1000);
		while (inb(CONTROL) & OUTPUT_FULL);
	}
	return 0;
}

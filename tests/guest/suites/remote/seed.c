// SPDX-License-Identifier: GPL-2.0-or-later
/* Credits its input as entropy. The emulated N800 has no source, and dropbear would wait for one. */
#include <fcntl.h>
#include <linux/random.h>
#include <sys/ioctl.h>
#include <unistd.h>

int main(void)
{
	struct {
		int bits;
		int size;
		char bytes[64];
	} seed = { 512, 64, { 0 } };

	if (read(STDIN_FILENO, seed.bytes, sizeof(seed.bytes)) != sizeof(seed.bytes))
		return 1;
	return ioctl(open("/dev/random", O_WRONLY), RNDADDENTROPY, &seed) != 0;
}

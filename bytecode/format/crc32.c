// SPDX-License-Identifier: GPL-2.0-or-later
#include "bytecode/format/crc32.h"

/* Four bits at a time. The kernel's own CRC-32 is an option that a device may lack. */
u32 tvm_crc32(const void *data, size_t size)
{
	const u8 *bytes = data;
	u32 table[16];
	u32 crc = ~0U;
	u32 i, bit;

	for (i = 0; i < 16; i++) {
		table[i] = i;
		for (bit = 0; bit < 4; bit++)
			table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0xedb88320U : 0);
	}
	while (size--) {
		crc ^= *bytes++;
		crc = crc >> 4 ^ table[crc & 15];
		crc = crc >> 4 ^ table[crc & 15];
	}
	return ~crc;
}

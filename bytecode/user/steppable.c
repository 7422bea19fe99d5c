// SPDX-License-Identifier: GPL-2.0-or-later
#include "bytecode/platform/port.h"
#include "bytecode/user/steppable.h"

#define IS_AMONG(byte, bytes) (memchr(bytes, byte, sizeof(bytes) - 1) != NULL)

/* The kernel takes these for the jumps, calls and returns that they are without a vector prefix. */
static bool is_mistaken(u8 opcode)
{
	return opcode >> 4 == 7 ||
	       IS_AMONG(opcode, "\x90\x9a\x9d\xc2\xc3\xca\xcb\xe8\xe9\xea\xeb\xff");
}

bool tvm_x86_is_steppable(const void *code, size_t size)
{
	const u8 *bytes = code;
	size_t prefix;

	for (; size && IS_AMONG(*bytes, "\x64\x65\x66\x67\xf2\xf3"); size--)
		bytes++;
	/* A lock or segment prefix, a trap, or an instruction for the kernel alone. */
	if (!size || IS_AMONG(*bytes, "\xf0\x26\x2e\x36\x3e\xcc\xcd\xf1\xf4\xfa\xfb"))
		return false;
	prefix = *bytes == 0xc5 ? 2 : *bytes == 0xc4 ? 3 : *bytes == 0x62 ? 4 : 0;
	return !prefix || (prefix < size && !is_mistaken(bytes[prefix]));
}

u32 tvm_arm_reads_constant(u32 word, s32 *distance)
{
	u32 amount, size, turn = word >> 7 & 30;

	if ((word & 0x0f3f0000) == 0x051f0000) {		/* ldr, ldrb */
		amount = word & 0xfff;
		size = 4;
	} else if ((word & 0x0f6f0090) == 0x014f0090) {		/* ldrd, ldrh and their kin */
		amount = (word >> 4 & 0xf0) | (word & 0xf);
		size = word & 1 << 20 ? 4 : 8;
	} else if ((word & 0x0f3f0e00) == 0x0d1f0a00) {		/* vldr */
		amount = (word & 0xff) * 4;
		size = word & 1 << 8 ? 8 : 4;
	} else if ((word & 0x0fff0000) == 0x028f0000 || (word & 0x0fff0000) == 0x024f0000) {
		/* adr, by which compilers load two words */
		amount = (word & 0xff) >> turn | (word & 0xff) << (-turn & 31);
		size = 8;
	} else {
		return 0;
	}
	*distance = (s32)(8 + (word & 1 << 23 ? amount : -amount));
	return size;
}

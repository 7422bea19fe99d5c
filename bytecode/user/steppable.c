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

static const u8 *skip_harmless_prefixes(const u8 *bytes, size_t *size)
{
	for (; *size && IS_AMONG(*bytes, "\x64\x65\x66\x67\xf2\xf3"); --*size)
		bytes++;
	return bytes;
}

static size_t vector_prefix_size(u8 first)
{
	return first == 0xc5 ? 2 : first == 0xc4 ? 3 : first == 0x62 ? 4 : 0;
}

bool tvm_x86_is_steppable(const void *code, size_t size)
{
	const u8 *bytes = skip_harmless_prefixes(code, &size);
	size_t prefix;

	/* A lock or segment prefix, a trap, or an instruction for the kernel alone. */
	if (!size || IS_AMONG(*bytes, "\xf0\x26\x2e\x36\x3e\xcc\xcd\xf1\xf4\xfa\xfb"))
		return false;
	prefix = vector_prefix_size(*bytes);
	return !prefix || (prefix < size && !is_mistaken(bytes[prefix]));
}

bool tvm_i386_is_accepted(const void *code, size_t size)
{
	const u8 *bytes = skip_harmless_prefixes(code, &size);
	bool is_16_bit = memchr(code, 0x66, bytes - (const u8 *)code);
	size_t prefix;
	u8 next;

	if (!size)
		return false;
	next = size > 1 ? bytes[1] : 0;
	if (is_16_bit && (*bytes >> 4 == 7 || IS_AMONG(*bytes, "\xe8\xe9\xeb") ||
			  (*bytes == 0x0f && next >> 4 == 8)))
		return false;
	/* Otherwise those bytes are les, lds and bound. */
	prefix = next >= 0xc0 ? vector_prefix_size(*bytes) : 0;
	/* A move to ss; then pops of segments, ports and traps, or vector opcodes that look so. */
	return prefix < size && (*bytes != 0x8e || (next >> 3 & 7) != 2) &&
	       !IS_AMONG(bytes[prefix], "\x07\x17\x1f\x6c\x6d\x6e\x6f\xcc\xcd\xce\xcf\xe4\xe5\xe6\xe7") &&
	       !IS_AMONG(bytes[prefix], "\xec\xed\xee\xef\xf1\xf4\xfa\xfb");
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

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* RISC-V's jumps and calls, which both the compiler and the module read in programs. */
#ifndef TVM_RISCV_H
#define TVM_RISCV_H

#include "bytecode/platform/base.h"

#define TVM_RISCV_RA 1

enum tvm_riscv_flow {
	TVM_RISCV_GOES_ON,
	TVM_RISCV_BRANCHES,	/* perhaps, by `distance` */
	TVM_RISCV_JUMPS,	/* by `distance` */
	TVM_RISCV_JUMPS_FAR,	/* to `distance` past the address in `base` */
};

struct tvm_riscv_instruction {
	enum tvm_riscv_flow flow;
	u32 size;
	/* The register that a jump leaves its return address in, or 0. */
	u32 link;
	u32 base;
	s32 distance;
};

static inline u32 tvm_riscv_size(u32 word)
{
	return (word & 3) == 3 ? 4 : 2;
}

/* Takes `count` bits from the place `from` to the place `to`. */
static inline u32 tvm_riscv_bits(u32 word, u32 from, u32 count, u32 to)
{
	return (word >> from & ((1U << count) - 1)) << to;
}

/* The same for a sign, which fills all places from `to` up. */
static inline u32 tvm_riscv_sign(u32 word, u32 from, u32 to)
{
	return -(word >> from & 1) << to;
}

/* Of a short instruction, the upper half of the word is ignored. */
static inline struct tvm_riscv_instruction tvm_riscv_decode(u32 word)
{
	struct tvm_riscv_instruction found = { TVM_RISCV_GOES_ON, tvm_riscv_size(word), 0, 0, 0 };
	u32 first = tvm_riscv_bits(word, 7, 5, 0), distance = 0;

	if ((word & 0x7f) == 0x63) {
		found.flow = TVM_RISCV_BRANCHES;
		distance = tvm_riscv_sign(word, 31, 12) | tvm_riscv_bits(word, 25, 6, 5) |
			   tvm_riscv_bits(word, 8, 4, 1) | tvm_riscv_bits(word, 7, 1, 11);
	} else if ((word & 0x7f) == 0x6f) {				/* jal */
		found.flow = TVM_RISCV_JUMPS;
		found.link = first;
		distance = tvm_riscv_sign(word, 31, 20) | tvm_riscv_bits(word, 21, 10, 1) |
			   tvm_riscv_bits(word, 20, 1, 11) | tvm_riscv_bits(word, 12, 8, 12);
	} else if ((word & 0x707f) == 0x67) {				/* jalr */
		found.flow = TVM_RISCV_JUMPS_FAR;
		found.link = first;
		found.base = tvm_riscv_bits(word, 15, 5, 0);
		distance = tvm_riscv_sign(word, 31, 11) | tvm_riscv_bits(word, 20, 11, 0);
	} else if ((word & 0xc003) == 0xc001) {				/* c.beqz, c.bnez */
		found.flow = TVM_RISCV_BRANCHES;
		distance = tvm_riscv_sign(word, 12, 8) | tvm_riscv_bits(word, 10, 2, 3) |
			   tvm_riscv_bits(word, 5, 2, 6) | tvm_riscv_bits(word, 3, 2, 1) |
			   tvm_riscv_bits(word, 2, 1, 5);
	} else if ((word & 0xe003) == 0xa001) {				/* c.j */
		found.flow = TVM_RISCV_JUMPS;
		distance = tvm_riscv_sign(word, 12, 11) | tvm_riscv_bits(word, 11, 1, 4) |
			   tvm_riscv_bits(word, 9, 2, 8) | tvm_riscv_bits(word, 8, 1, 10) |
			   tvm_riscv_bits(word, 7, 1, 6) | tvm_riscv_bits(word, 6, 1, 7) |
			   tvm_riscv_bits(word, 3, 3, 1) | tvm_riscv_bits(word, 2, 1, 5);
	} else if ((word & 0xe07f) == 0x8002 && first) {		/* c.jr, c.jalr */
		found.flow = TVM_RISCV_JUMPS_FAR;
		found.link = word & 0x1000 ? TVM_RISCV_RA : 0;
		found.base = first;
	}
	found.distance = (s32)distance;
	return found;
}

/* lr, or sc, which fails if a trap has come since. */
static inline bool tvm_riscv_is_reserving(u32 word)
{
	return (word & 0xf000007f) == 0x1000002f;
}

/* ebreak and unimp, short or long. */
static inline bool tvm_riscv_is_trap(u32 word)
{
	return word == 0x00100073 || word == 0xc0001073 || (word & 0xffff) == 0x9002 || !(word & 0xffff);
}

/* How much code tvm_riscv_is_steppable() looks at: the longest that an lr and its sc may span. */
#define TVM_RISCV_LOOK_AHEAD 64

/*
 * Whether a breakpoint may replace the first instruction. The kernel refuses system instructions and
 * fences. It accepts those from an lr to its sc, which then loop for ever.
 */
static inline bool tvm_riscv_is_steppable(const void *code, size_t size)
{
	size_t at;
	u32 word;

	for (at = 0; at + 2 <= size && at < TVM_RISCV_LOOK_AHEAD; at += tvm_riscv_size(word)) {
		const u8 *bytes = (const u8 *)code + at;

		word = bytes[0] | (u32)bytes[1] << 8;
		if (tvm_riscv_size(word) == 4 && at + 4 <= size)
			word |= (u32)bytes[2] << 16 | (u32)bytes[3] << 24;
		if (!at && ((word & 0x7f) == 0x73 || (word & 0x7f) == 0x0f || tvm_riscv_is_trap(word)))
			return false;
		if (tvm_riscv_is_reserving(word))
			return at && !(word & 1U << 27);
		if (tvm_riscv_decode(word).flow > TVM_RISCV_BRANCHES)
			break;
	}
	return true;
}

#endif

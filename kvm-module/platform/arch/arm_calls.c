// SPDX-License-Identifier: GPL-2.0-or-later
/* How a program calls and returns, for user_frames.h and user_call_sites.h. */
#include <linux/bitops.h>
#include <linux/sched.h>
#include <linux/sizes.h>

#include "bytecode/user/steppable.h"
#include "kvm-module/platform/user_call_sites.h"
#include "kvm-module/platform/user_frames.h"
#include "kvm-module/platform/user_words.h"

unsigned long tapvm_link_of(struct pt_regs *regs)
{
	return regs->ARM_lr;
}

unsigned long tapvm_goroutine_of(struct pt_regs *regs, s32 where)
{
	return regs->ARM_r10;
}

unsigned long tapvm_kept_registers(const struct pt_regs *regs)
{
	return hash_words(&regs->ARM_r4, 8);
}

unsigned long tapvm_passed_registers(const struct pt_regs *regs)
{
	return hash_words(regs->uregs, 12);
}

/* Go pops the address from the far end of its frame. */
unsigned long tapvm_stack_returned_from(struct pt_regs *regs, s32 goroutine)
{
	unsigned long stack = regs->ARM_sp, pc = regs->ARM_pc;

	return goroutine || tapvm_link_of(regs) == pc || word_at(regs, stack - 4) == pc ||
	       word_at(regs, stack - 8) == pc ? stack : 0;
}

/* Each C library reads the buffer through ip, so r4 to r11 lie a little below where that points. */
bool tapvm_may_come_from_longjmp(struct pt_regs *regs)
{
	unsigned long below[32];
	u32 at;

	if (tapvm_link_of(regs) == regs->ARM_pc || regs->ARM_sp - regs->ARM_ip < PAGE_SIZE ||
	    !look_at(below, regs->ARM_ip - sizeof(below), sizeof(below)))
		return false;
	for (at = 0; at + 8 <= ARRAY_SIZE(below); at++)
		if (!memcmp(&below[at], &regs->ARM_r4, 8 * sizeof(long)))
			return true;
	return false;
}

u32 tapvm_call_sizes(const u8 *code, bool is_64_bit)
{
	u32 word = tvm_word_at((const char *)code - 4);

	/* bl, blx to Thumb code, and blx by a register */
	if ((word & 0x0f000000) == 0x0b000000 || word >> 25 == 0x7d ||
	    (word & 0x0ffffff0) == 0x012fff30)
		return BIT(4);
	/* mov lr, pc, and then a jump */
	return (tvm_word_at((const char *)code - 8) & 0x0fffffff) == 0x01a0e00f ? BIT(8) : 0;
}

/* After a call that never returns there may be constants, which nearby instructions then read. */
int tapvm_room_for_breakpoint(const u8 *code)
{
	s32 at, distance;

	for (at = -TAPVM_CODE_AROUND; at < TAPVM_CODE_AROUND; at += 4)
		if (tvm_arm_reads_constant(tvm_word_at((const char *)code + at), &distance) &&
		    at + distance == 0)
			return -ENOENT;
	return 0;
}

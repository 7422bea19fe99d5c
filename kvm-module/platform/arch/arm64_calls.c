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
	return procedure_link_pointer(regs);
}

unsigned long tapvm_goroutine_of(struct pt_regs *regs, s32 where)
{
	return regs->regs[28];
}

unsigned long tapvm_kept_registers(const struct pt_regs *regs)
{
	return hash_words(&regs->regs[19], 11);
}

unsigned long tapvm_passed_registers(const struct pt_regs *regs)
{
	return hash_words(regs->regs, 16) ^ tapvm_kept_registers(regs);
}

/* retaa leaves the signature in the register. */
unsigned long tapvm_stack_returned_from(struct pt_regs *regs, s32 goroutine)
{
	return tvm_port_user_return(tapvm_link_of(regs), regs->sp, sizeof(long)) == regs->pc ? regs->sp : 0;
}

/* The link register would have shown that. */
bool tapvm_may_come_from_longjmp(struct pt_regs *regs)
{
	return false;
}

u32 tapvm_call_sizes(const u8 *code, bool is_64_bit)
{
	u32 word = tvm_word_at((const char *)code - 4);

	/* bl, and blr with or without authentication */
	return word >> 26 == 0x25 || (word & 0xfefff000) == 0xd63f0000 ? BIT(4) : 0;
}

int tapvm_room_for_breakpoint(const u8 *code)
{
	return 0;
}

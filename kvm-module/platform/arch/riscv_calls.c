// SPDX-License-Identifier: GPL-2.0-or-later
/* How a program calls and returns, for user_frames.h and user_call_sites.h. */
#include <linux/bitops.h>
#include <linux/sched.h>

#include "bytecode/user/riscv.h"
#include "kvm-module/platform/user_call_sites.h"
#include "kvm-module/platform/user_frames.h"
#include "kvm-module/platform/user_words.h"

unsigned long tapvm_link_of(struct pt_regs *regs)
{
	return regs->ra;
}

unsigned long tapvm_goroutine_of(struct pt_regs *regs, s32 where)
{
	return regs->s11;
}

unsigned long tapvm_kept_registers(const struct pt_regs *regs)
{
	return hash_words(&regs->s0, 2) + hash_words(&regs->s2, 10);
}

unsigned long tapvm_passed_registers(const struct pt_regs *regs)
{
	return hash_words(&regs->s0, 20);
}

unsigned long tapvm_stack_returned_from(struct pt_regs *regs, s32 goroutine)
{
	return tvm_port_user_return(regs->ra, regs->sp, sizeof(long)) == regs->epc ? regs->sp : 0;
}

/* The link register would have shown that. */
bool tapvm_may_come_from_longjmp(struct pt_regs *regs)
{
	return false;
}

static struct tvm_riscv_instruction instruction_before(const u8 *code, u32 size)
{
	return tvm_riscv_decode(tvm_word_at((const char *)code - 4) >> 8 * (4 - size));
}

u32 tapvm_call_sizes(const u8 *code, bool is_64_bit)
{
	u32 sizes = 0, size;

	for (size = 2; size <= 4; size += 2) {
		struct tvm_riscv_instruction found = instruction_before(code, size);

		if (found.size == size && found.link == TVM_RISCV_RA)
			sizes |= BIT(size);
	}
	return sizes;
}

u8 tapvm_proven_call_size(struct pt_regs *regs, unsigned long return_address)
{
	const unsigned long *values = (const unsigned long *)regs;
	u8 code[4], proven = 0, size;

	if (!look_at(code, return_address - sizeof(code), sizeof(code)) ||
	    hweight32(tapvm_call_sizes(code + sizeof(code), true)) < 2)
		return 0;
	for (size = 2; size <= 4; size += 2) {
		struct tvm_riscv_instruction call = instruction_before(code + sizeof(code), size);
		unsigned long base = call.flow == TVM_RISCV_JUMPS ? return_address - size :
				     call.base ? values[call.base] : 0;

		if (base + call.distance == regs->epc)
			proven += size;
	}
	return proven <= 4 ? proven : 0;
}

bool tapvm_can_probe_calls(void)
{
	return true;
}

int tapvm_room_for_breakpoint(const u8 *code)
{
	if (tvm_riscv_is_trap(tvm_word_at((const char *)code)))
		return -ENOENT;
	return tvm_riscv_is_steppable(code, TAPVM_CODE_AROUND) ? 0 : -EINVAL;
}

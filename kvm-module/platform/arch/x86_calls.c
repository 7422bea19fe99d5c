// SPDX-License-Identifier: GPL-2.0-or-later
/* How a program calls and returns, for user_frames.h and user_call_sites.h. */
#include <linux/bitops.h>
#include <linux/sched.h>
#include <linux/sizes.h>

#include "bytecode/user/steppable.h"
#include "kvm-module/platform/user_call_sites.h"
#include "kvm-module/platform/user_frames.h"
#include "kvm-module/platform/user_words.h"

#ifndef rdmsrl
#define rdmsrl rdmsrq
#endif

unsigned long tapvm_link_of(struct pt_regs *regs)
{
	return word_at(regs, regs->sp);
}

unsigned long tapvm_goroutine_of(struct pt_regs *regs, s32 where)
{
	unsigned long thread;

	if (where == TVM_GOROUTINE_REGISTER)
		return regs->r14;
	rdmsrl(MSR_FS_BASE, thread);
	return word_at(regs, thread + where);
}

unsigned long tapvm_kept_registers(const struct pt_regs *regs)
{
	/* r15 to r12, bp and bx lie together. */
	return hash_words(regs, offsetofend(struct pt_regs, bx) / sizeof(long));
}

unsigned long tapvm_passed_registers(const struct pt_regs *regs)
{
	return hash_words(regs, offsetofend(struct pt_regs, di) / sizeof(long));
}

/* The address is still below the stack. An i386 function may also have popped a hidden argument. */
unsigned long tapvm_stack_returned_from(struct pt_regs *regs, s32 goroutine)
{
	unsigned long stack;

	for (stack = regs->sp - word_size(regs); regs->sp - stack <= 8; stack -= word_size(regs))
		if (word_at(regs, stack) == regs->ip)
			return stack;
	return 0;
}

/* A register still points to the buffer, or in glibc for i386 holds the stack pointer from it. */
bool tapvm_may_come_from_longjmp(struct pt_regs *regs)
{
	struct { u64 bx, bp, r12, r13, r14, r15, sp, ip; } wide;
	struct { u32 bx, si, di, bp, sp, ip; } narrow;

	if (user_64bit_mode(regs))
		return look_at(&wide, regs->di, sizeof(wide)) && wide.ip && wide.bx == regs->bx &&
		       wide.r12 == regs->r12 && wide.r13 == regs->r13 && wide.r14 == regs->r14;
	return (regs->sp - regs->cx <= 64 && regs->ip - regs->dx + SZ_64K < SZ_128K) ||
	       (look_at(&narrow, regs->dx, sizeof(narrow)) && narrow.sp == regs->sp &&
		narrow.bx == regs->bx);
}

#define DIRECT_CALL	0xe8
#define INDIRECT_CALL	0xff
/* With one prefix. */
#define LONGEST_CALL	8

#define REX_BASE	1
#define REX_INDEX	2

/* What an indirect call goes through: its ModRM byte and what follows that. */
struct operand {
	u8 mode, base, scale, index, offset_size, size;
	bool has_index;
};

static struct operand operand_at(const u8 *code)
{
	struct operand operand = { .mode = code[0] >> 6, .base = code[0] & 7 };

	operand.has_index = operand.mode != 3 && operand.base == 4;
	if (operand.has_index) {
		operand.scale = code[1] >> 6;
		operand.index = code[1] >> 3 & 7;
		operand.base = code[1] & 7;
	}
	if (operand.mode == 1)
		operand.offset_size = 1;
	else if (operand.mode == 2 || (!operand.mode && operand.base == 5))
		operand.offset_size = 4;
	operand.size = 1 + operand.has_index + operand.offset_size;
	return operand;
}

static bool is_rex(u8 byte)
{
	return byte >> 4 == 4;
}

/* A call means the same without any other prefix, so a breakpoint can go behind that. */
static bool changes_operand(u8 prefix, bool is_64_bit)
{
	/* The segments fs and gs, and the two sizes. */
	return (prefix & 0xfc) == 0x64 ||
	       (is_64_bit && is_rex(prefix) && prefix & (REX_BASE | REX_INDEX));
}

u32 tapvm_call_sizes(const u8 *code, bool is_64_bit)
{
	u32 sizes = code[-5] == DIRECT_CALL ? BIT(5) : 0;
	int size;

	for (size = 2; size < LONGEST_CALL; size++) {
		const u8 *call = code - size;

		if (call[0] != INDIRECT_CALL || (call[1] & 0x38) != 0x10 ||
		    operand_at(call + 1).size != size - 1)
			continue;
		sizes |= BIT(size) | (changes_operand(call[-1], is_64_bit) ? BIT(size + 1) : 0);
	}
	return sizes;
}

/* By its number in an instruction, and as it was before the call. */
static unsigned long register_at_call(struct pt_regs *regs, u32 number)
{
	const unsigned long values[] = {
		regs->ax, regs->cx, regs->dx, regs->bx, regs->sp + word_size(regs), regs->bp,
		regs->si, regs->di, regs->r8, regs->r9, regs->r10, regs->r11, regs->r12, regs->r13,
		regs->r14, regs->r15,
	};

	return values[number];
}

static unsigned long as_address(struct pt_regs *regs, unsigned long value)
{
	return user_64bit_mode(regs) ? value : (u32)value;
}

/* 0 if it cannot be told. */
static unsigned long target_of(struct pt_regs *regs, const u8 *call, const u8 *end,
			       unsigned long return_address)
{
	s32 wide_offset = tvm_word_at((const char *)end - 4);
	u8 rex = is_rex(*call) ? *call++ : 0, index;
	unsigned long value, target = 0;
	struct operand operand;

	if (*call != INDIRECT_CALL)
		return *call == DIRECT_CALL ? return_address + wide_offset : 0;
	operand = operand_at(call + 1);
	value = register_at_call(regs, operand.base | (rex & REX_BASE ? 8 : 0));
	if (operand.mode == 3)
		return value;
	if (!operand.mode && operand.offset_size)
		value = user_64bit_mode(regs) && !operand.has_index ? return_address : 0;
	index = operand.index | (rex & REX_INDEX ? 8 : 0);
	if (operand.has_index && index != 4)
		value += register_at_call(regs, index) << operand.scale;
	if (operand.offset_size)
		value += operand.offset_size == 1 ? (s8)end[-1] : wide_offset;
	return look_at(&target, as_address(regs, value), word_size(regs)) ? target : 0;
}

u8 tapvm_proven_call_size(struct pt_regs *regs, unsigned long return_address)
{
	u8 code[LONGEST_CALL + 1] = {}, *end = code + LONGEST_CALL, proven = 0;
	unsigned long sizes, size;

	if (!look_at(code, return_address - LONGEST_CALL, LONGEST_CALL))
		return 0;
	sizes = tapvm_call_sizes(end, user_64bit_mode(regs));
	if (hweight32(sizes) < 2)
		return 0;
	for_each_set_bit(size, &sizes, LONGEST_CALL + 1) {
		if (as_address(regs, target_of(regs, end - size, end, return_address)) != regs->ip)
			continue;
		if (proven)
			return 0;
		proven = size;
	}
	return proven;
}

/* It would push the return address on one stack only. */
bool tapvm_can_probe_calls(void)
{
#ifdef CONFIG_X86_USER_SHADOW_STACK
	return !current->thread.features;
#else
	return true;
#endif
}

int tapvm_room_for_breakpoint(const u8 *code)
{
	/* After any number of 0x66, the long no-op that aligns a loop. Its prefix bars a uprobe. */
	static const u8 padding[] = { 0x2e, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0 };
	/* Linux 6.18 turns a uprobe on this one into a call, which overwrites the address. */
	static const u8 short_padding[] = { 0x0f, 0x1f, 0x44, 0, 0 };
	u32 start = memcmp(code, short_padding, sizeof(short_padding)) ? 0 : sizeof(short_padding);
	u32 at = start;

	while (at + sizeof(padding) <= TAPVM_CODE_AROUND) {
		if (code[at] == 0x66)
			at++;
		else if (!memcmp(code + at, padding, sizeof(padding)))
			start = at += sizeof(padding);
		else
			break;
	}
	/* int3 and hlt */
	if (code[0] == 0xcc || code[0] == 0xf4)
		return -ENOENT;
	return tvm_x86_is_steppable(code + start, TAPVM_CODE_AROUND - start) ? start : -EINVAL;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/bitops.h>
#include <linux/hash.h>
#include <linux/sched.h>
#include <linux/sizes.h>
#include <linux/uaccess.h>

#include "bytecode/platform/port.h"
#include "kvm-module/platform/user_frames.h"
#include "kvm-module/platform/user_words.h"

#ifdef CONFIG_ARM
#define stack_of(regs)	((regs)->ARM_sp)
#else
#define stack_of(regs)	((regs)->sp)
#endif

/* ARM's r0 to pc, with which its pt_regs starts. */
#define POPPABLE 16

static unsigned long word_at(struct pt_regs *regs, unsigned long address)
{
	unsigned long word = 0;

	return copy_from_user(&word, (void __user *)address, word_size(regs)) ? 0 : word;
}

static unsigned long hash_words(const void *start, u32 count)
{
	const unsigned long *words = start;
	unsigned long hash = 0;

	while (count--)
		hash = (hash ^ *words++) * GOLDEN_RATIO_PRIME;
	return hash;
}

#if defined(CONFIG_X86)
#define link_of(regs)		word_at(regs, (regs)->sp)
#define CALL_PUSHES(regs)	word_size(regs)
#ifndef rdmsrl
#define rdmsrl rdmsrq
#endif

static unsigned long goroutine_of(struct pt_regs *regs, s32 where)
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
#elif defined(CONFIG_ARM64)
#define link_of(regs)		procedure_link_pointer(regs)
#define CALL_PUSHES(regs)	0
#define goroutine_of(task_regs, where) ((task_regs)->regs[28])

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
	return tvm_port_user_return(link_of(regs), regs->sp, sizeof(long)) == regs->pc ? regs->sp : 0;
}

/* The link register would have shown that. */
bool tapvm_may_come_from_longjmp(struct pt_regs *regs)
{
	return false;
}
#else
#define link_of(regs)		((regs)->ARM_lr)
#define CALL_PUSHES(regs)	0
#define goroutine_of(regs, where) ((regs)->ARM_r10)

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

	return goroutine || link_of(regs) == pc || word_at(regs, stack - 4) == pc ||
	       word_at(regs, stack - 8) == pc ? stack : 0;
}

/* Each C library reads the buffer through ip, so r4 to r11 lie a little below where that points. */
bool tapvm_may_come_from_longjmp(struct pt_regs *regs)
{
	unsigned long below[32];
	u32 at;

	if (link_of(regs) == regs->ARM_pc || regs->ARM_sp - regs->ARM_ip < PAGE_SIZE ||
	    !look_at(below, regs->ARM_ip - sizeof(below), sizeof(below)))
		return false;
	for (at = 0; at + 8 <= ARRAY_SIZE(below); at++)
		if (!memcmp(&below[at], &regs->ARM_r4, 8 * sizeof(long)))
			return true;
	return false;
}
#endif

struct tapvm_frame tapvm_frame_at(struct pt_regs *regs, s32 goroutine, unsigned long stack)
{
	/* A goroutine starts with the bounds of its stack. C code in a Go program may be on another. */
	unsigned long bounds = goroutine ? goroutine_of(regs, goroutine) : 0;
	unsigned long top = bounds ? word_at(regs, bounds + sizeof(long)) : 0;

	if (stack < top && stack >= word_at(regs, bounds))
		return (struct tapvm_frame){ current->tgid, bounds, top - stack };
	return (struct tapvm_frame){ current->tgid, 0, stack };
}

unsigned long tapvm_entry_stack(struct pt_regs *regs, const struct tvm_exit *exit)
{
	return user_stack_pointer(regs) + (CALL_PUSHES(regs) ? 0 : exit->rise);
}

unsigned long tapvm_callees_stack(struct pt_regs *regs)
{
	return user_stack_pointer(regs) - CALL_PUSHES(regs);
}

/* Without a signature, and as it was before another tracer replaced it. */
static unsigned long plain_address(struct pt_regs *regs, unsigned long address, unsigned long stack)
{
	return tvm_port_user_return(address, stack + CALL_PUSHES(regs), word_size(regs));
}

unsigned long tapvm_return_address(struct pt_regs *regs, bool *is_thumb)
{
	unsigned long address = link_of(regs);

	*is_thumb = IS_ENABLED(CONFIG_ARM) && address & 1;
	return plain_address(regs, address, user_stack_pointer(regs));
}

void tapvm_pretend_return(struct pt_regs *regs, const struct tvm_exit *exit)
{
	unsigned long stack = user_stack_pointer(regs), entry_stack = tapvm_entry_stack(regs, exit);
	unsigned long pops = IS_ENABLED(CONFIG_ARM) ? exit->pops : 0, popped = 0;
	u32 number;

	instruction_pointer_set(regs, link_of(regs));
	for_each_set_bit(number, &pops, POPPABLE)
		((unsigned long *)regs)[number] = word_at(regs, stack + sizeof(long) * popped++);
	instruction_pointer_set(regs, plain_address(regs, instruction_pointer(regs), entry_stack));
	stack_of(regs) = stack + exit->rise;
}

void tapvm_unpretend_return(struct pt_regs *regs, const struct tvm_exit *exit,
			    struct pt_regs *before)
{
	unsigned long pops = IS_ENABLED(CONFIG_ARM) ? exit->pops : 0;
	u32 number;

	for_each_set_bit(number, &pops, POPPABLE)
		((unsigned long *)regs)[number] = ((unsigned long *)before)[number];
	instruction_pointer_set(regs, instruction_pointer(before));
	stack_of(regs) = stack_of(before);
}

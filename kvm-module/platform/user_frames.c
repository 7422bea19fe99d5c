// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/bitops.h>
#include <linux/sched.h>

#include "bytecode/platform/port.h"
#include "kvm-module/platform/user_frames.h"
#include "kvm-module/platform/user_words.h"

/* ARM's r0 to pc, with which its pt_regs starts. */
#define POPPABLE 16

struct tapvm_frame tapvm_frame_at(struct pt_regs *regs, s32 goroutine, unsigned long stack)
{
	/* A goroutine starts with the bounds of its stack. C code in a Go program may be on another. */
	unsigned long bounds = goroutine ? tapvm_goroutine_of(regs, goroutine) : 0;
	unsigned long top = bounds ? word_at(regs, bounds + sizeof(long)) : 0;

	if (stack < top && stack >= word_at(regs, bounds))
		return (struct tapvm_frame){ current->tgid, bounds, top - stack };
	return (struct tapvm_frame){ current->tgid, 0, stack };
}

unsigned long tapvm_entry_stack(struct pt_regs *regs, const struct tvm_exit *exit)
{
	return user_stack_pointer(regs) + (TAPVM_CALL_PUSHES(word_size(regs)) ? 0 : exit->rise);
}

unsigned long tapvm_callees_stack(struct pt_regs *regs)
{
	return user_stack_pointer(regs) - TAPVM_CALL_PUSHES(word_size(regs));
}

/* Without a signature, and as it was before another tracer replaced it. */
static unsigned long plain_address(struct pt_regs *regs, unsigned long address, unsigned long stack)
{
	return tvm_port_user_return(address, stack + TAPVM_CALL_PUSHES(word_size(regs)), word_size(regs));
}

unsigned long tapvm_return_address(struct pt_regs *regs, bool *is_thumb)
{
	unsigned long address = tapvm_link_of(regs);

	*is_thumb = IS_ENABLED(CONFIG_ARM) && address & 1;
	return plain_address(regs, address, user_stack_pointer(regs));
}

void tapvm_pretend_return(struct pt_regs *regs, const struct tvm_exit *exit)
{
	unsigned long stack = user_stack_pointer(regs), entry_stack = tapvm_entry_stack(regs, exit);
	unsigned long pops = IS_ENABLED(CONFIG_ARM) ? exit->pops : 0, popped = 0;
	u32 number;

	instruction_pointer_set(regs, tapvm_link_of(regs));
	for_each_set_bit(number, &pops, POPPABLE)
		((unsigned long *)regs)[number] = word_at(regs, stack + sizeof(long) * popped++);
	instruction_pointer_set(regs, plain_address(regs, instruction_pointer(regs), entry_stack));
	tapvm_stack_register(regs) = stack + exit->rise;
}

void tapvm_unpretend_return(struct pt_regs *regs, const struct tvm_exit *exit,
			    struct pt_regs *before)
{
	unsigned long pops = IS_ENABLED(CONFIG_ARM) ? exit->pops : 0;
	u32 number;

	for_each_set_bit(number, &pops, POPPABLE)
		((unsigned long *)regs)[number] = ((unsigned long *)before)[number];
	instruction_pointer_set(regs, instruction_pointer(before));
	tapvm_stack_register(regs) = tapvm_stack_register(before);
}

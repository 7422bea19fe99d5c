// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/sched.h>
#include <linux/sched/task_stack.h>

#include "bytecode/platform/port.h"
#include "kvm-module/platform/arch.h"

static bool has_floats(void)
{
	return IS_ENABLED(CONFIG_FPU) && (task_pt_regs(current)->status & SR_FS) != SR_FS_OFF;
}

/*
 * A running task's registers are always in the CPU, and only recent kernels export a way to save
 * them. The assembler is not told of floating point, so this spells out fsd.
 */
void tapvm_save_floats(void)
{
	if (!has_floats())
		return;
	preempt_disable();
	csr_set(CSR_STATUS, SR_FS);
	asm volatile(".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
		     ".insn s 0x27, 3, x\\n, 8 * \\n(%0)\n"
		     ".endr"
		     : : "r"(current->thread.fstate.f) : "memory");
	csr_clear(CSR_STATUS, SR_FS);
	preempt_enable();
}

bool tvm_port_float_word(u32 index, u64 *word)
{
	if (!has_floats() || index >= ARRAY_SIZE(current->thread.fstate.f))
		return false;
	*word = current->thread.fstate.f[index];
	return true;
}

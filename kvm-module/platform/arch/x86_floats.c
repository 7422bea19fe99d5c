// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/sched.h>
#include <asm/fpu/api.h>

#include "bytecode/platform/port.h"
#include "kvm-module/platform/arch.h"

void tapvm_save_floats(void)
{
	kernel_fpu_begin_mask(0);
	kernel_fpu_end();
}

bool tvm_port_float_word(u32 index, u64 *word)
{
	const union fpregs_state *saved = &current->thread.fpu.fpstate->regs;

	if (index >= sizeof(saved->fxsave.xmm_space) / sizeof(*word))
		return false;
	memcpy(word, &saved->fxsave.xmm_space[2 * index], sizeof(*word));
	/* XSAVE does not write registers that are all zero. */
	if (boot_cpu_has(X86_FEATURE_XSAVE) && !(saved->xsave.header.xfeatures & XFEATURE_MASK_SSE))
		*word = 0;
	return true;
}

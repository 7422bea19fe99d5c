// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/sched.h>
#include <asm/fpu/api.h>

#include "bytecode/platform/port.h"
#include "kvm-module/platform/arch.h"
#include "kvm-module/platform/compat.h"

void tapvm_save_floats(void)
{
	kernel_fpu_begin_mask(0);
	kernel_fpu_end();
}

static const union fpregs_state *saved_floats(void)
{
#if !TAPVM_HAS(X86_THREAD_FPU)
	/* As x86_task_fpu(), which a kernel that checks its use does not export. */
	return &((const struct fpu *)(current + 1))->fpstate->regs;
#elif TAPVM_HAS(X86_FPSTATE)
	return &current->thread.fpu.fpstate->regs;
#else
	return &current->thread.fpu.state;
#endif
}

bool tvm_port_float_word(u32 index, u64 *word)
{
	const union fpregs_state *saved = saved_floats();

	if (index >= sizeof(saved->fxsave.xmm_space) / sizeof(*word))
		return false;
	memcpy(word, &saved->fxsave.xmm_space[2 * index], sizeof(*word));
	/* XSAVE does not write registers that are all zero. */
	if (boot_cpu_has(X86_FEATURE_XSAVE) && !(saved->xsave.header.xfeatures & XFEATURE_MASK_SSE))
		*word = 0;
	return true;
}

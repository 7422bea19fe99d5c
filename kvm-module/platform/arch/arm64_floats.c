// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/sched.h>
#include <asm/fpsimd.h>
#include <asm/neon.h>

#include "bytecode/platform/port.h"
#include "kvm-module/platform/arch.h"

void tapvm_save_floats(void)
{
	if (!system_supports_fpsimd())
		return;
	kernel_neon_begin();
	kernel_neon_end();
}

bool tvm_port_float_word(u32 index, u64 *word)
{
	struct thread_struct *thread = &current->thread;
	const char *saved = (const char *)thread->uw.fpsimd_state.vregs;
	size_t size = sizeof(thread->uw.fpsimd_state.vregs[0]);

	if (!system_supports_fpsimd() || index / 2 >= ARRAY_SIZE(thread->uw.fpsimd_state.vregs))
		return false;
	/* Outside a system call, a task that uses scalable vectors has those saved instead. */
	if (test_thread_flag(TIF_SVE) || thread_sm_enabled(thread)) {
		saved = thread->sve_state;
		size = thread_get_cur_vl(thread);
	}
	if (!saved)
		return false;
	memcpy(word, saved + index / 2 * size + index % 2 * sizeof(*word), sizeof(*word));
	return true;
}

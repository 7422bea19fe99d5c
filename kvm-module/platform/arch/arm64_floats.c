// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/sched.h>
#include <asm/fpsimd.h>
#include <asm/neon.h>

#include "bytecode/platform/port.h"
#include "kvm-module/platform/arch.h"

#if !TAPVM_HAS(ARM64_STREAMING)
#define thread_sm_enabled(thread)	false
#define thread_get_cur_vl(thread)	((thread)->sve_vl)
#endif

#if !TAPVM_HAS(ARM64_NEON_BUFFER)
#define kernel_neon_begin(buffer)	kernel_neon_begin()
#define kernel_neon_end(buffer)		kernel_neon_end()
#endif

void tapvm_save_floats(void)
{
	/* For the kernel's own values, should the task be preempted. */
	struct user_fpsimd_state buffer __maybe_unused;

	if (!system_supports_fpsimd())
		return;
	kernel_neon_begin(&buffer);
	kernel_neon_end(&buffer);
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
		saved = (const char *)thread->sve_state;
		size = thread_get_cur_vl(thread);
	}
	if (!saved)
		return false;
	memcpy(word, saved + index / 2 * size + index % 2 * sizeof(*word), sizeof(*word));
	return true;
}

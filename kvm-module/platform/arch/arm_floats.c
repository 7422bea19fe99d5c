// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/sched.h>
#include <asm/hwcap.h>
#include <asm/thread_notify.h>

#include "bytecode/platform/port.h"
#include "kvm-module/platform/arch.h"

/*
 * The registers are saved lazily, and nothing exported tells whose they are. But the kernel saves
 * the current task's in order to copy them to a child, so this names one that is never read.
 */
void tapvm_save_floats(void)
{
	static struct thread_info child;

	if (IS_ENABLED(CONFIG_VFP))
		thread_notify(THREAD_NOTIFY_COPY, &child);
}

bool tvm_port_float_word(u32 index, u64 *word)
{
	const struct vfp_hard_struct *saved = &current_thread_info()->vfpstate.hard;

	if (!IS_ENABLED(CONFIG_VFP) || !(elf_hwcap & HWCAP_VFP) || index >= ARRAY_SIZE(saved->fpregs))
		return false;
	*word = saved->fpregs[index];
	return true;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/sched/signal.h>

#include "kvm-module/probes/lifetimes.h"
#include "kvm-module/probes/user_sites.h"

bool tapvm_site_wants(const struct tapvm_user_site *site, struct mm_struct *mm)
{
	const struct tapvm_selector *selector = &site->selector;
	struct task_struct *process, *task;
	bool is_selected = false, is_owned = false;

	if (mm == current->mm)
		return tapvm_site_wants_current(site);
	if (selector->program && !tapvm_runs(mm, selector->program))
		return false;
	if (!selector->pid && !selector->family)
		return true;
	rcu_read_lock();
	for_each_process_thread(process, task) {
		if (READ_ONCE(task->mm) != mm)
			continue;
		is_owned = true;
		is_selected |= tapvm_selects_id(selector, task->tgid);
	}
	rcu_read_unlock();
	/* A child that is still being forked is in no list. */
	return is_selected || !is_owned;
}

bool tapvm_site_run(const struct tapvm_user_site *site, const struct tvm_probe *handler,
		    struct pt_regs *regs, unsigned long address, char *slots)
{
	const struct tapvm_lifetimes *lifetimes = READ_ONCE(site->attachment.probes->lifetimes);
	struct tvm_user_hit hit = {
		.file = (unsigned long)site->inode,
		.base = address - (unsigned long)site->attachment.site->spread,
		.address = address,
	};

	if (IS_ENABLED(CONFIG_HAVE_SYSCALL_TRACEPOINTS) && unlikely(lifetimes))
		tapvm_announce_task(lifetimes);
	return tapvm_hit(handler, regs, slots, &hit);
}

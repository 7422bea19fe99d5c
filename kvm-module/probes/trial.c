// SPDX-License-Identifier: GPL-2.0-or-later
#include "kvm-module/probes/trial.h"

static TAPVM_UPROBE_HANDLER(ignore_hit, consumer, regs)
{
	return 0;
}

static TAPVM_UPROBE_FILTER(is_loaders, consumer, mm)
{
	return mm == container_of(consumer, struct tapvm_trial, uprobe.consumer)->loader;
}

int tapvm_try_breakpoint(struct tapvm_trial *trial, const struct tapvm_uprobe *at, loff_t semaphore)
{
	int error;

	trial->loader = current->mm;
	trial->uprobe.inode = at->inode;
	trial->uprobe.offset = at->offset;
	trial->uprobe.consumer.handler = ignore_hit;
	trial->uprobe.consumer.filter = is_loaders;
	error = tapvm_uprobe_add(&trial->uprobe, semaphore);
	if (!error)
		tapvm_uprobe_remove(&trial->uprobe);
	return error;
}

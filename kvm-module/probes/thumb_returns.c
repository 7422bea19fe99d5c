// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/slab.h>

#include "kvm-module/platform/compat.h"
#include "kvm-module/probes/files.h"
#include "kvm-module/probes/thumb_returns.h"

struct keeper {
	struct keeper *next;
	struct path path;
	struct tapvm_uprobe uprobe;
};

static struct keeper *keepers;
static DEFINE_MUTEX(keepers_lock);

static int on_kept_return(struct uprobe_consumer *consumer, unsigned long function,
			  struct pt_regs *regs)
{
	tapvm_mend_thumb_return(regs);
	return 0;
}

static TAPVM_UPROBE_FILTER(wants_no_breakpoint, consumer, mm)
{
	return false;
}

static void add_keeper(const struct tapvm_file *file, loff_t offset)
{
	struct keeper *keeper = kzalloc(sizeof(*keeper), GFP_KERNEL | __GFP_NOFAIL);

	keeper->uprobe.inode = file->inode;
	keeper->uprobe.offset = offset;
	keeper->uprobe.consumer.ret_handler = on_kept_return;
	keeper->uprobe.consumer.filter = wants_no_breakpoint;
	if (tapvm_uprobe_add(&keeper->uprobe, 0)) {
		kfree(keeper);
		return;
	}
	keeper->path = file->path;
	path_get(&keeper->path);
	keeper->next = keepers;
	keepers = keeper;
}

void tapvm_keep_thumb_returns(const struct tapvm_file *file, loff_t offset)
{
	const struct keeper *keeper;

	mutex_lock(&keepers_lock);
	for (keeper = keepers; keeper; keeper = keeper->next)
		if (keeper->uprobe.inode == file->inode && keeper->uprobe.offset == offset)
			break;
	if (!keeper)
		add_keeper(file, offset);
	mutex_unlock(&keepers_lock);
}

void tapvm_thumb_returns_exit(void)
{
	while (keepers) {
		struct keeper *keeper = keepers;

		keepers = keeper->next;
		tapvm_uprobe_remove(&keeper->uprobe);
		tapvm_uprobes_sync();
		path_put(&keeper->path);
		kfree(keeper);
	}
}

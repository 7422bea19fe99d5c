/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A site in a program or library: which processes it is for, and how its handlers are run. */
#ifndef TAPVM_USER_SITES_H
#define TAPVM_USER_SITES_H

#include "kvm-module/hits/hit.h"
#include "kvm-module/probes/selection.h"

struct tapvm_user_site {
	struct tapvm_attachment attachment;
	struct tapvm_selector selector;
	struct inode *inode;
	/* Empty if it has none. */
	struct tvm_bytes exits;
	s32 goroutine;
	/* One of its exits has no known end. */
	bool may_leave;
	/* All its breakpoints are in place. */
	bool is_armed;
};

/* Breakpoints are shared with other sites and tracers, and a fork copies them. */
static __always_inline bool tapvm_site_wants_current(const struct tapvm_user_site *site)
{
	return tapvm_selects(&site->selector, current) && !tapvm_is_loader(site->attachment.machine);
}

static inline bool tapvm_sites_select_alike(const struct tapvm_user_site *one,
					    const struct tapvm_user_site *other)
{
	return one->attachment.site->module == other->attachment.site->module;
}

/* `address` is the site's own. Returns whether the handler ran to its end. */
bool tapvm_site_run(const struct tapvm_user_site *site, const struct tvm_probe *handler,
		    struct pt_regs *regs, unsigned long address, char *slots);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A site is bound to one file. This notices when a process that it is for runs another file of that
 * name, as after an upgrade or in a new container, so that the missing hits can be reported.
 */
#ifndef TAPVM_OTHER_COPIES_H
#define TAPVM_OTHER_COPIES_H

#include "kvm-module/probes/selection.h"

/* Covers the site's file and its program. Returns 0 or an error number. */
int tapvm_watch_for_copies(const struct tapvm_selector *selector);
/* Once every site is attached. */
void tapvm_copies_start(struct tapvm_probes *probes);
/* Sets `other_copy_of` in the sites' attachments. */
void tapvm_copies_finish(struct tapvm_probes *probes);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Perf events that each thread counts for itself, from its first hit in a program, for @perf. */
#ifndef TAPVM_COUNTERS_H
#define TAPVM_COUNTERS_H

#include "kvm-module/probes/probes.h"

struct perf_event_attr;

/* Before any uprobe is attached. The attributes must last. Returns 0 or an error number. */
int tapvm_add_counter(struct tapvm_attachment *attachment, struct perf_event_attr *attributes);

/* The current thread's counts, which hold until its next call; NULL if out of memory. May sleep. */
const struct tvm_counts *tapvm_read_counters(struct tapvm_counters *counters);

/* Once no uprobe's handler can run. */
void tapvm_release_counters(struct tapvm_probes *probes);

#endif

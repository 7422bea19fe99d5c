/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The processes that -c, -x, --cgroup and --name choose, kept up to date as tasks come and go. */
#ifndef TAPVM_TARGETS_H
#define TAPVM_TARGETS_H

#include <linux/bitops.h>
#include <linux/spinlock.h>

#include "bytecode/runtime/machine.h"
#include "kvm-module/tapvm.h"

/* The kinds of enum tapvm_target_kind that choose processes. */
#define TAPVM_TARGET_SETS (TAPVM_TARGET_NAME + 1)

struct tapvm_rule;

struct tapvm_targets {
	/* For each kind that was given, a bit for each process id. */
	unsigned long *sets[TAPVM_TARGET_SETS];
	struct tapvm_rule *rules[TAPVM_TARGET_SETS];
	/* Those that had a wanted name before they last changed it, as exec does. */
	unsigned long *had_name;
	/* Makes one step of finding out a process's bit and writing it. Hits do not take it. */
	raw_spinlock_t lock;
	u32 rule_count;
	/* What target() gives outside the targets: a process id, or -1. */
	s32 first;
	struct tvm_targets answers;
};

void tapvm_targets_init(struct tapvm_targets *targets);
/* Ids and descriptors are the calling task's. Both return 0 or an error number. */
int tapvm_targets_add(struct tapvm_targets *targets, const struct tapvm_target *target);
/* Adds the process of `parameters`, and turns its id into that of the whole machine. */
int tapvm_targets_settle(struct tapvm_targets *targets, struct tvm_parameters *parameters);
/* Starts to follow them, if the program has a use for that. */
bool tapvm_targets_follow(struct tapvm_targets *targets, struct tvm_machine *machine,
			  struct tvm_refusal *refusal);
/* Before the machine is destroyed. */
void tapvm_targets_unfollow(struct tapvm_targets *targets);
void tapvm_targets_release(struct tapvm_targets *targets);

/* A clear bit for each task id, as long as the machine lasts; NULL if there is no memory. */
unsigned long *tapvm_task_bits(struct tvm_machine *machine);

/* Whether a process can become one at any moment, by taking a name or entering a cgroup. */
static inline bool tapvm_targets_are_open(const struct tapvm_targets *targets)
{
	return targets->rules[TAPVM_TARGET_CGROUP] || targets->rules[TAPVM_TARGET_NAME];
}

static inline bool tapvm_is_in_set(const struct tapvm_targets *targets, u32 kind, u32 tgid)
{
	return targets->sets[kind] && test_bit(tgid, targets->sets[kind]);
}

static inline bool tapvm_is_target(const struct tapvm_targets *targets, u32 tgid)
{
	return tapvm_is_in_set(targets, TAPVM_TARGET_PROCESS, tgid) ||
	       tapvm_is_in_set(targets, TAPVM_TARGET_CGROUP, tgid) ||
	       tapvm_is_in_set(targets, TAPVM_TARGET_NAME, tgid);
}

/* For a process that has just changed its program. */
static inline bool tapvm_was_target(const struct tapvm_targets *targets, u32 tgid)
{
	return tapvm_is_in_set(targets, TAPVM_TARGET_PROCESS, tgid) ||
	       tapvm_is_in_set(targets, TAPVM_TARGET_CGROUP, tgid) ||
	       (targets->had_name && test_bit(tgid, targets->had_name));
}

#endif

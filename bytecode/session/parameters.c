// SPDX-License-Identifier: GPL-2.0-or-later
/* The limits that a script can set: their defaults, and the caps that it cannot pass. */
#include "bytecode/format/refusal.h"
#include "bytecode/session/parameters.h"

#define MIN_RING_SIZE	(16U << 10)
#define MAX_RING_SIZE	(256U << 20)

void tvm_default_parameters(struct tvm_parameters *parameters)
{
	bool large = sizeof(long) == 8;

	*parameters = (struct tvm_parameters){
		.string_size = large ? 512 : 256,
		.map_entries = 2048,
		.nesting = 10,
		.actions = 1000,
		.actions_alone = 10000000,
		.skipped = 100,
		.backtrace_depth = 20,
		.lock_wait_us = 1000000,
		.overload_percent = 80,
		.ring_size = large ? 4 << 20 : 1 << 20,
	};
}

static void bound(u32 *value, u32 least, u32 most)
{
	*value = clamp_t(u32, *value, least, most);
}

bool tvm_bound_parameters(struct tvm_parameters *parameters, struct tvm_refusal *refusal)
{
	u32 unknown = parameters->flags & ~(TVM_RUN_TIMING | TVM_RUN_TRACE_LOADER | TVM_RUN_GURU |
					    TVM_RUN_GROWING_ARRAYS | TVM_RUN_SUPPLIED_TABLES);
	u32 i;

	for (i = 0; i < ARRAY_SIZE(parameters->reserved); i++)
		unknown |= parameters->reserved[i];
	if (unknown || parameters->engine >= TVM_ENGINES)
		return tvm_refuse(refusal, TVM_RULE_UNSUPPORTED,
				  "the loader asks for something that only a newer runtime has");
	parameters->name[sizeof(parameters->name) - 1] = 0;
	bound(&parameters->string_size, TVM_TASK_NAME_SIZE, 65536);
	bound(&parameters->map_entries, 1, TVM_MAX_CAPACITY);
	bound(&parameters->nesting, 0, 4096);
	bound(&parameters->actions, 1, TVM_MAX_HIT_ACTIONS);
	bound(&parameters->actions_alone, 1, ~0U);
	if (!parameters->actions_timer)
		parameters->actions_timer = 10 * parameters->actions;
	bound(&parameters->actions_timer, 1, TVM_MAX_HIT_ACTIONS);
	bound(&parameters->backtrace_depth, 1, 256);
	bound(&parameters->lock_wait_us, 0, 2000000);
	bound(&parameters->overload_percent, 0, 100);
	bound(&parameters->ring_size, MIN_RING_SIZE, MAX_RING_SIZE);
	return true;
}

void tvm_size_rings(struct tvm_machine *machine)
{
	u32 least = max_t(u32, 4 * machine->largest_item, MIN_RING_SIZE);
	u32 size = 1U << fls64(max_t(u32, machine->parameters.ring_size, least) - 1);

	/* With many CPUs or little memory, smaller rings are better than no script. */
	while (size / 2 >= least && (u64)size * machine->host.cpus > machine->host.memory_limit / 2)
		size /= 2;
	machine->parameters.ring_size = size;
}

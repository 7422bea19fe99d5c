// SPDX-License-Identifier: GPL-2.0-or-later
/* Intrinsics about the processes that were chosen to be traced. */
#include "bytecode/intrinsics/intrinsics.h"

/* The search looks at a bit for each id that it passes. */
#define MOST_IDS	(4U << 20)
#define IDS_IN_A_STEP	8192

TVM_DEFINE_INTRINSIC(target)
{
	const struct tvm_machine *machine = context->machine;

	if (tvm_has_several_targets(&machine->host))
		return tvm_give(result, machine->host.targets->current_one(machine->host.targets));
	return tvm_give(result, machine->parameters.target_pid);
}

TVM_DEFINE_INTRINSIC(is_target)
{
	const struct tvm_targets *targets = context->machine->host.targets;

	if (!targets)
		return tvm_needs_kernel(context, "the target set");
	return tvm_give(result, targets->has(targets, tvm_int_argument(context, 0)));
}

TVM_DEFINE_INTRINSIC(next_target)
{
	const struct tvm_targets *targets = context->machine->host.targets;
	u32 from, next;

	if (!targets)
		return tvm_needs_kernel(context, "the target set");
	from = min_t(u64, tvm_int_argument(context, 0), MOST_IDS);
	next = targets->next(targets, from);
	tvm_give(result, next);
	return tvm_spend(context, ((next ?: MOST_IDS) - from) / IDS_IN_A_STEP);
}

TVM_DEFINE_INTRINSIC(parent_of)
{
	if (tvm_port_look_up(TVM_LOOKUP_PARENT, tvm_int_argument(context, 0), result))
		return TVM_OK;
	return tvm_fail(context, "cannot find a task outside the kernel, or while this CPU is idle");
}

TVM_DEFINE_INTRINSIC(viewpoint)
{
	const struct tvm_targets *targets = context->machine->host.targets;

	if (!targets)
		return tvm_needs_kernel(context, "a namespace");
	return tvm_give(result, (unsigned long)targets->viewpoint[!!tvm_int_argument(context, 0)]);
}

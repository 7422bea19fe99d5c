// SPDX-License-Identifier: GPL-2.0-or-later
/* Bounds the work of one handler. */
#include "bytecode/runtime/state.h"

/* Whatever its budget, a hit keeps its CPU for no longer than this, and one instruction's steps. */
#define MAX_HIT_NS		2000000000ULL
#define MAX_STEPS_AT_ONCE	(1U << 25)

static enum tvm_outcome exhausted(struct tvm_context *context, enum tvm_error_code code,
				  const char *reason)
{
	tvm_fail_as(context, code, "%s", reason);
	return TVM_EXHAUSTED;
}

static enum tvm_outcome check_time(struct tvm_context *context, u64 steps)
{
	const struct tvm_host *host = &context->machine->host;

	if (context->pending & TVM_RUNS_ALONE)
		return host->breathe(host->owner) ? TVM_OK : TVM_ABORTED;
	if (steps > MAX_STEPS_AT_ONCE || tvm_port_stopwatch_ns() > context->deadline_ns)
		return exhausted(context, TVM_CODE_TIME, "handler would keep its CPU for too long");
	return TVM_OK;
}

static u64 whole_budget(const struct tvm_context *context)
{
	const struct tvm_probe *probe = context->probe;

	return probe->reports ? probe->steps * READ_ONCE(context->machine->growth_factor) : probe->steps;
}

enum tvm_outcome tvm_refill(struct tvm_context *context, u64 steps)
{
	u64 left;

	if (!(context->pending & TVM_REFILLED)) {
		context->pending |= TVM_REFILLED;
		context->reserve = whole_budget(context) - context->probe->first_slice;
		context->deadline_ns = tvm_port_stopwatch_ns() + MAX_HIT_NS;
	}
	left = context->reserve + context->budget;
	if (steps > left)
		return exhausted(context, TVM_CODE_ACTIONS, "MAXACTION exceeded");
	left -= steps;
	context->budget = min_t(u64, left, TVM_BUDGET_SLICE);
	context->reserve = left - context->budget;
	return check_time(context, steps);
}

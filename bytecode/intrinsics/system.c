// SPDX-License-Identifier: GPL-2.0-or-later
/* checkpatch-ignore: COMPLEX_MACRO */
/* Intrinsics about the current task, the machine and its clocks. */
#include "bytecode/intrinsics/intrinsics.h"
#include "bytecode/runtime/print.h"

enum tvm_outcome tvm_needs_kernel(struct tvm_context *context, const char *what)
{
	return tvm_fail(context, "%s is not available in the user-space runtime", what);
}

static enum tvm_outcome give_fact(struct tvm_context *context, s64 *result, enum tvm_fact fact,
				  const char *name)
{
	return tvm_port_fact(fact, result) ? TVM_OK : tvm_needs_kernel(context, name);
}

#define TVM_FACT(name, fact) \
	TVM_DEFINE_INTRINSIC(name) { return give_fact(context, result, TVM_FACT_##fact, #name); }
#include "bytecode/platform/facts.def"

TVM_DEFINE_INTRINSIC(word_size)
{
	return tvm_give(result, sizeof(long));
}

TVM_DEFINE_INTRINSIC(pid)
{
	return tvm_give(result, tvm_port_pid());
}

TVM_DEFINE_INTRINSIC(tid)
{
	return tvm_give(result, tvm_port_tid());
}

TVM_DEFINE_INTRINSIC(loader_pid)
{
	return tvm_give(result, READ_ONCE(context->machine->loader_pid));
}

TVM_DEFINE_INTRINSIC(execname)
{
	tvm_text_set_name(result, tvm_port_task_name);
	return TVM_OK;
}

TVM_DEFINE_INTRINSIC(pexecname)
{
	tvm_text_set_name(result, tvm_port_parent_name);
	return TVM_OK;
}

static enum tvm_outcome look_up_cpu(struct tvm_context *context, s64 *result, enum tvm_lookup lookup)
{
	s64 cpu = tvm_int_argument(context, 0);

	if (tvm_port_look_up(lookup, cpu, result))
		return TVM_OK;
	return tvm_fail(context, "there is no CPU %lld", (long long)cpu);
}

TVM_DEFINE_INTRINSIC(cpu_ns)
{
	return look_up_cpu(context, result, TVM_LOOKUP_CPU_NS);
}

TVM_DEFINE_INTRINSIC(per_cpu_offset)
{
	return look_up_cpu(context, result, TVM_LOOKUP_CPU_OFFSET);
}

static enum tvm_outcome look_up_task(struct tvm_context *context, void *result, enum tvm_lookup lookup)
{
	if (tvm_port_look_up(lookup, tvm_int_argument(context, 0), result))
		return TVM_OK;
	if (tvm_port_fact(TVM_FACT_TASK, result))
		return tvm_fail(context, "cannot find a task while this CPU is idle");
	return tvm_needs_kernel(context, "finding a task");
}

TVM_DEFINE_INTRINSIC(find_task)
{
	return look_up_task(context, result, TVM_LOOKUP_TASK);
}

TVM_DEFINE_INTRINSIC(next_id)
{
	return look_up_task(context, result, TVM_LOOKUP_NEXT_ID);
}

TVM_DEFINE_INTRINSIC(memory_node)
{
	if (tvm_port_look_up(TVM_LOOKUP_NODE, tvm_int_argument(context, 0), result))
		return TVM_OK;
	return tvm_needs_kernel(context, "the node of an address");
}

TVM_DEFINE_INTRINSIC(session_name)
{
	const char *name = context->machine->parameters.name;

	tvm_put_text(context, result, name, strlen(name));
	return TVM_OK;
}

TVM_DEFINE_INTRINSIC(zone_offset)
{
	return tvm_give(result, context->machine->parameters.zone_offset);
}

TVM_DEFINE_INTRINSIC(zone_name)
{
	const struct tvm_parameters *parameters = &context->machine->parameters;

	tvm_put_text(context, result, parameters->zone_name,
		     strnlen(parameters->zone_name, sizeof(parameters->zone_name)));
	return TVM_OK;
}

/* A counter through a mixing function. The kernel's generators take locks. */
TVM_DEFINE_INTRINSIC(random)
{
	context->random += TVM_GOLDEN_RATIO;
	return tvm_give(result, tvm_mix(tvm_mix(tvm_mix(0, context->random), 0), 0) >> 1);
}

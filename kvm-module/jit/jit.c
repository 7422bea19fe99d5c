// SPDX-License-Identifier: GPL-2.0-or-later
/* Chooses the functions to compile. */
#include "kvm-module/jit/pieces.h"

/* Each takes pages of its own and a change of their protection, which a script would wait for. */
#define MOST_CHOSEN 256

static struct tapvm_function describe(const struct tvm_machine *machine, u32 index)
{
	const struct tvm_function *declared = &machine->image.functions[index];

	return (struct tapvm_function){
		.machine = machine,
		.routine = &machine->routines[index],
		.end = machine->routines[index].code + declared->instruction_count,
		.has_result = declared->result != TVM_TYPE_NONE,
	};
}

/* Where a call from eBPF costs more than a dispatch, only arithmetic makes up for it. */
static bool gains(const struct tapvm_function *function)
{
	const struct tvm_code *code, *last_call = NULL;
	u32 written, read[2];

	if (BITS_PER_LONG == 64)
		return true;
	for (code = function->routine->code; code < function->end; code++) {
		if (!tapvm_is_simple(code, &written, read) && !tapvm_is_jump(code))
			last_call = code;
		else if (tapvm_is_jump(code) && code->target <= code && code->target > last_call)
			return true;
	}
	return false;
}

struct choice {
	u32 count;
	u32 functions[MOST_CHOSEN];
};

static void choose(struct choice *choice, const struct tvm_machine *machine, u32 index)
{
	struct tapvm_function function = describe(machine, index);
	u32 i;

	for (i = 0; i < choice->count; i++)
		if (choice->functions[i] == index)
			return;
	if (choice->count < MOST_CHOSEN && gains(&function))
		choice->functions[choice->count++] = index;
}

/* The handlers that run often, and what they call. */
static void choose_hot(struct choice *choice, const struct tvm_machine *machine)
{
	const struct tvm_code *code;
	u32 i;

	for (i = 0; i < machine->image.site_count && choice->count < MOST_CHOSEN; i++) {
		const struct tvm_site *site = &machine->image.sites[i];

		if (tvm_probe_kinds[site->kind].context & TVM_CONTEXT_ALONE)
			continue;
		choose(choice, machine, site->handler);
		if (site->entry_handler)
			choose(choice, machine, site->entry_handler - 1);
		cond_resched();
	}
	for (i = 0; i < choice->count; i++) {
		struct tapvm_function caller = describe(machine, choice->functions[i]);

		for (code = caller.routine->code; code < caller.end; code++) {
			if (tvm_operations[code->plain_form] == tvm_call)
				choose(choice, machine, (struct tvm_routine *)code->object - machine->routines);
			cond_resched();
		}
	}
}

static bool walks_stack(const struct tvm_machine *machine)
{
	u32 i;

	for (i = 0; i < machine->image.instruction_count; i++)
		if (tapvm_walks_stack(&machine->code[i]))
			return true;
	return false;
}

static int compile(struct tapvm_jit *jit, struct tvm_machine *machine, u32 index, bool walks)
{
	struct tapvm_function function = describe(machine, index);

	function.walks_stack = walks;
	return tapvm_compile_function(jit, machine, &function);
}

/* What is not compiled is interpreted. */
static void compile_hot(struct tapvm_jit *jit, struct tvm_machine *machine)
{
	struct choice *choice = tvm_port_alloc(sizeof(*choice));
	bool walks;
	u32 i;

	if (!choice)
		return;
	choose_hot(choice, machine);
	walks = choice->count && walks_stack(machine);
	for (i = 0; i < choice->count; i++) {
		int error = compile(jit, machine, choice->functions[i], walks);

		if (error && error != -E2BIG)
			break;
	}
	tvm_port_free(choice);
}

static bool compile_all(struct tapvm_jit *jit, struct tvm_machine *machine,
			struct tvm_refusal *refusal)
{
	bool walks = walks_stack(machine);
	u32 i;

	for (i = 0; i < machine->image.function_count; i++) {
		struct tvm_bytes name = machine->image.strings[machine->image.functions[i].name];
		int error = compile(jit, machine, i, walks);

		if (error == -EOPNOTSUPP)
			return tvm_refuse(refusal, TVM_RULE_UNSUPPORTED,
					  "the kernel's JIT is off; set the sysctl net.core.bpf_jit_enable to 1, or use --engine=auto");
		if (error)
			return tvm_refuse(refusal, TVM_RULE_UNSUPPORTED,
					  "the JIT cannot compile '%.*s' (%s); use --engine=auto",
					  min_t(int, name.size, 64), name.data,
					  error == -E2BIG ? "it is too large, or memory is short" :
							    "there is too little memory");
	}
	return true;
}

bool tapvm_jit_compile(struct tapvm_jit *jit, struct tvm_machine *machine,
		       struct tvm_refusal *refusal)
{
	enum tvm_engine engine = machine->parameters.engine;

	BUILD_BUG_ON(TVM_MAX_FILE_SIZE > TAPVM_GO_ON_AT);
	if (engine == TVM_ENGINE_INTERPRETER)
		return true;
	if (engine != TVM_ENGINE_JIT)
		compile_hot(jit, machine);
	else if (!compile_all(jit, machine, refusal))
		return false;
	tvm_adopt_engines(machine);
	return true;
}

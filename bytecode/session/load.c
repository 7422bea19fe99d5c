// SPDX-License-Identifier: GPL-2.0-or-later
/* Builds a machine from a file. A hit allocates nothing, so what it needs is allocated here. */
#include "bytecode/format/digest.h"
#include "bytecode/format/refusal.h"
#include "bytecode/globals/globals.h"
#include "bytecode/globals/growth.h"
#include "bytecode/runtime/fence.h"
#include "bytecode/runtime/ring.h"
#include "bytecode/session/errors.h"
#include "bytecode/session/hit.h"
#include "bytecode/session/parameters.h"
#include "bytecode/user/space.h"
#include "bytecode/verifier/verifier.h"

/* A block starts with a link to the one before. The gap keeps blocks off each other's lines. */
#define BLOCK_HEADER TVM_CACHE_LINE

void *tvm_allocate(struct tvm_machine *machine, u64 size, const char *what,
		   struct tvm_refusal *refusal)
{
	u64 total = size + BLOCK_HEADER;
	void **block = NULL;

	if (total == (size_t)total && tvm_memory_used(machine) + total <= machine->host.memory_limit)
		block = tvm_port_alloc(total);
	if (!block) {
		tvm_refuse_memory(refusal, what, size);
		return NULL;
	}
	machine->memory_used += total;
	*block = machine->allocations;
	machine->allocations = block;
	tvm_fence(block + 1, BLOCK_HEADER - sizeof(*block));
	tvm_port_yield();
	return (char *)block + BLOCK_HEADER;
}

static bool is_for_reports(enum tvm_probe_kind kind)
{
	return kind == TVM_PROBE_TIMER || kind == TVM_PROBE_JIFFIES ||
	       tvm_probe_kinds[kind].context & (TVM_CONTEXT_REQUEST | TVM_CONTEXT_ALONE);
}

static u32 actions_for(const struct tvm_parameters *parameters, const struct tvm_site *site)
{
	enum tvm_probe_kind kind = site->kind;

	if (tvm_probe_kinds[kind].context & TVM_CONTEXT_ALONE)
		return parameters->actions_alone;
	/* Enough to fill the file. */
	if (kind == TVM_PROBE_PROCFS_READ)
		return min_t(u64, parameters->actions_timer + site->amount / 2, TVM_MAX_HIT_ACTIONS);
	return is_for_reports(kind) ? parameters->actions_timer : parameters->actions;
}

static struct tvm_probe make_probe(struct tvm_machine *machine, u32 site, u32 handler)
{
	const struct tvm_function *function = &machine->image.functions[handler];
	u64 actions = actions_for(&machine->parameters, &machine->image.sites[site]);
	u32 writes = function->write_locks & machine->contended_locks;
	struct tvm_probe probe = {
		.machine = machine,
		.code = machine->routines[handler].code,
		.run = machine->routines[handler].run,
		.steps = actions * TVM_STEPS_PER_ACTION,
		.first_slice = min_t(u64, actions * TVM_STEPS_PER_ACTION, TVM_BUDGET_SLICE),
		.locks = { function->read_locks & ~writes & machine->contended_locks, writes },
		.reports = is_for_reports(machine->image.sites[site].kind),
		.site = site,
		.uses = machine->routines[handler].uses,
		.short_name = (struct tvm_text *)machine->sites[site].short_name,
	};
	struct tvm_site_state *state = &machine->sites[site];

	if (machine->routines[handler].calls)
		tvm_add_uses(&probe.uses, machine->callee_uses);
	state->entry_ints = max_t(u32, state->entry_ints, function->entry_ints);
	state->entry_strings = max_t(u32, state->entry_strings, function->entry_strings);
	tvm_plan_locking(&probe);
	return probe;
}

static bool create_sites(struct tvm_machine *machine, struct tvm_refusal *refusal)
{
	const struct tvm_image *image = &machine->image;
	u32 i;

	machine->sites = tvm_allocate(machine, (u64)image->site_count * sizeof(*machine->sites),
				      "probe sites", refusal);
	for (i = 0; machine->sites && i < image->site_count; i++) {
		const struct tvm_site *site = &image->sites[i];
		struct tvm_bytes name = image->strings[site->function_name];

		if (name.size < min_t(u32, TVM_SHORT_NAME, machine->parameters.string_size))
			tvm_text_set((struct tvm_text *)machine->sites[i].short_name, name.data, name.size);
		machine->sites[i].handler = make_probe(machine, i, site->handler);
		if (site->entry_handler)
			machine->sites[i].entry_handler =
				make_probe(machine, i, site->entry_handler - 1);
	}
	return machine->sites;
}

/* Hands out parts of one block. With no block, it only adds up their sizes. */
struct carver {
	char *block;
	u64 used;
};

static void *carve(struct carver *carver, u64 size)
{
	char *part = carver->block ? carver->block + carver->used : NULL;

	carver->used += ALIGN(size, 8) + TVM_FENCE_SIZE;
	if (part)
		tvm_fence(part + size, TVM_FENCE_SIZE);
	return part;
}

static void carve_context(const struct tvm_machine *machine, struct tvm_context *context,
			  struct carver *carver)
{
	const struct tvm_parameters *parameters = &machine->parameters;

	context->counters = carve(carver, machine->counters_size);
	context->result = carve(carver, machine->text_stride);
	context->subject = carve(carver, machine->text_stride);
	context->tokens = carve(carver, machine->text_stride);
	context->message = carve(carver, machine->text_stride + TVM_MESSAGE_SIZE);
	context->scratch = carve(carver, machine->scratch_size);
	context->frames = carve(carver, 2 * (parameters->backtrace_depth + 1) * sizeof(long));
	if (parameters->flags & TVM_RUN_TIMING)
		context->timings =
			carve(carver, (u64)machine->image.site_count * sizeof(struct tvm_timing));
}

static bool create_context(struct tvm_machine *machine, u32 cpu, struct tvm_refusal *refusal)
{
	struct tvm_context *context =
		tvm_allocate(machine, sizeof(*context) + machine->stack_size, "call frames", refusal);
	struct carver carver = { NULL, 0 };

	if (!context)
		return false;
	machine->contexts[cpu] = context;
	context->machine = machine;
	context->frame = (char *)(context + 1);
	context->cpu = cpu;
	context->constants = machine->constants - TVM_CONSTANT;
	context->string_limit = machine->parameters.string_size - 1;
	context->random = tvm_port_seed();
	tvm_time_next_hit(context);

	carve_context(machine, context, &carver);
	carver = (struct carver){ tvm_allocate(machine, carver.used, "contexts", refusal), 0 };
	if (!carver.block)
		return false;
	carve_context(machine, context, &carver);

	/* A program that cannot print still has a ring, but no room in it. */
	context->ring.size = machine->prints ? machine->parameters.ring_size : 0;
	context->ring.data = tvm_allocate(machine, context->ring.size + machine->largest_item,
					  "output buffers", refusal);
	tvm_ring_restart(&context->ring);
	return context->ring.data;
}

/* The intrinsic that an instruction calls, or -1. */
static s64 intrinsic_of(const struct tvm_image *image, const struct tvm_instruction *instruction)
{
	if (instruction->opcode < TVM_INTR || instruction->opcode > TVM_INTR_S)
		return -1;
	return tvm_operands(image, instruction)[instruction->opcode != TVM_INTR].value;
}

static bool can_print(const struct tvm_image *image)
{
	u32 i;

	for (i = 0; i < image->instruction_count; i++) {
		const struct tvm_instruction *instruction = &image->instructions[i];
		s64 intrinsic = intrinsic_of(image, instruction);

		if (instruction->opcode == TVM_PRINT || instruction->opcode == TVM_HPRINT ||
		    intrinsic == TVM_INTRINSIC_warn || intrinsic == TVM_INTRINSIC_command ||
		    intrinsic == TVM_INTRINSIC_c_run || intrinsic == TVM_INTRINSIC_c_run_string)
			return true;
	}
	return false;
}

static bool reads_floats(const struct tvm_image *image)
{
	u32 i;

	for (i = 0; i < image->instruction_count; i++)
		if (intrinsic_of(image, &image->instructions[i]) == TVM_INTRINSIC_float_word)
			return true;
	return false;
}

static bool create_contexts(struct tvm_machine *machine, struct tvm_refusal *refusal)
{
	u32 cpu;

	tvm_need_item(machine, sizeof(struct tvm_item) + machine->text_stride);
	tvm_need_scratch(machine, max_t(u32, TVM_SYMBOL_SIZE, machine->text_stride));
	tvm_size_rings(machine);
	machine->prints = can_print(&machine->image);
	machine->reads_floats = reads_floats(&machine->image);
	for (cpu = 0; cpu < machine->host.cpus; cpu++)
		if (!create_context(machine, cpu, refusal))
			return false;
	tvm_initialize_counters(machine);
	return true;
}

static bool create_user_space(struct tvm_machine *machine, struct tvm_refusal *refusal)
{
	const struct tvm_image *image = &machine->image;
	u32 needs = tvm_user_needs(image->instructions, image->instruction_count, image->operands);

	return !needs || tvm_create_user_space(machine, needs, refusal);
}

static bool check_guru_mode(const struct tvm_machine *machine, struct tvm_refusal *refusal)
{
	const struct tvm_image *image = &machine->image;
	u32 i;

	for (i = 0; i < image->instruction_count && !(machine->parameters.flags & TVM_RUN_GURU); i++) {
		s64 intrinsic = intrinsic_of(image, &image->instructions[i]);

		if (intrinsic < 0 || !(tvm_intrinsics[intrinsic].flags & TVM_FX_GURU))
			continue;
		tvm_refuse(refusal, TVM_RULE_GURU, "it calls %s, which needs guru mode",
			   tvm_intrinsics[intrinsic].name);
		refusal->instruction = i;
		refusal->offset = image->instructions[i].file_offset;
		return false;
	}
	return true;
}

static bool read_program(struct tvm_machine *machine, const void *file, size_t size,
			 struct tvm_refusal *refusal)
{
	struct tvm_image *image = &machine->image;
	void *copy = tvm_allocate(machine, size, "the program", refusal);

	if (!copy || !tvm_image_read(image, memcpy(copy, file, size), size, refusal) ||
	    !tvm_verify(image, refusal) || !check_guru_mode(machine, refusal))
		return false;
	machine->digest = tvm_image_digest(image);
	machine->addresses = tvm_allocate(machine, image->address_count * sizeof(long), "addresses",
					  refusal);
	return machine->addresses;
}

static void forget_instructions(struct tvm_image *image)
{
	tvm_port_free(image->instructions);
	tvm_port_free(image->operands);
	image->instructions = NULL;
	image->operands = NULL;
}

struct tvm_machine *tvm_machine_create(const void *file, size_t size,
				       struct tvm_parameters *parameters,
				       const struct tvm_host *host, struct tvm_refusal *refusal)
{
	size_t own_size = sizeof(struct tvm_machine) + host->cpus * sizeof(void *);
	struct tvm_machine *machine;

	if (!tvm_bound_parameters(parameters, refusal))
		return NULL;
	machine = tvm_port_alloc(own_size);
	if (!machine) {
		tvm_refuse_memory(refusal, "the session", own_size);
		return NULL;
	}
	machine->host = *host;
	machine->growth_factor = 1;
	machine->parameters = *parameters;
	machine->text_stride = tvm_text_stride(parameters->string_size);
	machine->loader_pid = tvm_port_pid();
	if (!read_program(machine, file, size, refusal) || !tvm_create_globals(machine, refusal) ||
	    !tvm_expand(machine, refusal) || !create_sites(machine, refusal) ||
	    !create_contexts(machine, refusal) || !create_user_space(machine, refusal)) {
		tvm_machine_destroy(machine);
		return NULL;
	}
	forget_instructions(&machine->image);
	tvm_reserve_room(machine);
	*parameters = machine->parameters;
	return machine;
}

void tvm_machine_destroy(struct tvm_machine *machine)
{
	if (!machine)
		return;
	tvm_destroy_globals(machine);
	while (machine->allocations) {
		void **block = machine->allocations;

		machine->allocations = *block;
		tvm_port_free(block);
		tvm_port_yield();
	}
	tvm_image_release(&machine->image);
	tvm_port_free(machine);
}

const struct tvm_image *tvm_machine_image(const struct tvm_machine *machine)
{
	return &machine->image;
}

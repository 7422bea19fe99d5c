// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "kvm-module/jit/pieces.h"
#include "kvm-module/platform/arch.h"

#if defined(CONFIG_ARM) && __LINUX_ARM_ARCH__ < 7
#define LONGEST_PIECE	32
#else
#define LONGEST_PIECE	1024
#endif

struct tapvm_piece {
	struct tapvm_piece *next;
	struct bpf_prog *program;
};

/* A program is called with the context as its one argument, and ignores the second. */
static tvm_run_fn *entry_of(const struct tapvm_piece *piece)
{
	return tapvm_jit_entry((void *)piece->program->bpf_func);
}

/* Returns the instruction to go on at, or NULL with the function's outcome. */
static const struct tvm_code *run_for_piece(struct tvm_context *context,
					    const struct tvm_code *code, u32 *outcome)
{
	*outcome = tvm_operations[code->plain_form](context, code, context->frame);
	if (!*outcome)
		return code + 1;
	return *outcome == TVM_FAILED ? tapvm_catcher_of(context->machine, code) : NULL;
}

static enum tvm_outcome run_pieces(struct tvm_context *context, const struct tvm_code *code)
{
	const struct tvm_machine *machine = context->machine;
	u32 result;

	do {
		context->resume = code;
		result = machine->pieces[code - machine->code](context, code);
		if (result < TAPVM_GO_ON_AT)
			break;
		code = &machine->code[result % TAPVM_GO_ON_AT];
		if (result & TAPVM_RUN_FOR_ME)
			code = run_for_piece(context, code, &result);
	} while (code);
	return result;
}

static int keep(struct tapvm_jit *jit, struct bpf_prog *program)
{
	struct tapvm_piece *piece = kmalloc(sizeof(*piece), GFP_KERNEL_ACCOUNT);

	if (!piece)
		return -ENOMEM;
	*piece = (struct tapvm_piece){ jit->pieces, program };
	jit->pieces = piece;
	return 0;
}

/* Adds the piece to the head of the list. -E2BIG says that a smaller one might do. */
static int compile_piece(struct tapvm_jit *jit, struct tvm_machine *machine,
			 struct tapvm_assembler *out, const struct tapvm_function *function,
			 bool whole)
{
	struct bpf_prog *program;
	u64 memory;
	int error;

	tapvm_emit_piece(out, function, whole);
	if (out->failed)
		return -E2BIG;
	/* The program, and its machine code, which is a few times as long. */
	memory = PAGE_ALIGN(bpf_prog_size(out->count)) + PAGE_ALIGN(out->count * 16);
	if (tvm_memory_used(machine) + memory > machine->host.memory_limit)
		return -ENOMEM;
	program = bpf_prog_alloc(bpf_prog_size(out->count), __GFP_NOWARN | __GFP_RETRY_MAYFAIL);
	if (!program)
		return -ENOMEM;
	program->len = out->count;
	program->type = BPF_PROG_TYPE_KPROBE;
	out->output = program->insnsi;
	tapvm_emit_piece(out, function, whole);

	error = program->jit_requested ? 0 : -EOPNOTSUPP;
	if (!error) {
		program = bpf_prog_select_runtime(program, &error);
		/* The kernel's JIT does not say why it gave up, which can be for want of memory. */
		if (error != -ENOMEM)
			error = error || !program->jited ? -E2BIG : keep(jit, program);
	}
	if (error)
		bpf_prog_free(program);
	else
		machine->memory_used += memory;
	return error;
}

static int note_piece(struct tvm_machine *machine, const struct tapvm_assembler *out,
		      tvm_run_fn *entry)
{
	u64 size = (u64)machine->image.instruction_count * sizeof(*machine->pieces);
	const struct tvm_code *code;
	struct tvm_refusal refusal;

	if (!machine->pieces)
		machine->pieces = tvm_allocate(machine, size, "code", &refusal);
	if (!machine->pieces)
		return -ENOMEM;
	for (code = out->first; code < out->end; code++)
		machine->pieces[code - machine->code] = entry;
	return 0;
}

static int compile_pieces(struct tapvm_jit *jit, struct tvm_machine *machine,
			  struct tapvm_function *function, struct tapvm_label *labels)
{
	struct tvm_routine *routine = function->routine;
	bool hands_back = tapvm_survey(function);
	const struct tvm_code *next = routine->code;
	u32 longest = LONGEST_PIECE;
	bool whole = false;

	while (next < function->end) {
		u32 length = min_t(size_t, longest, function->end - next);
		struct tapvm_assembler out = { machine, next, next + length, labels };
		int error;

		if (fatal_signal_pending(current))
			return -EINTR;
		whole = length == function->end - routine->code && !hands_back;
		memset(labels, 0, length * LABEL_KINDS * sizeof(*labels));
		error = compile_piece(jit, machine, &out, function, whole);
		cond_resched();
		if (error == -E2BIG && length > 1) {
			longest = length / 2;
			continue;
		}
		if (!error && !whole)
			error = note_piece(machine, &out, entry_of(jit->pieces));
		if (error)
			return error;
		next = out.end;
	}
	tvm_set_engine(routine, TVM_ENGINE_JIT, whole ? entry_of(jit->pieces) : run_pieces);
	return 0;
}

int tapvm_compile_function(struct tapvm_jit *jit, struct tvm_machine *machine,
			   struct tapvm_function *function)
{
	size_t length = function->end - function->routine->code;
	struct tapvm_label *labels;
	int error = -ENOMEM;

	labels = tvm_port_alloc(min_t(size_t, length, LONGEST_PIECE) * LABEL_KINDS * sizeof(*labels));
	function->sources = tvm_port_alloc(length * sizeof(*function->sources));
	if (labels && function->sources)
		error = compile_pieces(jit, machine, function, labels);
	tvm_port_free(function->sources);
	tvm_port_free(labels);
	return error;
}

void tapvm_jit_release(struct tapvm_jit *jit)
{
	while (jit->pieces) {
		struct tapvm_piece *piece = jit->pieces;

		jit->pieces = piece->next;
		bpf_prog_free(piece->program);
		kfree(piece);
	}
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Intrinsics about the hit: its site, its registers and its stack. */
#include "bytecode/intrinsics/intrinsics.h"
#include "bytecode/runtime/packed_stack.h"
#include "bytecode/runtime/print.h"

#define STEPS_PER_SYMBOL	256
#define STEPS_PER_SEARCH	4096
#define TOO_MANY_MAPPINGS	"cannot find the file among so many mappings"

#ifndef TVM_WHY_NO_STACK
#define TVM_WHY_NO_STACK "this runtime cannot walk the kernel's stack"
#endif

static enum tvm_outcome give_string(struct tvm_context *context, struct tvm_text *result, u32 index)
{
	const struct tvm_bytes *string = &context->machine->image.strings[index];

	context->strings_cut += string->size > context->string_limit;
	tvm_text_set(result, string->data, min_t(u32, string->size, context->string_limit));
	return TVM_OK;
}

TVM_DEFINE_INTRINSIC(probe_point)
{
	return give_string(context, result, tvm_site_of(context)->point);
}

TVM_DEFINE_INTRINSIC(probe_name)
{
	return give_string(context, result, tvm_site_of(context)->name);
}

TVM_DEFINE_INTRINSIC(probe_function)
{
	const struct tvm_text *name = context->probe->short_name;

	if (!name->size)
		return give_string(context, result, tvm_site_of(context)->function_name);
	tvm_text_copy(result, name);
	return TVM_OK;
}

TVM_DEFINE_INTRINSIC(probe_module)
{
	return give_string(context, result, tvm_site_of(context)->module);
}

TVM_DEFINE_INTRINSIC(probe_kind)
{
	const char *name = tvm_probe_kinds[tvm_site_of(context)->kind].name;

	tvm_put_text(context, result, name, strlen(name));
	return TVM_OK;
}

static bool is_returning(const struct tvm_context *context)
{
	return tvm_site_of(context)->kind == TVM_PROBE_KRETPROBE &&
	       context->probe == &context->machine->sites[context->probe->site].handler;
}

static const struct tvm_user_hit *user_hit(const struct tvm_context *context)
{
	u32 kind = tvm_site_of(context)->kind;

	return kind == TVM_PROBE_UPROBE || kind == TVM_PROBE_URETPROBE ? context->event : NULL;
}

static unsigned long site_address(const struct tvm_context *context)
{
	void **address = context->machine->sites[context->probe->site].address;

	return address ? (unsigned long)*address : 0;
}

static unsigned long probe_address(const struct tvm_context *context)
{
	if (!context->registers)
		return 0;
	if (site_address(context) && !is_returning(context))
		return site_address(context);
	return tvm_port_instruction_pointer(context->registers);
}

TVM_DEFINE_INTRINSIC(site_address)
{
	const struct tvm_user_hit *hit = user_hit(context);

	return tvm_give(result, hit ? hit->address : site_address(context));
}

TVM_DEFINE_INTRINSIC(file_base)
{
	const struct tvm_user_hit *hit = user_hit(context);
	unsigned long file = tvm_int_argument(context, 0);
	enum tvm_outcome outcome;
	long base;

	if (hit && hit->file == file)
		return tvm_give(result, hit->base);
	outcome = tvm_spend(context, STEPS_PER_SEARCH);
	if (outcome)
		return outcome;
	base = tvm_port_file_base(file);
	if (!base)
		return tvm_fail(context, "this process has not loaded the variable's file");
	if (base == -1)
		return tvm_fail(context, TOO_MANY_MAPPINGS);
	return tvm_give(result, (unsigned long)base);
}

TVM_DEFINE_INTRINSIC(user_base)
{
	enum tvm_outcome outcome = tvm_spend(context, STEPS_PER_SEARCH);
	s64 address = tvm_int_argument(context, 0);
	struct tvm_user_mapping mapping;
	long base = 0;

	if (outcome)
		return outcome;
	if (address == (s64)(unsigned long)address && tvm_port_user_mapping(NULL, address, &mapping))
		base = tvm_port_file_base((unsigned long)mapping.file);
	if (base == -1)
		return tvm_fail(context, TOO_MANY_MAPPINGS);
	return tvm_give(result, (unsigned long)base);
}

TVM_DEFINE_INTRINSIC(read_counter)
{
	const struct tvm_text *sought = tvm_text_argument(context, 0);
	const struct tvm_user_hit *hit = user_hit(context);
	u32 i;

	if (!hit)
		return tvm_fail(context, "only a probe in a program can read a counter");
	for (i = 0; hit->counts && i < hit->counts->count; i++) {
		struct tvm_bytes name = context->machine->image.strings[hit->counts->names[i]];

		if (name.size == sought->size && !memcmp(name.data, sought->bytes, name.size))
			return tvm_give(result, hit->counts->values[i]);
	}
	return tvm_fail(context, "the kernel is not keeping that count for this thread");
}

TVM_DEFINE_INTRINSIC(probe_address)
{
	return tvm_give(result, probe_address(context));
}

TVM_DEFINE_INTRINSIC(has_registers)
{
	return tvm_give(result, !!context->registers);
}

TVM_DEFINE_INTRINSIC(has_arguments)
{
	const struct tvm_site *site = tvm_site_of(context);
	/* Only a return probe has another handler, which runs at the entry. */
	bool is_entry = site->kind == TVM_PROBE_KPROBE || site->kind == TVM_PROBE_UPROBE ||
			context->probe != &context->machine->sites[context->probe->site].handler;

	return tvm_give(result,
			!context->registers || (is_entry && !(site->flags & TVM_SITE_NO_ARGUMENTS)));
}

TVM_DEFINE_INTRINSIC(any_register)
{
	s64 number = tvm_int_argument(context, 0);
	int offset = tvm_port_register_offset(number, is_returning(context));

	if (!context->registers)
		return tvm_fail(context, "cannot access CPU registers in this context");
	if (offset == TVM_REGISTER_PC)
		return tvm_give(result, probe_address(context));
	if (offset < 0)
		return tvm_fail(context, "this probe has no register %lld", (long long)number);
	return tvm_give(result, *(unsigned long *)((char *)context->registers + offset));
}

TVM_DEFINE_INTRINSIC(probe_register)
{
	return tvm_intrinsic_any_register(context, result);
}

TVM_DEFINE_INTRINSIC(float_word)
{
	s64 index = tvm_int_argument(context, 0);
	u64 word;

	if (!user_hit(context) || index < 0 || index > 0xff || !tvm_port_float_word(index, &word))
		return tvm_fail(context, "this probe cannot read that floating-point register");
	return tvm_give(result, word);
}

TVM_DEFINE_INTRINSIC(user_mode)
{
	return tvm_give(result, context->registers && !is_returning(context) &&
				tvm_port_user_mode(context->registers));
}

TVM_DEFINE_INTRINSIC(symbol)
{
	enum tvm_outcome outcome = tvm_spend(context, STEPS_PER_SYMBOL);

	if (outcome)
		return outcome;
	if (!tvm_port_symbol(tvm_int_argument(context, 0), context->scratch))
		return tvm_needs_kernel(context, "a kernel symbol");
	tvm_put_text(context, result, context->scratch, strlen(context->scratch));
	return TVM_OK;
}

/* Once in a hit. */
static enum tvm_outcome walk_stack(struct tvm_context *context)
{
	u32 room = context->machine->parameters.backtrace_depth;
	enum tvm_outcome outcome;
	int count;

	if (context->pending & TVM_WALKED_STACK)
		return TVM_OK;
	outcome = tvm_spend(context, room * TVM_STEPS_PER_FRAME);
	if (outcome)
		return outcome;
	count = tvm_port_backtrace(context->registers, probe_address(context),
				   is_returning(context), context->frames, room + 1);
	if (count < 0)
		return tvm_fail(context, TVM_WHY_NO_STACK);
	context->frame_count = count;
	context->pending |= TVM_WALKED_STACK;
	return TVM_OK;
}

/* An unwinder that loses its way ends the frames with 0. */
static bool is_lost(const struct tvm_context *context)
{
	return context->frame_count && !context->frames[context->frame_count - 1];
}

static u32 frames_kept(const struct tvm_context *context)
{
	return min_t(u32, context->frame_count - is_lost(context),
		     context->machine->parameters.backtrace_depth);
}

/* 2 stands for an unwinder that lost its way. */
TVM_DEFINE_INTRINSIC(stack_is_cut)
{
	return walk_stack(context) ?:
	       tvm_give(result, is_lost(context) ? 2 : frames_kept(context) < context->frame_count);
}

TVM_DEFINE_INTRINSIC(stack_frame)
{
	u64 depth = tvm_int_argument(context, 0);
	enum tvm_outcome outcome = walk_stack(context);

	if (outcome)
		return outcome;
	return tvm_give(result, depth < frames_kept(context) ? context->frames[depth] : 0);
}

TVM_DEFINE_INTRINSIC(packed_backtrace)
{
	enum tvm_outcome outcome = walk_stack(context);

	if (!outcome && !tvm_pack_stack(result, context->frames, frames_kept(context),
					context->string_limit,
					frames_kept(context) == context->frame_count))
		context->strings_cut++;
	return outcome;
}

TVM_DEFINE_INTRINSIC(backtrace)
{
	return tvm_intrinsic_packed_backtrace(context, context->scratch) ?:
	       tvm_give_stack_text(context, result, context->scratch);
}

TVM_DEFINE_INTRINSIC(sleeper_backtrace)
{
	u32 depth = context->machine->parameters.backtrace_depth;
	enum tvm_outcome outcome = tvm_spend(context, depth * TVM_STEPS_PER_FRAME);
	unsigned long *frames = context->frames + depth + 1;
	u32 count, kept;

	if (outcome)
		return outcome;
	count = tvm_port_sleeper_stack(tvm_int_argument(context, 0), frames, depth + 1);
	kept = min_t(u32, count - (count && !frames[count - 1]), depth);
	if (!tvm_pack_stack(context->scratch, frames, kept, context->string_limit,
			    count && kept == count))
		context->strings_cut++;
	return tvm_give_stack_text(context, result, context->scratch);
}

enum tvm_outcome tvm_give_stack_text(struct tvm_context *context, struct tvm_text *result,
				     const struct tvm_text *packed)
{
	struct tvm_sink sink = tvm_open_text(context, result);

	tvm_unpack_stack(&sink, packed);
	tvm_close_text(context, result, &sink);
	return TVM_OK;
}

TVM_DEFINE_INTRINSIC(unpack_stack)
{
	const struct tvm_text *packed = tvm_text_argument(context, 0);

	return tvm_spend(context, packed->size) ?: tvm_give_stack_text(context, result, packed);
}

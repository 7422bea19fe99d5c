// SPDX-License-Identifier: GPL-2.0-or-later
#include "bytecode/intrinsics/embedded.h"
#include "bytecode/intrinsics/guru.h"
#include "bytecode/runtime/memory.h"
#include "bytecode/runtime/print.h"

/* The most that one STAP_PRINTF prints. Each CPU has this much, and then its slots. */
#define PRINT_SIZE 4096

static size_t area_size(const struct tvm_embedded *embedded)
{
	size_t slots = (size_t)embedded->slot_count * TVM_C_SLOT_SIZE(embedded->string_size);

	return ALIGN(PRINT_SIZE + slots, TVM_CACHE_LINE);
}

static char *area_of(const struct tvm_context *context, const struct tvm_embedded *embedded)
{
	return context->machine->embedded_areas + context->cpu * area_size(embedded);
}

static char *slot_of(const struct tvm_context *context, const struct tvm_embedded *embedded,
		     u32 slot)
{
	return area_of(context, embedded) + PRINT_SIZE +
	       slot * TVM_C_SLOT_SIZE(embedded->string_size);
}

bool tvm_embed(struct tvm_machine *machine, const struct tvm_embedded *embedded)
{
	struct tvm_refusal refusal;

	if (machine->embedded)
		return true;
	machine->embedded_areas = tvm_allocate(machine, (u64)area_size(embedded) * machine->host.cpus,
					       "embedded C", &refusal);
	if (machine->embedded_areas)
		tvm_store_release(&machine->embedded, embedded);
	return machine->embedded_areas;
}

static enum tvm_outcome absent(struct tvm_context *context)
{
	return tvm_fail(context, "the script's embedded C is not loaded");
}

/* The slot that the first argument names, or NULL. */
static char *argument_slot(const struct tvm_context *context)
{
	const struct tvm_embedded *embedded = tvm_load_acquire(&context->machine->embedded);
	u64 slot = tvm_int_argument(context, 0);

	return embedded && slot < embedded->slot_count ? slot_of(context, embedded, slot) : NULL;
}

TVM_DEFINE_INTRINSIC(c_pass)
{
	char *slot = argument_slot(context);

	return slot ? tvm_give(slot, tvm_int_argument(context, 1)) : absent(context);
}

TVM_DEFINE_INTRINSIC(c_pass_string)
{
	const struct tvm_text *text = tvm_text_argument(context, 1);
	char *slot = argument_slot(context);
	u32 size;

	if (!slot)
		return absent(context);
	size = min_t(u32, text->size, context->machine->embedded->string_size - 1);
	context->strings_cut += size < text->size;
	memcpy(slot, text->bytes, size);
	slot[size] = 0;
	return TVM_OK;
}

static struct tvm_c_call run_block(struct tvm_context *context)
{
	const struct tvm_embedded *embedded = tvm_load_acquire(&context->machine->embedded);
	struct tvm_c_call call = { context, NULL, TVM_OK };
	u64 block = tvm_int_argument(context, 0);

	if (!embedded || block >= embedded->block_count) {
		call.outcome = absent(context);
		return call;
	}
	call.slots = slot_of(context, embedded, 0);
	*(s64 *)call.slots = 0;
	embedded->blocks[block](&call);
	return call;
}

TVM_DEFINE_INTRINSIC(c_run)
{
	struct tvm_c_call call = run_block(context);

	return call.outcome ? call.outcome : tvm_give(result, *(s64 *)call.slots);
}

TVM_DEFINE_INTRINSIC(c_run_string)
{
	struct tvm_c_call call = run_block(context);

	if (!call.outcome)
		tvm_put_text(context, result, call.slots,
			     strnlen(call.slots, context->machine->embedded->string_size - 1));
	return call.outcome;
}

void tvm_c_fail(struct tvm_c_call *call, const char *format, ...)
{
	char *text = area_of(call->context, call->context->machine->embedded);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, PRINT_SIZE, format, arguments);
	va_end(arguments);
	call->outcome = tvm_fail(call->context, "%s", text);
	call->context->error_flags = TVM_ERROR_RAISED;
}

void tvm_c_print(struct tvm_c_call *call, const char *format, ...)
{
	struct tvm_context *context = call->context;
	char *text = area_of(context, context->machine->embedded);
	va_list arguments;
	u32 size, part;

	va_start(arguments, format);
	size = vsnprintf(text, PRINT_SIZE, format, arguments);
	va_end(arguments);
	context->strings_cut += size >= PRINT_SIZE;
	for (size = strlen(text); size; size -= part, text += part) {
		part = min_t(u32, size, context->string_limit);
		tvm_text_set(context->scratch, text, part);
		tvm_send_text(context, TVM_ITEM_TEXT, 0, context->scratch);
	}
}

bool tvm_c_read(struct tvm_c_call *call, void *to, unsigned long address, size_t size, bool user)
{
	enum tvm_outcome outcome = TVM_OK;
	char block[TVM_READ_BLOCK];
	size_t done, part;

	for (done = 0; done < size && !outcome; done += part) {
		part = min_t(size_t, size - done, sizeof(block));
		outcome = tvm_read_bytes(call->context, to ? (char *)to + done : block,
					 address + done, part, user);
	}
	if (outcome)
		call->outcome = outcome;
	return !outcome;
}

bool tvm_c_write(struct tvm_c_call *call, const void *from, unsigned long address, size_t size,
		 bool user)
{
	enum tvm_outcome outcome = tvm_write_bytes(call->context, from, address, size, user);

	if (outcome)
		call->outcome = outcome;
	return !outcome;
}

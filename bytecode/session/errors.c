// SPDX-License-Identifier: GPL-2.0-or-later
#include "bytecode/session/errors.h"

__printf(3, 0)
static void set_error(struct tvm_context *context, enum tvm_error_code code, const char *format,
		      va_list arguments)
{
	struct tvm_text *message = context->message;

	vsnprintf(message->bytes, TVM_MESSAGE_SIZE, format, arguments);
	tvm_text_seal(message, strlen(message->bytes));
	context->error_flags = code << TVM_ERROR_CODE_SHIFT;
}

enum tvm_outcome tvm_fail(struct tvm_context *context, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	set_error(context, TVM_CODE_OTHER, format, arguments);
	va_end(arguments);
	return TVM_FAILED;
}

enum tvm_outcome tvm_fail_as(struct tvm_context *context, enum tvm_error_code code,
			     const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	set_error(context, code, format, arguments);
	va_end(arguments);
	return TVM_FAILED;
}

/* NULL if the queue is full. */
static struct tvm_queued_error *claim_slot(struct tvm_machine *machine)
{
	u32 queued;

	do {
		u32 taken = tvm_load_acquire(&machine->errors_taken);

		queued = READ_ONCE(machine->errors_queued);
		if (queued - taken >= TVM_ERROR_QUEUE)
			return NULL;
	} while (cmpxchg(&machine->errors_queued, queued, queued + 1) != queued);
	return &machine->error_queue[queued % TVM_ERROR_QUEUE];
}

void tvm_report_error(struct tvm_context *context)
{
	struct tvm_machine *machine = context->machine;
	u32 earlier = tvm_fetch_add(&machine->errors, 1);
	struct tvm_queued_error *slot = claim_slot(machine);

	if (slot) {
		struct tvm_error *error = &slot->error;

		memset(error, 0, sizeof(*error));
		error->site = context->probe->site;
		error->flags = context->error_flags;
		memcpy(error->trace, context->trace, sizeof(error->trace));
		memcpy(error->message, context->message->bytes,
		       min_t(u32, context->message->size, sizeof(error->message) - 1));
		tvm_store_release(&slot->ready, 1);
		machine->host.wake(machine->host.owner, true);
	} else {
		tvm_fetch_add(&machine->errors_unreported, 1);
	}
	if (machine->parameters.errors != TVM_UNLIMITED && earlier >= machine->parameters.errors)
		tvm_machine_stop(machine, TVM_STOP_ERRORS);
}

bool tvm_machine_has_error(const struct tvm_machine *machine)
{
	u32 next = READ_ONCE(machine->errors_taken) % TVM_ERROR_QUEUE;

	return tvm_load_acquire(&machine->error_queue[next].ready);
}

bool tvm_machine_take_error(struct tvm_machine *machine, struct tvm_error *error)
{
	struct tvm_queued_error *slot = &machine->error_queue[machine->errors_taken % TVM_ERROR_QUEUE];

	if (!tvm_machine_has_error(machine))
		return false;
	*error = slot->error;
	WRITE_ONCE(slot->ready, 0);
	tvm_store_release(&machine->errors_taken, machine->errors_taken + 1);
	return true;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "bytecode/intrinsics/guru.h"
#include "bytecode/isa/arithmetic.h"
#include "bytecode/runtime/memory.h"

#define STEPS_PER_WRITE		16
#define LONGEST_DELAY_US	1000
#define LAST_SIGNAL		64
#define LAST_LOG_LEVEL		7

enum tvm_outcome tvm_write_bytes(struct tvm_context *context, const void *from, s64 address,
				 u32 size, bool user)
{
	u32 done, part;

	for (done = 0; done < size; done += part) {
		enum tvm_outcome outcome = tvm_spend(context, STEPS_PER_WRITE);
		s64 to = tvm_add(address, done);

		if (outcome)
			return outcome;
		part = min_t(u32, size - done, TVM_READ_BLOCK);
		if (!tvm_port_write((const char *)from + done, to, part, user))
			return tvm_fail_as(context, TVM_CODE_FAULT, "%s write fault at 0x%llx",
					   user ? "user" : "kernel", (unsigned long long)to);
	}
	return TVM_OK;
}

TVM_DEFINE_INTRINSIC(write_integer)
{
	s64 size = tvm_int_argument(context, 1);
	s64 given = tvm_int_argument(context, 2);
	union tvm_sized_integer value = { .eight = given };

	if (size == 1)
		value.one = given;
	else if (size == 2)
		value.two = given;
	else if (size == 4)
		value.four = given;
	else if (size != 8)
		return tvm_fail(context, "cannot write an integer of %lld bytes", (long long)size);
	return tvm_write_bytes(context, &value, tvm_int_argument(context, 0), size,
			       tvm_int_argument(context, 3));
}

TVM_DEFINE_INTRINSIC(write_string)
{
	const struct tvm_text *text = tvm_text_argument(context, 1);
	s64 address = tvm_int_argument(context, 0);
	bool user = tvm_int_argument(context, 2);

	return tvm_write_bytes(context, text->bytes, address, text->size + 1, user);
}

TVM_DEFINE_INTRINSIC(set_register)
{
	bool may_be_returning = tvm_site_of(context)->kind == TVM_PROBE_KRETPROBE;
	s64 number = tvm_int_argument(context, 0);
	int offset = tvm_port_register_offset(number, may_be_returning);

	if (!context->registers)
		return tvm_fail(context, "cannot access CPU registers in this context");
	if (offset < 0)
		return tvm_fail(context, "this probe cannot set register %lld", (long long)number);
	*(unsigned long *)((char *)context->registers + offset) = tvm_int_argument(context, 1);
	return TVM_OK;
}

static enum tvm_outcome act(struct tvm_context *context, enum tvm_deed deed, int number,
			    const char *text, const char *what)
{
	int error = tvm_port_act(deed, number, text);

	if (error == TVM_NO_KERNEL)
		return tvm_needs_kernel(context, what);
	return error ? tvm_fail(context, "%s failed with error %d", what, -error) : TVM_OK;
}

TVM_DEFINE_INTRINSIC(delay)
{
	s64 left = tvm_int_argument(context, 0);
	enum tvm_outcome outcome = TVM_OK;

	/* Refilling is where a handler that has kept its CPU for too long is stopped. */
	for (; left > 0 && !outcome; left -= LONGEST_DELAY_US)
		outcome = tvm_refill(context, 0) ?:
			  act(context, TVM_DEED_DELAY, min_t(s64, left, LONGEST_DELAY_US), NULL,
			      "a delay");
	return outcome;
}

TVM_DEFINE_INTRINSIC(send_signal)
{
	s64 number = tvm_int_argument(context, 0);

	if ((u64)number > LAST_SIGNAL)
		return tvm_fail(context, "there is no signal %lld", (long long)number);
	return act(context, TVM_DEED_SIGNAL, number, NULL, "sending a signal");
}

TVM_DEFINE_INTRINSIC(kernel_log)
{
	s64 level = tvm_int_argument(context, 0);

	if ((u64)level > LAST_LOG_LEVEL)
		return tvm_fail(context, "there is no log level %lld: they go from 0 to %d",
				(long long)level, LAST_LOG_LEVEL);
	return act(context, TVM_DEED_LOG, level, tvm_text_argument(context, 1)->bytes,
		   "the kernel's log");
}

TVM_DEFINE_INTRINSIC(trace_log)
{
	const struct tvm_text *text = tvm_text_argument(context, 0);

	return tvm_spend(context, STEPS_PER_WRITE + text->size) ?:
	       act(context, TVM_DEED_TRACE, 0, text->bytes, "writing to ftrace's buffer");
}

TVM_DEFINE_INTRINSIC(log_stack)
{
	return act(context, TVM_DEED_DUMP_STACK, 0, NULL, "the kernel's log");
}

TVM_DEFINE_INTRINSIC(kernel_panic)
{
	return act(context, TVM_DEED_PANIC, 0, tvm_text_argument(context, 0)->bytes, "a panic");
}

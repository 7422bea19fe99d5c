// SPDX-License-Identifier: GPL-2.0-or-later
#include "bytecode/format/refusal.h"

bool tvm_refuse(struct tvm_refusal *refusal, enum tvm_rule rule, const char *format, ...)
{
	va_list arguments;

	memset(refusal, 0, sizeof(*refusal));
	refusal->rule = rule;
	refusal->offset = TVM_NOWHERE;
	refusal->instruction = TVM_NOWHERE;
	va_start(arguments, format);
	vsnprintf(refusal->reason, sizeof(refusal->reason), format, arguments);
	va_end(arguments);
	return false;
}

bool tvm_refuse_memory(struct tvm_refusal *refusal, const char *what, u64 size)
{
	return tvm_refuse(refusal, TVM_RULE_MEMORY, "not enough memory for %s (%llu KiB)", what,
			  (unsigned long long)(size + 1023) >> 10);
}

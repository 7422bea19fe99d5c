// SPDX-License-Identifier: GPL-2.0-or-later
/* Intrinsics over the words that come with a hit. */
#include "bytecode/intrinsics/intrinsics.h"

TVM_DEFINE_INTRINSIC(event_word)
{
	const struct tvm_words *event = context->event;
	u64 index = tvm_int_argument(context, 0);

	if (index >= event->count)
		return tvm_fail(context, "this probe has no argument word %lld", (long long)index);
	return tvm_give(result, event->words[index]);
}

TVM_DEFINE_INTRINSIC(any_event_word)
{
	if (!(tvm_probe_kinds[tvm_site_of(context)->kind].context & TVM_CONTEXT_WORDS))
		return tvm_fail(context, "this probe has no arguments");
	return tvm_intrinsic_event_word(context, result);
}

TVM_DEFINE_INTRINSIC(at_syscall)
{
	u32 kind = tvm_site_of(context)->kind;

	return tvm_give(result, kind == TVM_PROBE_SYSCALL || kind == TVM_PROBE_SYSRETURN);
}

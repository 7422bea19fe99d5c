// SPDX-License-Identifier: GPL-2.0-or-later
/* Intrinsics over what a hit brings: an event's words, or a process's request. */
#include "bytecode/intrinsics/intrinsics.h"
#include "bytecode/runtime/print.h"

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

TVM_DEFINE_INTRINSIC(request_text)
{
	const struct tvm_request *request = context->event;

	tvm_put_text(context, result, request->text, request->size);
	return TVM_OK;
}

TVM_DEFINE_INTRINSIC(reply_append)
{
	const struct tvm_text *text = tvm_text_argument(context, 0);
	struct tvm_request *request = context->event;
	u32 size = min_t(u32, text->size, request->room - min_t(u32, request->size, request->room));

	memcpy(request->text + request->size, text->bytes, size);
	request->size += size;
	context->strings_cut += size < text->size;
	return TVM_OK;
}

TVM_DEFINE_INTRINSIC(reply_set)
{
	((struct tvm_request *)context->event)->size = 0;
	return tvm_intrinsic_reply_append(context, result);
}

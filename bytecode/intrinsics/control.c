// SPDX-License-Identifier: GPL-2.0-or-later
/* Intrinsics that end the script or speak to its user. */
#include "bytecode/intrinsics/intrinsics.h"
#include "bytecode/runtime/ring.h"

TVM_DEFINE_INTRINSIC(exit)
{
	tvm_machine_stop(context->machine, TVM_STOP_EXIT);
	return TVM_OK;
}

TVM_DEFINE_INTRINSIC(abort)
{
	tvm_machine_stop(context->machine, TVM_STOP_EXIT);
	return TVM_ABORTED;
}

TVM_DEFINE_INTRINSIC(error)
{
	tvm_text_copy(context->message, tvm_text_argument(context, 0));
	context->error_flags = TVM_ERROR_RAISED;
	return TVM_FAILED;
}

TVM_DEFINE_INTRINSIC(caught)
{
	tvm_text_set(result, context->message->bytes,
		     min_t(u32, context->message->size, context->string_limit));
	return TVM_OK;
}

enum tvm_outcome tvm_send_text(struct tvm_context *context, enum tvm_item_kind kind, u32 index,
			       const struct tvm_text *text)
{
	u32 size = sizeof(struct tvm_item) + tvm_text_words(text) * 8;
	struct tvm_item *item = tvm_ring_reserve(context, size);

	if (item) {
		tvm_text_copy((struct tvm_text *)(item + 1), text);
		tvm_ring_add(context, item, tvm_item_tag(kind, index), size);
	}
	return TVM_OK;
}

TVM_DEFINE_INTRINSIC(warn)
{
	return tvm_send_text(context, TVM_ITEM_WARNING, 0, tvm_text_argument(context, 0));
}

TVM_DEFINE_INTRINSIC(command)
{
	u64 command = tvm_int_argument(context, 0);

	if (command >= TVM_COMMANDS)
		return tvm_fail(context, "the loader has no command %lld", (long long)command);
	return tvm_send_text(context, TVM_ITEM_COMMAND, command, tvm_text_argument(context, 1));
}

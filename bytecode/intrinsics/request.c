// SPDX-License-Identifier: GPL-2.0-or-later
/* Intrinsics over a process's request, and the reply to it. */
#include "bytecode/intrinsics/encodings.h"
#include "bytecode/intrinsics/intrinsics.h"
#include "bytecode/runtime/print.h"

#define LONGEST_ESCAPE	sizeof("\\u0000")

/* A process can send a NUL, which ends a text. */
TVM_DEFINE_INTRINSIC(request_text)
{
	const struct tvm_request *request = context->event;
	u32 size = min_t(u32, request->size, context->string_limit + 1);
	const char *nul = memchr(request->text, 0, size);

	tvm_put_text(context, result, request->text, nul ? (u32)(nul - request->text) : size);
	return TVM_OK;
}

static void append(struct tvm_context *context, const char *bytes, u32 size)
{
	struct tvm_request *reply = context->event;
	u32 left = reply->room - min_t(u32, reply->size, reply->room);

	if (size > left) {
		context->strings_cut += !reply->cut;
		reply->cut = true;
		size = left;
	}
	memcpy(reply->text + reply->size, bytes, size);
	reply->size += size;
}

TVM_DEFINE_INTRINSIC(reply_append)
{
	const struct tvm_text *text = tvm_text_argument(context, 0);

	append(context, text->bytes, text->size);
	return TVM_OK;
}

TVM_DEFINE_INTRINSIC(reply_set)
{
	struct tvm_request *reply = context->event;

	reply->size = 0;
	reply->cut = false;
	return tvm_intrinsic_reply_append(context, result);
}

/* How many of the bytes, from the first, both formats take as they are. */
static u32 plain_size(const u8 *bytes, u32 size)
{
	u32 at, step, code;

	for (at = 0; at < size; at += step) {
		if (bytes[at] >= 0x80)
			step = tvm_decode_utf8(bytes + at, size - at, &code);
		else
			step = bytes[at] >= ' ' && bytes[at] <= '~' && bytes[at] != '"' && bytes[at] != '\\';
		if (!step)
			break;
	}
	return at;
}

/* A byte that the format cannot express becomes the four characters \xNN. */
static void append_escape(struct tvm_context *context, u8 byte, bool is_label)
{
	char escape[LONGEST_ESCAPE];
	u32 size;

	if (byte == '"' || byte == '\\' || byte == '\n')
		size = snprintf(escape, sizeof(escape), "\\%c", byte == '\n' ? 'n' : byte);
	else if (is_label || byte >= 0x80)
		size = snprintf(escape, sizeof(escape), "\\\\x%02x", byte);
	else
		size = snprintf(escape, sizeof(escape), "\\u%04x", byte);
	append(context, escape, size);
}

TVM_DEFINE_INTRINSIC(reply_quote)
{
	const struct tvm_text *text = tvm_text_argument(context, 0);
	const u8 *bytes = (const u8 *)text->bytes;
	u32 at, plain;

	append(context, "\"", 1);
	for (at = 0; at < text->size; at += plain + 1) {
		plain = plain_size(bytes + at, text->size - at);
		append(context, text->bytes + at, plain);
		if (at + plain < text->size)
			append_escape(context, bytes[at + plain], tvm_int_argument(context, 1));
	}
	append(context, "\"", 1);
	return tvm_spend(context, text->size);
}

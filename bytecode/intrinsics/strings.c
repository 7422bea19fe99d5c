// SPDX-License-Identifier: GPL-2.0-or-later
/* Intrinsics over strings. */
#include "bytecode/intrinsics/intrinsics.h"
#include "bytecode/runtime/print.h"

TVM_DEFINE_INTRINSIC(strlen)
{
	return tvm_give(result, tvm_text_argument(context, 0)->size);
}

TVM_DEFINE_INTRINSIC(substr)
{
	const struct tvm_text *text = tvm_text_argument(context, 0);
	u32 start = min_t(u64, tvm_int_argument(context, 1), text->size);

	tvm_text_set(result, text->bytes + start,
		     clamp_t(s64, tvm_int_argument(context, 2), 0, text->size - start));
	return TVM_OK;
}

TVM_DEFINE_INTRINSIC(byte_at)
{
	const struct tvm_text *text = tvm_text_argument(context, 0);
	u64 position = tvm_int_argument(context, 1);

	return tvm_give(result, position < text->size ? (u8)text->bytes[position] : -1);
}

/* Moves `position` to the next occurrence, or sets it to -1. */
static __always_inline enum tvm_outcome find(struct tvm_context *context, const struct tvm_text *text,
					     const struct tvm_text *sought, s32 *position)
{
	const char *at = text->bytes + *position, *end = text->bytes + text->size;
	/* Two bytes rule out most places. A text ends with a NUL, so the second is always there. */
	const char first = sought->bytes[0], second = sought->bytes[1];

	if (!sought->size)
		return TVM_OK;
	*position = -1;
	if (sought->size > text->size)
		return TVM_OK;
	for (end -= sought->size; at <= end; at++) {
		enum tvm_outcome outcome;

		if (likely(at[0] != first) || (second && at[1] != second))
			continue;
		outcome = tvm_spend(context, 1 + sought->size / 64);
		if (outcome || !memcmp(at, sought->bytes, sought->size)) {
			*position = at - text->bytes;
			return outcome;
		}
	}
	return TVM_OK;
}

TVM_DEFINE_INTRINSIC(strpos)
{
	s32 position = 0;
	enum tvm_outcome outcome = find(context, tvm_text_argument(context, 0),
					tvm_text_argument(context, 1), &position);

	return outcome ? outcome : tvm_give(result, position);
}

TVM_DEFINE_INTRINSIC(replace)
{
	const struct tvm_text *text = tvm_text_argument(context, 0);
	const struct tvm_text *sought = tvm_text_argument(context, 1);
	const struct tvm_text *replacement = tvm_text_argument(context, 2);
	struct tvm_sink sink = tvm_open_text(context, result);
	s32 done = 0;

	while (sought->size && !sink.cut) {
		s32 position = done;
		enum tvm_outcome outcome = find(context, text, sought, &position);

		if (outcome)
			return outcome;
		if (position < 0)
			break;
		tvm_sink_write(&sink, text->bytes + done, position - done);
		tvm_sink_write(&sink, replacement->bytes, replacement->size);
		done = position + sought->size;
	}
	tvm_sink_write(&sink, text->bytes + done, text->size - done);
	tvm_close_text(context, result, &sink);
	return TVM_OK;
}

/* Whatever the base, SystemTap's digits stop at f. */
static int digit_value(char digit)
{
	if (digit >= '0' && digit <= '9')
		return digit - '0';
	digit |= 'a' - 'A';
	return digit >= 'a' && digit <= 'f' ? digit - 'a' + 10 : -1;
}

s64 tvm_read_integer(const char *at, u32 base)
{
	bool negative = *at == '-';
	u64 value = 0;

	at += negative;
	if ((!base || base == 16) && at[0] == '0' && (at[1] == 'x' || at[1] == 'X')) {
		base = 16;
		at += 2;
	} else if (!base) {
		base = *at == '0' ? 8 : 10;
	}
	for (; digit_value(*at) >= 0 && (u32)digit_value(*at) < base; at++)
		value = value * base + digit_value(*at);
	return negative ? 0 - value : value;
}

TVM_DEFINE_INTRINSIC(strtol)
{
	return tvm_give(result, tvm_read_integer(tvm_text_argument(context, 0)->bytes,
						 tvm_int_argument(context, 1)));
}

static bool is_in(const u32 *set, u8 byte)
{
	return set[byte / 32] >> byte % 32 & 1;
}

TVM_DEFINE_INTRINSIC(tokenize)
{
	const struct tvm_text *text = tvm_text_argument(context, 0);
	const u8 *delimiter = (const u8 *)tvm_text_argument(context, 1)->bytes;
	const struct tvm_text *tokens = context->tokens;
	u32 delimiters[256 / 32] = { 0 };
	u32 start, end;

	if (text->size || !(context->pending & TVM_TOKENIZING)) {
		tvm_text_copy(context->tokens, text);
		context->token_position = 0;
		context->pending |= TVM_TOKENIZING;
	}
	for (; *delimiter; delimiter++)
		delimiters[*delimiter / 32] |= 1U << *delimiter % 32;
	start = context->token_position;
	while (start < tokens->size && is_in(delimiters, tokens->bytes[start]))
		start++;
	end = start;
	while (end < tokens->size && !is_in(delimiters, tokens->bytes[end]))
		end++;
	context->token_position = min_t(u32, end + 1, tokens->size);
	tvm_text_set(result, tokens->bytes + start, end - start);
	return TVM_OK;
}

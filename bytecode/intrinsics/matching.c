// SPDX-License-Identifier: GPL-2.0-or-later
/* Regular expressions. A match only answers yes or no; its groups are found when asked for. */
#include "bytecode/intrinsics/intrinsics.h"
#include "bytecode/runtime/regex.h"

enum tvm_outcome tvm_match(struct tvm_context *context, const struct tvm_table *regex,
			   const struct tvm_text *subject, s64 *result)
{
	enum tvm_outcome outcome;
	bool matches;

	outcome = tvm_spend(context, tvm_regex_test_steps(regex->bytes, subject->size));
	if (outcome)
		return outcome;
	matches = tvm_regex_test(regex->bytes, tvm_text_bytes(subject), context->scratch);
	context->pending &= ~(TVM_MATCHED | TVM_MISMATCHED);
	context->pending |= matches ? TVM_MATCHED : TVM_MISMATCHED;
	if (matches) {
		context->regex = regex;
		tvm_text_copy(context->subject, subject);
	}
	return tvm_give(result, matches);
}

TVM_DEFINE_INTRINSIC(ngroups)
{
	if (!(context->pending & TVM_MATCHED))
		return tvm_fail(context, "Attempted to get subexpression count from failed match");
	return tvm_give(result, tvm_regex_group_count(context->regex->bytes));
}

TVM_DEFINE_INTRINSIC(matched)
{
	long long group = tvm_int_argument(context, 0);
	enum tvm_outcome outcome;
	struct tvm_bytes part;

	if (context->pending & TVM_MISMATCHED)
		return tvm_fail(context, "Attempted to get subexpression %lld from failed match",
				group);
	if (!(context->pending & TVM_MATCHED) ||
	    (u64)group >= tvm_regex_group_count(context->regex->bytes))
		return tvm_fail(context, "Attempted to get nonexistent subexpression %lld", group);
	outcome = tvm_spend(context,
			    tvm_regex_group_steps(context->regex->bytes, context->subject->size));
	if (outcome)
		return outcome;
	part = tvm_regex_group(context->regex->bytes, tvm_text_bytes(context->subject), group,
			       context->scratch);
	tvm_text_set(result, part.size ? part.data : "", part.size);
	return TVM_OK;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "bytecode/runtime/memory.h"
#include "bytecode/runtime/plain.h"
#include "bytecode/runtime/print.h"
#include "bytecode/runtime/ring.h"

static noinline enum tvm_outcome pack_memory(struct tvm_context *context, struct tvm_slot slot,
					     u32 argument, struct tvm_text *text)
{
	s64 size = slot.size ? slot.size : tvm_int_argument(context, argument - 1);
	enum tvm_outcome outcome;

	if ((u64)size > TVM_FORMAT_MAX_MEMORY)
		return tvm_fail(context, "%lld is too many bytes for a memory dump", (long long)size);
	size = max_t(s64, size, 1);
	outcome = tvm_read_bytes(context, text->bytes, tvm_int_argument(context, argument), size,
				 slot.kind == TVM_SLOT_USER_MEMORY);
	tvm_text_seal(text, size);
	return outcome;
}

/* Stores the arguments after an item's header, and sets its size. */
static __always_inline enum tvm_outcome pack(struct tvm_context *context,
					     const struct tvm_template *template,
					     struct tvm_item *item, bool reads_memory)
{
	const struct tvm_slot *slots = template->slots;
	u32 count = template->slot_count;
	s64 *at = (s64 *)(item + 1);
	u32 i;

	for (i = 0; i < count; i++) {
		struct tvm_text *text = (struct tvm_text *)at;

		if (slots[i].kind == TVM_SLOT_INT) {
			*at++ = tvm_int_argument(context, i);
			continue;
		}
		if (!reads_memory || slots[i].kind == TVM_SLOT_TEXT) {
			at += tvm_text_copy(text, tvm_text_argument(context, i));
		} else {
			enum tvm_outcome outcome = pack_memory(context, slots[i], i, text);

			if (outcome)
				return outcome;
			at += tvm_text_words(text);
		}
	}
	item->size = (char *)at - (char *)item;
	return TVM_OK;
}

static noinline enum tvm_outcome print_in_general(struct tvm_context *context,
						  const struct tvm_template *template)
{
	struct tvm_item *item = tvm_ring_reserve(context, template->item_size);
	enum tvm_outcome outcome;

	if (unlikely(!item))
		return TVM_OK;
	outcome = pack(context, template, item, true);
	if (likely(!outcome))
		tvm_ring_add(context, item, tvm_item_tag(TVM_ITEM_PRINT, template->index),
			     item->size);
	return outcome;
}

/* The usual case makes no call. */
static __always_inline enum tvm_outcome print_ordinary(struct tvm_context *context,
						       const struct tvm_template *template)
{
	struct tvm_ring *ring = &context->ring;
	u32 start = ring->cursor & (ring->size - 1);
	struct tvm_item *item = (struct tvm_item *)(ring->data + start);

	if (unlikely(start + template->item_size > ring->size ||
		     !tvm_ring_has_room(context, template->item_size)))
		return print_in_general(context, template);
	item->tag = tvm_item_tag(TVM_ITEM_PRINT, template->index);
	pack(context, template, item, false);
	tvm_ring_advance(context, item->size);
	return TVM_OK;
}

static noinline enum tvm_outcome print_character(struct tvm_context *context)
{
	tvm_ring_add_byte(context, tvm_int_argument(context, 0));
	return TVM_OK;
}

enum tvm_outcome tvm_print(struct tvm_context *context, const struct tvm_template *template)
{
	if (likely(template->is_ordinary))
		return print_ordinary(context, template);
	return template->is_character ? print_character(context) :
					print_in_general(context, template);
}

/* Ends a text after `size` bytes, or at a NUL among them. The kernel's strnlen() goes by bytes. */
static __always_inline void seal_at_nul(struct tvm_text *text, u32 size)
{
	const unsigned long *word = (const unsigned long *)text->bytes;
	u32 found;

	tvm_text_seal(text, size);
	while (!tvm_mark_zero(*word))
		word++;
	found = (const char *)word - text->bytes + tvm_first_marked(tvm_mark_zero(*word));
	if (unlikely(found < size))
		tvm_text_seal(text, found);
}

static noinline enum tvm_outcome sprint_in_general(struct tvm_context *context,
						   const struct tvm_template *template,
						   struct tvm_text *result)
{
	struct tvm_sink sink = tvm_open_text(context, result);

	if (template->reads_memory) {
		enum tvm_outcome outcome = pack(context, template, context->scratch, true);

		if (outcome)
			return outcome;
		tvm_template_unpack(template, context->scratch, context->arguments);
	}
	tvm_template_draw(template, context->arguments, &sink);
	tvm_close_text(context, result, &sink);
	return TVM_OK;
}

enum tvm_outcome tvm_sprint(struct tvm_context *context, const struct tvm_template *template,
			    struct tvm_text *result)
{
	char *end = NULL;

	/* A text has room for the overrun, as it has for its seal. */
	if (likely(template->plain))
		end = tvm_plain_draw_arguments(template->plain, context->arguments, result->bytes,
					       context->string_limit);
	if (unlikely(!end))
		return sprint_in_general(context, template, result);
	seal_at_nul(result, end - result->bytes);
	return TVM_OK;
}

void tvm_concat(struct tvm_context *context, struct tvm_text *result, const struct tvm_text *left,
		const struct tvm_text *right)
{
	u32 kept = left->size;
	u32 added = min_t(u32, right->size, context->string_limit - kept);

	if (added < right->size)
		context->strings_cut++;
	/* The right part goes first, since it may be in the result. */
	memmove(result->bytes + kept, right->bytes, added);
	if (result != left)
		memcpy(result->bytes, left->bytes, kept);
	tvm_text_seal(result, kept + added);
}

void tvm_close_text(struct tvm_context *context, struct tvm_text *text, const struct tvm_sink *sink)
{
	seal_at_nul(text, sink->at - text->bytes);
	context->strings_cut += sink->cut;
}

void tvm_put_text(struct tvm_context *context, struct tvm_text *text, const char *bytes, size_t size)
{
	struct tvm_sink sink = tvm_open_text(context, text);

	tvm_sink_write(&sink, bytes, size);
	tvm_close_text(context, text, &sink);
}

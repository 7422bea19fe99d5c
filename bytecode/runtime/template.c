// SPDX-License-Identifier: GPL-2.0-or-later
#include "bytecode/runtime/plain.h"
#include "bytecode/runtime/ring.h"
#include "bytecode/runtime/template.h"

static u32 slots_of(const struct tvm_piece *piece)
{
	return !!(piece->flags & TVM_FORMAT_WIDTH_ARGUMENT) +
	       !!(piece->flags & TVM_FORMAT_PRECISION_ARGUMENT) + !!piece->conversion;
}

static bool takes_text(const struct tvm_piece *piece)
{
	return tvm_takes_string(piece) || piece->conversion == 'm' || piece->conversion == 'M';
}

u64 tvm_template_size(struct tvm_bytes format)
{
	const char *at = format.data, *end = at + format.size;
	u64 size = sizeof(struct tvm_template) + sizeof(struct tvm_plain_format) +
		   sizeof(struct tvm_plain_step);
	struct tvm_piece piece;
	u32 slots = 0;

	while (at < end) {
		if (tvm_format_next(&at, end, &piece))
			return 0;
		size += sizeof(piece) + (u64)tvm_plain_steps(&piece) * sizeof(struct tvm_plain_step);
		slots += slots_of(&piece);
	}
	return slots <= TVM_MAX_ARGUMENTS ? size + slots * sizeof(struct tvm_slot) : 0;
}

static struct tvm_slot memory_slot(const struct tvm_piece *piece)
{
	struct tvm_slot slot = { TVM_SLOT_KERNEL_MEMORY, 0 };

	if (piece->flags & TVM_FORMAT_ALTERNATE)
		slot.kind = TVM_SLOT_USER_MEMORY;
	if (!(piece->flags & TVM_FORMAT_PRECISION_ARGUMENT))
		slot.size = max_t(s16, piece->precision, 1);
	return slot;
}

static void add_slots(struct tvm_template *template, const struct tvm_piece *piece, u32 string_size)
{
	struct tvm_slot *last;

	template->slot_count += slots_of(piece);
	template->item_size += slots_of(piece) * sizeof(s64);
	if (!takes_text(piece))
		return;
	last = &template->slots[template->slot_count - 1];
	if (tvm_takes_string(piece)) {
		last->kind = TVM_SLOT_TEXT;
		template->item_size += tvm_text_stride(string_size);
	} else {
		*last = memory_slot(piece);
		template->item_size += tvm_text_stride(last->size ? last->size : TVM_FORMAT_MAX_MEMORY);
		template->reads_memory = true;
	}
}

void tvm_template_init(struct tvm_template *template, const struct tvm_image *image, u32 index,
		       u32 string_size)
{
	const char *at = image->strings[index].data, *end = at + image->strings[index].size;
	struct tvm_plain_format *plain;
	bool has_star = false;
	u32 i, steps = 1;

	template->index = index;
	template->item_size = sizeof(struct tvm_item);
	template->is_character = end - at == 2 && !memcmp(at, "%c", 2);
	while (at < end) {
		struct tvm_piece *piece = &template->pieces[template->piece_count++];

		tvm_format_next(&at, end, piece);
		if (piece->flags & TVM_FORMAT_PRECISION_ARGUMENT) {
			piece->precision = 0;	/* so that the quick way sees that there is one */
			has_star = true;
		}
		steps += tvm_plain_steps(piece);
	}
	plain = (struct tvm_plain_format *)&template->pieces[template->piece_count];
	template->plain_item = tvm_plain_format_init(plain, template) ? plain : NULL;
	template->plain = has_star ? NULL : template->plain_item;
	template->slots = (struct tvm_slot *)&plain->steps[steps];
	for (i = 0; i < template->piece_count; i++)
		add_slots(template, &template->pieces[i], string_size);
	if (template->is_character)
		template->item_size = TVM_BYTE_ITEM_SIZE;
	template->is_ordinary = !template->reads_memory && !template->is_character;
}

bool tvm_template_unpack(const struct tvm_template *template, const struct tvm_item *item,
			 const void **arguments)
{
	const u64 *at = (const u64 *)(item + 1);
	u32 left = item->size / 8 - 1;
	u32 i;

	for (i = 0; i < template->slot_count; i++) {
		u32 words = 1;

		if (left && template->slots[i].kind != TVM_SLOT_INT)
			words = tvm_text_words((const struct tvm_text *)at);
		if (words > left)
			return false;
		arguments[i] = at;
		at += words;
		left -= words;
	}
	return !left;
}

static s16 field_size(const void *argument)
{
	return clamp_t(s64, *(const s64 *)argument, 0, TVM_FORMAT_MAX_WIDTH);
}

/* Returns the arguments after those that it used. */
static const void *const *put_field(struct tvm_sink *sink, struct tvm_piece piece,
				    const void *const *arguments)
{
	const struct tvm_text *text;

	if (piece.flags & TVM_FORMAT_WIDTH_ARGUMENT)
		piece.width = field_size(*arguments++);
	if (piece.flags & TVM_FORMAT_PRECISION_ARGUMENT)
		piece.precision = field_size(*arguments++);
	text = *arguments;
	if (takes_text(&piece))
		tvm_format_bytes(sink, &piece, text->bytes, text->size);
	else
		tvm_format_int(sink, &piece, *(const s64 *)*arguments);
	return arguments + 1;
}

void tvm_template_draw(const struct tvm_template *template, const void *const *arguments,
		       struct tvm_sink *sink)
{
	const struct tvm_piece *piece = template->pieces, *end = piece + template->piece_count;

	for (; piece < end && !sink->cut; piece++) {
		tvm_sink_write(sink, piece->text, piece->text_size);
		if (piece->conversion)
			arguments = put_field(sink, *piece, arguments);
	}
}

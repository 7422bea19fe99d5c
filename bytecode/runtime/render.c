// SPDX-License-Identifier: GPL-2.0-or-later
#include "bytecode/isa/arithmetic.h"
#include "bytecode/runtime/histogram.h"
#include "bytecode/runtime/render.h"
#include "bytecode/runtime/template.h"

struct tvm_renderer {
	const struct tvm_image *image;
	tvm_warning_fn *warn;
	tvm_command_fn *command;
	void *owner;
	const void *arguments[TVM_MAX_ARGUMENTS];
	/* For each string, once it has been used as a format. */
	struct tvm_template *templates[];
};

struct tvm_renderer *tvm_renderer_create(const struct tvm_image *image, tvm_warning_fn *warn,
					 void *owner)
{
	struct tvm_renderer *renderer;

	renderer = tvm_port_alloc(sizeof(*renderer) + image->string_count * sizeof(void *));
	if (renderer) {
		renderer->image = image;
		renderer->warn = warn;
		renderer->owner = owner;
	}
	return renderer;
}

void tvm_renderer_on_command(struct tvm_renderer *renderer, tvm_command_fn *command)
{
	renderer->command = command;
}

void tvm_renderer_destroy(struct tvm_renderer *renderer)
{
	u32 i;

	for (i = 0; renderer && i < renderer->image->string_count; i++)
		tvm_port_free(renderer->templates[i]);
	tvm_port_free(renderer);
}

static noinline struct tvm_template *parse_template(struct tvm_renderer *renderer, u32 index)
{
	u64 size = tvm_template_size(renderer->image->strings[index]);
	struct tvm_template *template = size ? tvm_port_alloc(size) : NULL;

	if (template)
		tvm_template_init(template, renderer->image, index, 0);
	renderer->templates[index] = template;
	return template;
}

/* A word of an item makes at most this much plain text. Copies may overrun by as much. */
#define PLAIN_WORD_SIZE 24

static __always_inline char *put_decimal(char *to, s64 value)
{
	char buffer[2 * PLAIN_WORD_SIZE];
	char *end = buffer + PLAIN_WORD_SIZE;
	char *start = tvm_decimal(end, tvm_magnitude(value));

	if (value < 0)
		*--start = '-';
	__builtin_memcpy(to, start, PLAIN_WORD_SIZE);
	return to + (end - start);
}

/* Unpacks and draws in one pass. The sink must have room for the most that this can make. */
static __always_inline bool render_plain(const struct tvm_template *template,
					 const struct tvm_item *item, struct tvm_sink *sink)
{
	const struct tvm_piece *piece = template->pieces, *last = piece + template->piece_count;
	const u64 *word = (const u64 *)(item + 1), *end = (const u64 *)item + item->size / 8;
	char *to = sink->at;

	for (; piece < last; piece++) {
		const struct tvm_text *text = (const struct tvm_text *)word;
		const u64 *next;
		char *part;

		if (piece->text_size == 1)
			*to++ = *piece->text;
		else if (piece->text_size)
			to = (char *)memcpy(to, piece->text, piece->text_size) + piece->text_size;
		if (!piece->conversion)
			continue;
		if (word == end)
			return false;
		if (piece->conversion == 'd') {
			to = put_decimal(to, *word++);
			continue;
		}
		if (tvm_text_words(text) > (size_t)(end - word))
			return false;
		next = word + tvm_text_words(text);
		part = to;
		to += text->size;
		for (word++; word < next; word++, part += 8) {
			__builtin_memcpy(part, word, 8);
			/* Or the compiler makes this a call, which costs more than most strings. */
			__asm__("" : "+r"(part));
		}
	}
	sink->at = to;
	return word == end;
}

static bool render_print(struct tvm_renderer *renderer, const struct tvm_item *item, u32 index,
			 struct tvm_sink *sink)
{
	const struct tvm_template *template;

	if (index >= renderer->image->string_count)
		return false;
	template = renderer->templates[index];
	if (unlikely(!template))
		template = parse_template(renderer, index);
	if (!template)
		return false;
	if (template->plain && template->text_size + (u64)item->size / 8 * PLAIN_WORD_SIZE <=
				       (size_t)(sink->end - sink->at))
		return render_plain(template, item, sink);
	if (!tvm_template_unpack(template, item, renderer->arguments))
		return false;
	tvm_template_draw(template, renderer->arguments, sink);
	return true;
}

static bool render_histogram(const struct tvm_image *image, const struct tvm_item *item, u32 index,
			     struct tvm_sink *sink)
{
	if (index >= image->global_count || !image->globals[index].histogram ||
	    item->size != sizeof(*item) + tvm_histogram_buckets(&image->globals[index]) * 8)
		return false;
	tvm_histogram_draw(sink, &image->globals[index], (const u64 *)(item + 1));
	return true;
}

static bool pass_on(struct tvm_renderer *renderer, const struct tvm_item *item, u32 kind, u32 index)
{
	const struct tvm_text *text = (const struct tvm_text *)(item + 1);

	if (item->size == sizeof(*item) || item->size / 8 - 1 != tvm_text_words(text))
		return false;
	if (kind == TVM_ITEM_WARNING)
		renderer->warn(renderer->owner, text->bytes, text->size);
	else if (kind != TVM_ITEM_COMMAND || index >= TVM_COMMANDS)
		return false;
	else if (renderer->command)
		renderer->command(renderer->owner, index, text->bytes, text->size);
	return true;
}

static bool render_item(struct tvm_renderer *renderer, const struct tvm_item *item,
			struct tvm_sink *sink)
{
	u32 kind = item->tag & ((1 << TVM_ITEM_KIND_BITS) - 1);
	u32 index = item->tag >> TVM_ITEM_KIND_BITS;

	if (likely(kind == TVM_ITEM_PRINT))
		return render_print(renderer, item, index, sink);
	if (kind == TVM_ITEM_HISTOGRAM)
		return render_histogram(renderer->image, item, index, sink);
	return pass_on(renderer, item, kind, index);
}

/* Records and items both start with their size. */
static bool is_framed(const char *at, const char *end, u32 header_size)
{
	u32 size = *(const u32 *)at;

	return size >= header_size && !(size % 8) && size <= (size_t)(end - at);
}

bool tvm_render(struct tvm_renderer *renderer, const void *records, size_t size,
		struct tvm_sink *sink)
{
	const char *at = records, *end = at + size;

	if (size % 8)
		return false;
	while (at < end) {
		const char *record_end;

		if (!is_framed(at, end, sizeof(struct tvm_record)))
			return false;
		record_end = at + ((const struct tvm_record *)at)->size;
		for (at += sizeof(struct tvm_record); at < record_end; at += *(const u32 *)at)
			if (!is_framed(at, record_end, sizeof(struct tvm_item)) ||
			    !render_item(renderer, (const struct tvm_item *)at, sink))
				return false;
	}
	return true;
}

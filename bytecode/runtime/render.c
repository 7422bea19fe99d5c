// SPDX-License-Identifier: GPL-2.0-or-later
#include "bytecode/runtime/histogram.h"
#include "bytecode/runtime/plain.h"
#include "bytecode/runtime/render.h"

struct tvm_renderer {
	const struct tvm_image *image;
	tvm_warning_fn *warn;
	tvm_command_fn *command;
	tvm_values_fn *take_histogram;
	void *owner;
	const void *arguments[TVM_MAX_ARGUMENTS];
	/* For each string, once it has been used as a format. */
	struct {
		struct tvm_template *template;
		const struct tvm_plain_format *plain;
		tvm_values_fn *take;
	} formats[];
};

struct tvm_renderer *tvm_renderer_create(const struct tvm_image *image, tvm_warning_fn *warn,
					 void *owner)
{
	struct tvm_renderer *renderer;

	renderer = tvm_port_alloc(sizeof(*renderer) +
				  image->string_count * sizeof(*renderer->formats));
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

void tvm_renderer_claim_format(struct tvm_renderer *renderer, u32 format, tvm_values_fn *take)
{
	if (format < renderer->image->string_count)
		renderer->formats[format].take = take;
}

void tvm_renderer_claim_histograms(struct tvm_renderer *renderer, tvm_values_fn *take)
{
	renderer->take_histogram = take;
}

void tvm_renderer_destroy(struct tvm_renderer *renderer)
{
	u32 i;

	for (i = 0; renderer && i < renderer->image->string_count; i++)
		tvm_port_free(renderer->formats[i].template);
	tvm_port_free(renderer);
}

static noinline struct tvm_template *parse_template(struct tvm_renderer *renderer, u32 index)
{
	u64 size = tvm_template_size(renderer->image->strings[index]);
	struct tvm_template *template = size ? tvm_port_alloc(size) : NULL;

	if (template) {
		tvm_template_init(template, renderer->image, index, 0);
		if (!renderer->formats[index].take)
			renderer->formats[index].plain = template->plain_item;
	}
	renderer->formats[index].template = template;
	return template;
}

struct tvm_bytes tvm_value_text(const void *argument)
{
	const struct tvm_text *text = argument;

	return (struct tvm_bytes){ text->bytes, text->size };
}

void tvm_render_values(const struct tvm_renderer *renderer, const struct tvm_values *values,
		       struct tvm_sink *sink)
{
	if (values->counts)
		tvm_histogram_draw(sink, &renderer->image->globals[values->index], values->counts);
	else
		tvm_template_draw(renderer->formats[values->index].template, values->arguments, sink);
}

static void deliver(const struct tvm_renderer *renderer, tvm_values_fn *take,
		    struct tvm_values values, struct tvm_sink *sink)
{
	if (take)
		take(renderer->owner, &values);
	else
		tvm_render_values(renderer, &values, sink);
}

static bool render_print(struct tvm_renderer *renderer, const struct tvm_item *item, u32 index,
			 struct tvm_sink *sink)
{
	const struct tvm_template *template;

	if (index >= renderer->image->string_count)
		return false;
	template = renderer->formats[index].template;
	if (unlikely(!template))
		template = parse_template(renderer, index);
	if (!template || !tvm_template_unpack(template, item, renderer->arguments))
		return false;
	deliver(renderer, renderer->formats[index].take,
		(struct tvm_values){ .index = index, .arguments = renderer->arguments }, sink);
	return true;
}

static bool render_histogram(const struct tvm_renderer *renderer, const struct tvm_item *item,
			     u32 index, struct tvm_sink *sink)
{
	const struct tvm_image *image = renderer->image;

	if (index >= image->global_count || !image->globals[index].histogram ||
	    item->size != sizeof(*item) + tvm_histogram_buckets(&image->globals[index]) * 8)
		return false;
	deliver(renderer, renderer->take_histogram,
		(struct tvm_values){ .index = index, .counts = (const u64 *)(item + 1) }, sink);
	return true;
}

static bool pass_on(struct tvm_renderer *renderer, const struct tvm_item *item, u32 kind, u32 index,
		    struct tvm_sink *sink)
{
	const struct tvm_text *text = (const struct tvm_text *)(item + 1);

	if (item->size == sizeof(*item) || item->size / 8 - 1 != tvm_text_words(text))
		return false;
	if (kind == TVM_ITEM_TEXT)
		tvm_sink_write(sink, text->bytes, text->size);
	else if (kind == TVM_ITEM_WARNING)
		renderer->warn(renderer->owner, text->bytes, text->size);
	else if (kind != TVM_ITEM_COMMAND || index >= TVM_COMMANDS)
		return false;
	else if (renderer->command)
		renderer->command(renderer->owner, index, text->bytes, text->size);
	return true;
}

static noinline bool render_in_general(struct tvm_renderer *renderer, const struct tvm_item *item,
				       struct tvm_sink *sink)
{
	u32 kind = item->tag & ((1 << TVM_ITEM_KIND_BITS) - 1);
	u32 index = item->tag >> TVM_ITEM_KIND_BITS;

	if (likely(kind == TVM_ITEM_PRINT))
		return render_print(renderer, item, index, sink);
	if (kind == TVM_ITEM_HISTOGRAM)
		return render_histogram(renderer, item, index, sink);
	return pass_on(renderer, item, kind, index, sink);
}

static bool render_item(struct tvm_renderer *renderer, const struct tvm_item *item,
			struct tvm_sink *sink)
{
	/* Rotated so, the tag of any other kind is no string's index. */
	u32 index = item->tag >> TVM_ITEM_KIND_BITS | item->tag << (32 - TVM_ITEM_KIND_BITS);

	_Static_assert(!TVM_ITEM_PRINT && TVM_MAX_FILE_SIZE <= 1U << (32 - TVM_ITEM_KIND_BITS), "");
	if (likely(index < renderer->image->string_count)) {
		const struct tvm_plain_format *plain = renderer->formats[index].plain;

		if (likely(plain && tvm_plain_fits(plain, item->size, sink)))
			return tvm_plain_draw(plain, item, sink);
	}
	return render_in_general(renderer, item, sink);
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

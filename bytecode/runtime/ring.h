/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Output rings: one for each CPU, with one writer and one reader. A handler's items collect in a
 * record that the reader cannot see until the handler ends.
 */
#ifndef TVM_RING_H
#define TVM_RING_H

#include "bytecode/runtime/state.h"

/* An item with a text of one byte. */
#define TVM_BYTE_ITEM_SIZE (sizeof(struct tvm_item) + sizeof(struct tvm_text) + 8)

/* False if the item must be dropped. */
bool tvm_ring_make_room(struct tvm_context *context, u32 size);

static inline bool tvm_ring_has_room(const struct tvm_context *context, u32 size)
{
	const struct tvm_ring *ring = &context->ring;

	return ring->cursor + size - tvm_load_acquire(&ring->tail) <= ring->size &&
	       !(context->pending & TVM_DROPPING);
}

static inline void tvm_ring_advance(struct tvm_context *context, u32 size)
{
	context->ring.cursor += size;
	context->pending |= TVM_PRINTED;
}

/*
 * Room for an item of up to `size` bytes, at most the machine's largest item. NULL if this hit's
 * output is being dropped. Nothing is added until tvm_ring_add().
 */
static inline struct tvm_item *tvm_ring_reserve(struct tvm_context *context, u32 size)
{
	struct tvm_ring *ring = &context->ring;

	if (unlikely(!tvm_ring_has_room(context, size)) && !tvm_ring_make_room(context, size))
		return NULL;
	return (struct tvm_item *)(ring->data + (ring->cursor & (ring->size - 1)));
}

static inline void tvm_ring_add(struct tvm_context *context, struct tvm_item *item, u32 tag,
				u32 size)
{
	struct tvm_ring *ring = &context->ring;
	u32 end = (ring->cursor & (ring->size - 1)) + size;

	item->size = size;
	item->tag = tag;
	if (unlikely(end > ring->size))
		memcpy(ring->data, ring->data + ring->size, end - ring->size);
	tvm_ring_advance(context, size);
}

static inline u32 tvm_item_tag(enum tvm_item_kind kind, u32 index)
{
	return index << TVM_ITEM_KIND_BITS | kind;
}

/* The slow part of the next. */
void tvm_ring_add_word_for(struct tvm_context *context, char byte);

/* Bytes that are printed one after another share an item. */
static inline void tvm_ring_add_byte(struct tvm_context *context, char byte)
{
	struct tvm_text *text = context->ring.text;

	if (likely(context->ring.cursor == context->ring.text_end && (text->size + 1) % 8))
		text->bytes[text->size++] = byte;
	else
		tvm_ring_add_word_for(context, byte);
}

/* Numbers the record and shows it to the reader. Done under the handler's locks, to keep order. */
void tvm_ring_publish(struct tvm_context *context);

/* Whether the reader should come at once. */
bool tvm_ring_is_filling(const struct tvm_ring *ring);

/* Forgets the record being written. */
static inline void tvm_ring_restart(struct tvm_ring *ring)
{
	ring->cursor = ring->head + sizeof(struct tvm_record);
	/* No position is odd. */
	ring->text_end = 1;
}

#endif

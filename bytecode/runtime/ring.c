// SPDX-License-Identifier: GPL-2.0-or-later
#include "bytecode/runtime/ring.h"

/* Positions are multiples of 8, so a pair of words never straddles the ring's end. */
static u32 *pair_at(const struct tvm_ring *ring, u32 position)
{
	return (u32 *)(ring->data + (position & (ring->size - 1)));
}

/* Fully ordered, so that either the writer sees `announced` cleared or the reader sees this. */
static u32 take_sequence(struct tvm_machine *machine)
{
	u32 sequence;

	if (!TVM_HITS_NEVER_OVERLAP)
		return tvm_fetch_add(&machine->sequence.word, 1);
	/* The reader is on this CPU too, so the order of the instructions is enough. */
	sequence = READ_ONCE(machine->sequence.word);
	WRITE_ONCE(machine->sequence.word, sequence + 1);
	return sequence;
}

void tvm_ring_publish(struct tvm_context *context)
{
	struct tvm_machine *machine = context->machine;
	struct tvm_ring *ring = &context->ring;
	u32 start = ring->head, end = ring->cursor, filling = ring->size / 4;
	u32 waiting = start - READ_ONCE(ring->tail);
	u32 *size_and_sequence = pair_at(ring, start);
	u32 *cpu = pair_at(ring, start + 8);

	cpu[0] = context->cpu;
	cpu[1] = 0;
	size_and_sequence[0] = end - start;
	size_and_sequence[1] = take_sequence(machine);
	if (unlikely(!READ_ONCE(machine->announced) ||
		     (waiting + end - start >= filling && waiting < filling)))
		context->pending |= TVM_WANTS_WAKE;
	tvm_store_release(&ring->head, end);
	tvm_ring_restart(ring);
}

bool tvm_ring_make_room(struct tvm_context *context, u32 size)
{
	const struct tvm_host *host = &context->machine->host;
	struct tvm_ring *ring = &context->ring;

	if (context->pending & TVM_DROPPING)
		return false;
	if (context->pending & TVM_RUNS_ALONE) {
		if (context->pending & TVM_PRINTED)
			tvm_ring_publish(context);
		context->pending &= ~TVM_PRINTED;
		do {
			if (tvm_ring_has_room(context, size))
				return true;
		} while (host->wait_for_reader(host->owner));
	}
	/* Part of a hit's output could be taken for all of it, so none is kept. */
	tvm_ring_restart(ring);
	context->pending = (context->pending & ~TVM_PRINTED) | TVM_DROPPING;
	context->records_dropped++;
	return false;
}

static void start_text(struct tvm_context *context, char byte)
{
	struct tvm_item *item = tvm_ring_reserve(context, TVM_BYTE_ITEM_SIZE);
	struct tvm_ring *ring = &context->ring;

	if (!item)
		return;
	ring->text = (struct tvm_text *)(item + 1);
	tvm_text_seal(ring->text, 0);
	ring->text->bytes[ring->text->size++] = byte;
	tvm_ring_add(context, item, tvm_item_tag(TVM_ITEM_TEXT, 0), TVM_BYTE_ITEM_SIZE);
	/* An item that has run past the ring's end is no longer in one piece. */
	if ((char *)item + TVM_BYTE_ITEM_SIZE <= ring->data + ring->size)
		ring->text_end = ring->cursor;
}

void tvm_ring_add_word_for(struct tvm_context *context, char byte)
{
	struct tvm_ring *ring = &context->ring;
	struct tvm_text *text = ring->text;

	if (ring->cursor != ring->text_end || !(ring->cursor & (ring->size - 1)) ||
	    !tvm_ring_has_room(context, 8)) {
		start_text(context, byte);
		return;
	}
	text->bytes[text->size] = byte;
	tvm_text_seal(text, text->size + 1);
	((struct tvm_item *)text - 1)->size += 8;
	tvm_ring_advance(context, 8);
	ring->text_end = ring->cursor;
}

bool tvm_ring_is_filling(const struct tvm_ring *ring)
{
	return READ_ONCE(ring->head) - READ_ONCE(ring->tail) >= ring->size / 4;
}

bool tvm_machine_is_filling(const struct tvm_machine *machine)
{
	u32 cpu;

	for (cpu = 0; machine->prints && cpu < machine->host.cpus; cpu++)
		if (tvm_ring_is_filling(&machine->contexts[cpu]->ring))
			return true;
	return false;
}

bool tvm_machine_has_output(const struct tvm_machine *machine)
{
	return READ_ONCE(machine->sequence.word) != READ_ONCE(machine->next_to_read);
}

struct run {
	u32 size;
	u32 records;
	/* The next record in order is in this ring too, but does not fit. */
	bool full;
};

/* The records at a ring's tail that are next in order. */
static struct run find_run(const struct tvm_ring *ring, u32 sequence, size_t room)
{
	u32 waiting = tvm_load_acquire(&ring->head) - ring->tail;
	struct run run = { 0, 0, false };

	while (run.size < waiting) {
		const u32 *size_and_sequence = pair_at(ring, ring->tail + run.size);

		if (size_and_sequence[1] != sequence + run.records)
			break;
		if (run.size + size_and_sequence[0] > room) {
			run.full = true;
			break;
		}
		run.size += size_and_sequence[0];
		run.records++;
	}
	return run;
}

static bool copy_run(struct tvm_ring *ring, char *buffer, u32 size)
{
	u32 start = ring->tail & (ring->size - 1);
	u32 before_end = min_t(u32, size, ring->size - start);

	if (!tvm_port_copy_out(buffer, ring->data + start, before_end) ||
	    (size > before_end &&
	     !tvm_port_copy_out(buffer + before_end, ring->data, size - before_end)))
		return false;
	tvm_store_release(&ring->tail, ring->tail + size);
	return true;
}

long tvm_machine_read(struct tvm_machine *machine, void *buffer, size_t room)
{
	u32 cpus = machine->host.cpus;
	u32 cpu = 0, fruitless = 0;
	size_t taken = 0;

	/* Fully ordered; see take_sequence(). */
	cmpxchg(&machine->announced, 1, 0);
	while (fruitless < cpus && tvm_machine_has_output(machine)) {
		struct tvm_ring *ring = &machine->contexts[cpu]->ring;
		struct run run = find_run(ring, machine->next_to_read, room - taken);

		if (run.size && !copy_run(ring, (char *)buffer + taken, run.size))
			return taken ? (long)taken : TVM_READ_FAULT;
		taken += run.size;
		WRITE_ONCE(machine->next_to_read, machine->next_to_read + run.records);
		if (run.full)
			return taken ? (long)taken : TVM_READ_TOO_SMALL;
		fruitless = run.size ? 0 : fruitless + 1;
		cpu = cpu + 1 < cpus ? cpu + 1 : 0;
		tvm_port_yield();
	}
	return taken;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "bytecode/platform/port.h"
#include "bytecode/runtime/sink.h"

/* How many of `wanted` bytes can be stored now: 0 only if the sink cuts. */
static size_t make_room(struct tvm_sink *sink, size_t wanted)
{
	if (sink->at == sink->end && sink->flush)
		sink->flush(sink);
	if (sink->at == sink->end)
		sink->cut = true;
	return min_t(size_t, wanted, sink->end - sink->at);
}

static noinline void write_in_parts(struct tvm_sink *sink, const char *text, size_t size)
{
	while (size) {
		size_t part = make_room(sink, size);

		if (!part)
			return;
		memcpy(sink->at, text, part);
		sink->at += part;
		text += part;
		size -= part;
	}
}

void tvm_sink_write(struct tvm_sink *sink, const char *text, size_t size)
{
	char *at = sink->at;

	if (unlikely(size > (size_t)(sink->end - at))) {
		write_in_parts(sink, text, size);
		return;
	}
	sink->at += size;
	if (size == 1)
		*at = *text;
	else if (size)
		memcpy(at, text, size);
}

void tvm_sink_text(struct tvm_sink *sink, const char *text)
{
	tvm_sink_write(sink, text, strlen(text));
}

void tvm_sink_fill(struct tvm_sink *sink, char byte, size_t count)
{
	while (count) {
		size_t part = make_room(sink, count);

		if (!part)
			return;
		memset(sink->at, byte, part);
		sink->at += part;
		count -= part;
	}
}

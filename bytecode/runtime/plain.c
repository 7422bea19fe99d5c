// SPDX-License-Identifier: GPL-2.0-or-later
#include "bytecode/runtime/plain.h"

struct tvm_plain_format *tvm_plain_format_create(const struct tvm_template *template)
{
	const struct tvm_piece *piece, *end = template->pieces + template->piece_count;
	struct tvm_plain_format *format;
	struct tvm_plain_step *step;
	size_t steps = 1;

	for (piece = template->pieces; piece < end; piece++) {
		if (!tvm_is_bare(piece) ||
		    (piece->conversion && piece->conversion != 'd' && piece->conversion != 's'))
			return NULL;
		steps += piece->text_size / 8 + 1;
	}
	format = tvm_port_alloc(sizeof(*format) + steps * sizeof(*step));
	if (!format)
		return NULL;
	format->room = steps * 8;
	step = format->steps;
	for (piece = template->pieces; piece < end; piece++) {
		u32 done = 0;

		do {
			step->size = min_t(u32, piece->text_size - done, 8);
			memcpy(step->text, piece->text + done, step->size);
			done += step++->size;
		} while (done < piece->text_size);
		step[-1].conversion = piece->conversion;
	}
	if (step > format->steps && !step[-1].conversion)
		step--;
	step->conversion = TVM_PLAIN_END;
	return format;
}

char *tvm_plain_decimal(char *to, s64 value)
{
	char buffer[2 * TVM_PLAIN_WORD_SIZE] = "";
	char *end = buffer + TVM_PLAIN_WORD_SIZE;
	char *start = tvm_decimal(end, tvm_magnitude(value));

	if (value < 0)
		*--start = '-';
	__builtin_memcpy(to, start, TVM_PLAIN_WORD_SIZE);
	return to + (end - start);
}

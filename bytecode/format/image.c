// SPDX-License-Identifier: GPL-2.0-or-later
#include "bytecode/format/image.h"

const struct tvm_guard *tvm_guard_at(const struct tvm_image *image, u32 instruction)
{
	u32 low = 0, high = image->guard_count;

	while (low < high) {
		u32 middle = low + (high - low) / 2;
		const struct tvm_guard *guard = &image->guards[middle];

		if (instruction < guard->start)
			high = middle;
		else if (instruction >= guard->end)
			low = middle + 1;
		else
			return guard;
	}
	return NULL;
}

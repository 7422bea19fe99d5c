/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A user stack as places in files, held in a string. The loader names it after the hit.
 *
 * "" is a stack with no frames. Any other starts with TVM_PLACED_MARK and a byte that is its ending
 * plus 1. Numbers follow, each as the LEB128 of its value plus 1, which has no NUL. A frame is
 * offset << 2 | guessed << 1 | moved, the innermost first. With `moved`, a file's number and a bias
 * follow, which hold from there on: the address is offset + (bias << 12).
 *
 * A stack that is TVM_USER_POSTPONED has, in place of frames, the number of the copy from which it
 * will be completed.
 */
#ifndef TVM_PLACED_STACK_H
#define TVM_PLACED_STACK_H

#include "bytecode/format/image.h"

TVM_BEGIN_C

#define TVM_PLACED_MARK		2

/* What `placed_user_backtrace` is asked for. Without addresses, two processes' stacks can be equal. */
#define TVM_PLACE_ADDRESSES	0x1
#define TVM_PLACE_LATER		0x2
/* For `place_stack`, beside TVM_PLACE_ADDRESSES: the machine itself is to name the result. */
#define TVM_PLACE_FOR_NAMES	0x4

/* Why a walk ended. */
enum tvm_user_ending {
	TVM_USER_WHOLE,
	TVM_USER_NO_FILE,
	TVM_USER_NO_RULE,
	TVM_USER_UNREADABLE,
	TVM_USER_ASTRAY,
	TVM_USER_TOO_DEEP,
	/* The loader had yet to supply the file's table. */
	TVM_USER_TOO_SOON,
	TVM_USER_POSTPONED,
	/* It was made from a text, which does not say why it is cut. */
	TVM_USER_CUT,
};

struct tvm_placed_frame {
	u64 address;
	/* From 1: the program's own tables in order, and then the files that hits have met. Or 0. */
	u32 file;
	u32 offset;
	/* No table covers it, so its caller was found by the frame pointer. */
	bool guessed;
};

struct tvm_placed_writer {
	char *bytes;
	u32 size;
	u32 room;
	bool keeps_addresses;
	u32 file;
	u64 bias;
};

/* `room` is at least 8. */
struct tvm_placed_writer tvm_start_placed(char *bytes, u32 room, bool keeps_addresses);
/* False if there is no room for it. */
bool tvm_add_placed(struct tvm_placed_writer *writer, const struct tvm_placed_frame *frame);
/* These two give the string's size. */
u32 tvm_finish_placed(struct tvm_placed_writer *writer, enum tvm_user_ending ending);
u32 tvm_write_postponed(char *bytes, u32 number);

struct tvm_placed_reader {
	struct tvm_bytes rest;
	enum tvm_user_ending ending;
	/* With TVM_USER_POSTPONED. */
	u32 number;
	u64 bias;
	struct tvm_placed_frame frame;
};

static inline bool tvm_is_placed(struct tvm_bytes text)
{
	return text.size >= 2 && text.data[0] == TVM_PLACED_MARK;
}

/* Any string is safe to read. One that is not a placed stack has no frames. */
struct tvm_placed_reader tvm_open_placed(struct tvm_bytes text);
/* Moves `frame` on to the next. False if there is none. */
bool tvm_next_placed(struct tvm_placed_reader *reader);

TVM_END_C

#endif

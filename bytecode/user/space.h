/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a program knows of user space: files, where they are mapped, and the stack of this hit. */
#ifndef TVM_USER_SPACE_H
#define TVM_USER_SPACE_H

#include "bytecode/format/user_table.h"
#include "bytecode/runtime/state.h"

struct tvm_user_file {
	struct tvm_bytes table;
	/* Set by the host: what tvm_user_mapping calls this file. NULL for a vDSO. */
	const void *identity;
};

struct tvm_user_place {
	/* Whose it is: NULL for the current task. */
	const struct tvm_thread *thread;
	/* All 0 for a place that was remembered. */
	struct tvm_user_mapping mapping;
	/* NULL if the program has no table for it. */
	const struct tvm_user_file *file;
	u32 offset;
};

/* Why a walk ended. */
enum tvm_user_ending {
	TVM_USER_WHOLE,
	TVM_USER_NO_FILE,
	TVM_USER_NO_RULE,
	TVM_USER_UNREADABLE,
	TVM_USER_ASTRAY,
	TVM_USER_TOO_DEEP,
};

/* A saved register is read only when it is needed: until then, its value is its address. */
struct tvm_user_frame {
	unsigned long values[TVM_UNWIND_SLOTS];
	u8 how[TVM_UNWIND_SLOTS];
};

/* One CPU's. */
struct tvm_user_walk {
	/* Set only while the stack of another thread is walked. */
	const struct tvm_thread *thread;
	struct tvm_user_registers registers;
	struct tvm_user_frame callee, caller;
	enum tvm_user_ending ending;
	u32 count;
	unsigned long frames[];
};

struct tvm_sighting;

struct tvm_user_space {
	struct tvm_user_file *files;
	u32 file_count;
	/* A hash table of the addresses handed to the script. NULL if it cannot ask for names. */
	struct tvm_sighting *sightings;
	u32 sighting_mask;
	struct tvm_user_walk *walks[];
};

/* Sets machine->user_space. */
bool tvm_create_user_space(struct tvm_machine *machine, u32 needs, struct tvm_refusal *refusal);

static inline u32 tvm_user_lookup_steps(const struct tvm_user_space *space)
{
	return 256 + space->file_count;
}

/*
 * Finds an address in the place's thread; false if nothing is mapped there. The rest of `place` is
 * cleared or holds an earlier answer of this hit, which saves work.
 */
bool tvm_user_locate(const struct tvm_user_space *space, unsigned long address,
		     struct tvm_user_place *place);

/* Keeps where an address was, for when its process is no longer the current one. */
void tvm_user_remember(struct tvm_user_space *space, unsigned long address,
		       const struct tvm_user_place *place);
/* False if it was never seen in a file with a table, or was seen in two different places. */
bool tvm_user_recall(const struct tvm_user_space *space, unsigned long address,
		     struct tvm_user_place *place);

/* Collects up to `room` frames, from walk->registers on. */
enum tvm_outcome tvm_user_unwind(struct tvm_context *context, struct tvm_user_walk *walk, u32 room);

#endif

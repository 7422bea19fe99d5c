/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a program knows of user space: files, where they are mapped, and the stack of this hit. */
#ifndef TVM_USER_SPACE_H
#define TVM_USER_SPACE_H

#include "bytecode/format/user_table.h"
#include "bytecode/runtime/state.h"
#include "bytecode/user/describe.h"

/* One whose table came with the program. */
struct tvm_user_file {
	struct tvm_bytes table;
	/* Set by the host: what tvm_user_mapping calls this file. NULL for a vDSO. */
	const void *identity;
};

/*
 * A host's knowledge of the files whose tables its loader supplies while the program runs. They are
 * numbered on from the program's own. Any context may call these, unless it asks to wait.
 */
struct tvm_met_files {
	/* Asks for the table if this is the first meeting. 0 if there is no room for another file. */
	u32 (*meet)(struct tvm_met_files *files, const struct tvm_thread *thread,
		    const struct tvm_user_mapping *mapping);
	/* False if the table is still to come. */
	bool (*look_up)(struct tvm_met_files *files, u32 number, bool waits,
			struct tvm_file_facts *facts);
	/* Copies the current task's stack, to walk it when the tables have come. 0 if it cannot. */
	u32 (*postpone)(struct tvm_met_files *files, const struct tvm_user_registers *registers);
	/* The placed stack that came of that, or an empty one if it is still to come. */
	struct tvm_bytes (*completed)(struct tvm_met_files *files, u32 number, bool waits);
};

struct tvm_user_place {
	/* Whose it is: NULL for the current task. */
	const struct tvm_thread *thread;
	/* Whether to wait for the loader's table. Only a handler that runs alone can. */
	bool waits;
	/* All 0 for a place that was remembered. */
	struct tvm_user_mapping mapping;
	struct tvm_placed_frame frame;
	struct tvm_file_facts file;
	bool is_too_soon;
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
	/* No frame that is yet to be left lies below this. */
	unsigned long floor;
	enum tvm_user_ending ending;
	/* With TVM_USER_TOO_SOON: the number of the stack's copy, and whether it has counted as cut. */
	u32 postponed;
	bool is_counted;
	u32 count;
	/* Room for the frames' addresses alone. */
	unsigned long *addresses;
	struct tvm_placed_frame frames[];
};

struct tvm_sighting;

struct tvm_user_space {
	u32 needs;
	struct tvm_user_file *files;
	u32 file_count;
	/* Set by the host, if its loader supplies tables. */
	struct tvm_met_files *met;
	/* Stacks that were handed out as TVM_USER_TOO_SOON. */
	struct tvm_tally stacks_cut;
	/* Meetings with files for which the host had no room. */
	struct tvm_tally files_unknown;
	/* A hash table of the addresses handed to the script. NULL if it cannot ask for names. */
	struct tvm_sighting *sightings;
	u32 sighting_mask;
	struct tvm_user_walk *walks[];
};

/* Sets machine->user_space. */
bool tvm_create_user_space(struct tvm_machine *machine, u32 needs, struct tvm_refusal *refusal);
struct tvm_user_walk *tvm_create_user_walk(struct tvm_machine *machine, struct tvm_refusal *refusal);

static inline u32 tvm_user_lookup_steps(const struct tvm_user_space *space)
{
	return 256 + space->file_count;
}

/* The number of the file that a thread has mapped, or 0. */
u32 tvm_user_file_of(const struct tvm_user_space *space, const struct tvm_thread *thread,
		     const struct tvm_user_mapping *mapping);
/* Fills in what is known of the file of the place's frame. */
void tvm_user_look_up(const struct tvm_user_space *space, struct tvm_user_place *place);

/*
 * Finds an address in the place's thread; false if nothing is mapped there. All but `thread` and
 * `waits` is cleared or holds an earlier answer of this hit, which saves work.
 */
bool tvm_user_locate(const struct tvm_user_space *space, unsigned long address,
		     struct tvm_user_place *place);

/* Keeps where an address was, for when its process is no longer the current one. */
void tvm_user_remember(struct tvm_user_space *space, const struct tvm_placed_frame *frame);
/* False if it was never seen in a file, or was seen in two different places. */
bool tvm_user_recall(const struct tvm_user_space *space, unsigned long address,
		     struct tvm_placed_frame *frame);

/* Collects up to `room` frames, from walk->registers on. */
void tvm_user_unwind(const struct tvm_user_space *space, struct tvm_user_walk *walk, u32 room,
		     bool waits);
/* Writes them as a placed stack, and gives its size. Those that find no room make it too deep. */
u32 tvm_place_walk(const struct tvm_user_walk *walk, struct tvm_placed_writer *writer, bool *fits);

#endif

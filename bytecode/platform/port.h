/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * All that bytecode/ asks of its surroundings. kvm-module/platform and platform/hosted each supply
 * it, with a <tvm_port.h> that adds the kernel's common idioms (memcpy, min, READ_ONCE, cmpxchg,
 * vsnprintf and so on) and these, which are inline for speed:
 *
 *   tvm_port_pid(), tvm_port_tid(), tvm_port_local_ns(), tvm_port_stopwatch_ns()
 *
 * Two more do the common cases of tvm_port_read(), and may decline any other:
 *
 *   tvm_port_peek(to, address, size) reads a kernel integer of a constant size, or is false.
 *   tvm_port_peek_user_string(to, address, room) reads words until one has a NUL or `room` bytes
 *   are read, and gives the length so far, or -1.
 *
 * It also defines TVM_HITS_NEVER_OVERLAP, which is true on a kernel that is built for one CPU. Globals
 * need no lock there.
 *
 * Unless it says otherwise, a function here may be called in any context, and takes no lock.
 */
#ifndef TVM_PORT_H
#define TVM_PORT_H

#include <tvm_port.h>

#include "bytecode/platform/base.h"

/* These four may sleep. Memory comes zeroed. */
void *tvm_port_alloc(size_t size);
void tvm_port_free(const void *memory);
u64 tvm_port_seed(void);
void tvm_port_yield(void);

/* Copies to the buffer given to tvm_machine_read(). May sleep. */
bool tvm_port_copy_out(void *to, const void *from, size_t size);

enum tvm_fact {
#define TVM_FACT(name, fact) TVM_FACT_##fact,
#include "bytecode/platform/facts.def"
#undef TVM_FACT
};

#ifndef tvm_port_fact
/* False if this platform does not have it. */
bool tvm_port_fact(enum tvm_fact fact, s64 *value);
#endif

enum tvm_lookup {
	TVM_LOOKUP_CPU_NS,
	TVM_LOOKUP_CPU_OFFSET,
	TVM_LOOKUP_TASK,
	TVM_LOOKUP_NODE,
	TVM_LOOKUP_NEXT_ID,
	TVM_LOOKUP_PARENT,
};

/* False if this platform does not have it, or if the key should be a CPU and is not. */
bool tvm_port_look_up(enum tvm_lookup lookup, s64 key, s64 *value);

#define TVM_TASK_NAME_SIZE 16

/* Fills all the bytes; the name ends at the first NUL, if there is one. */
void tvm_port_task_name(char name[TVM_TASK_NAME_SIZE]);
void tvm_port_parent_name(char name[TVM_TASK_NAME_SIZE]);

/* Reads that an aligned block of this size holds cannot cross a page. */
#define TVM_READ_BLOCK 64

/* A fault-safe copy of up to TVM_READ_BLOCK bytes, to the stack. */
bool tvm_port_read(void *to, s64 address, u32 size, bool user);

/* The same from an `sk_buff`, whose bytes may lie in pages. The offset is from its `data`. */
bool tvm_port_read_packet(void *to, s64 packet, u32 offset, u32 size);

/* Where the current task has a file's first byte: 0 if nowhere, and -1 if that cannot be told. */
long tvm_port_file_base(unsigned long file);

#define TVM_REGISTER_MISSING	(-1)
/* The program counter, which a hit's registers do not hold exactly. */
#define TVM_REGISTER_PC		(-2)

/* Where a DWARF register lies in a hit's registers, as an unsigned long, or one of the above. */
int tvm_port_register_offset(s64 number, bool returning);
unsigned long tvm_port_instruction_pointer(void *registers);
bool tvm_port_user_mode(void *registers);
/* In a uprobe's hit: a word of the task's floating-point registers. False if there is no such word. */
bool tvm_port_float_word(u32 index, u64 *word);

#define TVM_SYMBOL_SIZE 768

/* False if this platform has no kernel to look at. */
bool tvm_port_symbol(s64 address, char text[TVM_SYMBOL_SIZE]);

/*
 * The kernel stack, from `start` and the registers if there are any. Returns the number of frames,
 * or a negative one if this platform cannot walk it.
 */
int tvm_port_backtrace(void *registers, unsigned long start, bool returning, unsigned long *frames,
		       u32 room);

/* The same for the thread with an id. There are no frames unless it is asleep. */
u32 tvm_port_sleeper_stack(s64 tid, unsigned long *frames, u32 room);

/* Where a function takes one of these, NULL stands for the current task. For any other, it may sleep. */
struct tvm_thread;

/*
 * NULL unless the thread is waiting. Also gives the frames of its kernel stack, of which there are
 * none if it only waits for a CPU. Both may sleep.
 */
struct tvm_thread *tvm_port_hold_thread(s64 tid, unsigned long *frames, u32 room, u32 *count);
void tvm_port_release_thread(struct tvm_thread *thread);

/* As tvm_port_read(), from the thread's user memory. */
bool tvm_port_read_thread(const struct tvm_thread *thread, void *to, unsigned long address, u32 size);

struct tvm_user_registers {
	/* 0, with the rest unset, if the task never runs in user space. */
	unsigned long pc;
	/* Not 0 in code that the kernel provides, and knows how to leave: `values` are its caller's. */
	unsigned long helper_return;
	/* By DWARF number. Bit N of `known` is set if there is a value N. */
	unsigned long values[32];
	u32 known;
	u8 word_size;
	u8 stack_pointer;
	u8 frame_pointer;
	/* How far below the frame pointer the caller's one is saved. The return address follows it. */
	u8 words_below;
	/* Whether the caller's stack starts straight after those two. */
	bool record_tops_frame;
};

/* False if this platform has no tasks to look at. */
bool tvm_port_user_registers(const struct tvm_thread *thread, struct tvm_user_registers *registers);

/* Where a return address truly leads, given the stack pointer after the return. */
unsigned long tvm_port_user_return(unsigned long address, unsigned long stack, u32 word_size);

struct tvm_user_mapping {
	unsigned long start;
	unsigned long end;
	/* Of `start`, in the file. For code that was made at run time, it is `start` itself. */
	u64 offset;
	/* Only to be compared. NULL if no file is mapped. */
	const void *file;
	/* Where tvm_port_read() finds the file's name, or one such as "[vdso]"; else 0. */
	unsigned long name;
	/* Tells what is mapped from all else, even once the file has gone. */
	u64 key;
	bool executable;
};

/* What a thread has at an address. False if there is nothing. */
bool tvm_port_user_mapping(const struct tvm_thread *thread, unsigned long address,
			   struct tvm_user_mapping *mapping);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The inside of a loaded program: what its CPUs share, and what each has to itself. */
#ifndef TVM_STATE_H
#define TVM_STATE_H

#include "bytecode/runtime/machine.h"
#include "bytecode/runtime/text.h"

#define TVM_CACHE_LINE		64
#define TVM_STEPS_PER_ACTION	1024
/* The budget is handed out in slices, and a long handler is looked at between them. */
#define TVM_BUDGET_SLICE	(1 << 20)
#define TVM_ERROR_QUEUE		16

/* How an instruction, or a handler, ended. */
enum tvm_outcome {
	TVM_OK,
	/* Errors, with their message in the context. A guard catches only the first. */
	TVM_FAILED,
	TVM_EXHAUSTED,
	/* The handler stops at once, with no error. */
	TVM_ABORTED,
	TVM_SKIPPED,
};

struct tvm_code;
struct tvm_array;
struct tvm_embedded;
struct tvm_routine;
struct tvm_user_space;
struct tvm_context;

/* Runs the function that starts at `code`. */
typedef enum tvm_outcome tvm_run_fn(struct tvm_context *context, const struct tvm_code *code);

/* What code may read of a hit, so that the host can leave out the rest. Bit N stands for word N. */
struct tvm_uses {
	u64 registers;
	u32 event_words;
};

/* Among the registers: it may want to know where the hit is, and walk the stack from there. */
#define TVM_USES_STACK		(1ULL << 63)
#define TVM_USES_ANY_REGISTER	(~0ULL)

static inline void tvm_add_uses(struct tvm_uses *uses, struct tvm_uses more)
{
	uses->registers |= more.registers;
	uses->event_words |= more.event_words;
}

/* One handler of one site: all that a hit needs to start. */
struct tvm_probe {
	struct tvm_machine *machine;
	const struct tvm_code *code;
	tvm_run_fn *run;
	s32 first_slice;
	struct tvm_lock_set locks;
	/* It takes one word, and has that to itself: `sole_lock`, or if that is NULL its CPU's. */
	bool takes_one_word;
	/* It is of a kind that goes through whole arrays, so its budget grows with them. */
	bool reports;
	u32 *sole_lock;
	u32 site;
	u64 steps;
	struct tvm_uses uses;
	const struct tvm_text *short_name;
};

/* What a hit brings besides registers. Which of these it is depends on the kind of site. */
struct tvm_words {
	unsigned long count;
	unsigned long words[];
};

/* What one thread has counted. A name is a string's index. */
struct tvm_counts {
	u32 count;
	u32 names[TVM_MAX_COUNTERS];
	u64 values[TVM_MAX_COUNTERS];
};

struct tvm_user_hit {
	/* The probed file, as the machine's addresses name one, and where it starts in memory. */
	unsigned long file;
	unsigned long base;
	unsigned long address;
	const struct tvm_counts *counts;
};

struct tvm_request {
	char *text;
	u32 size;
	u32 room;
	/* The reply has lost its end. */
	bool cut;
};

struct tvm_timing {
	u64 hits;
	u64 total_ns;
	u64 min_ns;
	u64 max_ns;
};

/* Positions count bytes from the start of the run, and wrap at 32 bits. */
struct tvm_ring {
	/* The ring, and then room for an item that runs past its end. */
	char *data;
	u32 size;
	/* The end of the record being written. */
	u32 cursor;
	/* The end of the finished records. */
	u32 head;
	/* The reader's position. */
	u32 tail;
	/* While `cursor` is at `text_end`, this text's item ends the record and may grow. */
	u32 text_end;
	struct tvm_text *text;
};

/* An outcome fits below the flags that follow, so that one test covers both. */
#define TVM_OUTCOME_BITS	0x000f
/* What is left to do when the handler ends. With none of these, a hit ends at once. */
#define TVM_HOLDS_WORD		0x0010
#define TVM_HOLDS_LOCKS		0x0020
#define TVM_RUNS_ALONE		0x0040
#define TVM_PRINTED		0x0080
#define TVM_DROPPING		0x0100
#define TVM_REFILLED		0x0200
#define TVM_MATCHED		0x0400
#define TVM_MISMATCHED		0x0800
#define TVM_TOKENIZING		0x1000
#define TVM_WALKED_STACK	0x2000
#define TVM_WANTS_WAKE		0x4000
#define TVM_WALKED_USER_STACK	0x8000
#define TVM_LOCKED		(TVM_HOLDS_WORD | TVM_HOLDS_LOCKS | TVM_RUNS_ALONE)

/* One CPU's state. Handlers that run alone borrow that of CPU 0. */
struct tvm_context {
	const struct tvm_probe *probe;
	void *registers;
	/* The entry slots: the integers, and at the machine's entry_strings_offset the strings. */
	char *entry;
	/* A struct tvm_words, tvm_user_hit or tvm_request, for kinds that have one; else stale. */
	void *event;
	/* That of the function being started: between hits the first, straight after the context. */
	char *frame;
	char *counters;
	const char *constants;
	struct tvm_machine *machine;
	s32 budget;
	u32 pending;
	/* Hits until the next that is timed. */
	u32 countdown;
	u32 cpu;
	/* This CPU's share of the per-CPU lock. */
	u32 lock;
	u32 string_limit;
	/* With TVM_HOLDS_WORD. */
	u32 *held;
	struct tvm_ring ring;

	/* The arguments or keys of the instruction at hand: each an s64 or a struct tvm_text. */
	const void *arguments[TVM_MAX_ARGUMENTS];

	/* The budget beyond this slice. */
	u64 reserve;
	u64 deadline_ns;

	/* Where a caught error goes on. */
	const struct tvm_code *resume;
	char *resume_frame;
	struct tvm_text *message;
	u32 error_flags;
	u32 trace[TVM_TRACE_DEPTH];

	/* What intrinsics keep for the length of a hit. */
	const struct tvm_table *regex;
	struct tvm_text *subject;
	struct tvm_text *tokens;
	u32 token_position;
	u32 frame_count;
	/* One more than MAXBACKTRACE, which tells whether the stack goes on; as many again for a sleeper. */
	unsigned long *frames;
	u64 random;

	/* A result that may not go straight to its register. */
	struct tvm_text *result;
	/* For the length of one instruction. */
	void *scratch;

	/* Overload detection. */
	u32 interval;
	bool suspected;
	u64 window_start_ns;
	u64 busy_ns;

	/* Those before the present interval. */
	u64 hits;
	u64 records_dropped;
	u64 strings_cut;
	u64 values_unread;
	/* For each site, with TVM_RUN_TIMING. */
	struct tvm_timing *timings;

	char packet_copies[2][TVM_READ_BLOCK];
};

/* Where a global lives. */
union tvm_storage {
	s64 *value;
	struct tvm_text *text;
	struct tvm_array *array;
	/* Of a per-CPU integer, within each context's counters. */
	u32 offset;
};

struct tvm_lock {
	u32 word;
	char apart[TVM_CACHE_LINE - sizeof(u32)];
};

/* A count that any CPU adds to. Not every 32-bit machine has 64-bit atomics that suit an NMI. */
struct tvm_tally {
	u32 low;
	u32 high;
};

static inline void tvm_tally_add(struct tvm_tally *tally, u32 count)
{
	if (tvm_fetch_add(&tally->low, count) + count < count)
		tvm_fetch_add(&tally->high, 1);
}

static inline u64 tvm_tally_read(const struct tvm_tally *tally)
{
	return (u64)READ_ONCE(tally->high) << 32 | READ_ONCE(tally->low);
}

#define TVM_SHORT_NAME 32

struct tvm_site_state {
	struct tvm_probe handler;
	/* Its code is NULL if the site has none. */
	struct tvm_probe entry_handler;
	/* Where the host keeps the probed address, for sites that have one. */
	void **address;
	/* Enough for both handlers. */
	u16 entry_ints;
	u16 entry_strings;
	struct tvm_tally skipped[TVM_SKIP_CAUSES];
	struct tvm_tally estimated_hits;
	/* A struct tvm_text: the function's name if that is short, which is quick to copy; else "". */
	u64 short_name[TVM_SHORT_NAME / sizeof(u64) + 2];
};

struct tvm_queued_error {
	u32 ready;
	struct tvm_error error;
};

struct tvm_machine {
	u32 state;
	u32 stop_cause;
	/* The script has failed, so its error handlers are due rather than its end handlers. */
	u32 failed;
	/* Whether the reader knows that there is output. */
	u32 announced;
	u32 loader_pid;
	u32 text_stride;
	struct tvm_parameters parameters;
	struct tvm_host host;

	struct tvm_image image;
	struct tvm_code *code;
	struct tvm_routine *routines;
	/* For each instruction of a function that the JIT compiled in pieces, its piece. */
	tvm_run_fn **pieces;
	struct tvm_site_state *sites;
	union tvm_storage *globals;
	char *constants;
	/* Set by the host; 0 for one that is not known now. */
	unsigned long *addresses;
	/* tvm_image_digest(), from before the instructions were dropped. */
	u64 digest;
	/* The script's C, once a native module has brought it, and each CPU's memory for it. */
	const struct tvm_embedded *embedded;
	char *embedded_areas;
	/* NULL unless the program asks about user stacks or symbols. */
	struct tvm_user_space *user_space;

	/* What each context must have room for. */
	u64 stack_size;
	size_t scratch_size;
	u32 counters_size;
	u32 largest_item;
	bool prints;
	/* If so, the host must follow them. */
	bool asks_about_targets;
	/* If so, the host must save those registers before a uprobe's hit. */
	bool reads_floats;
	/* Where the strings start among entry slots. */
	u32 entry_strings_offset;
	/* Those of all the functions that are called. */
	struct tvm_uses callee_uses;
	u32 contended_locks;
	/* How many times MAXMAPENTRIES the arrays that have grown may now hold; at least 1. */
	u32 growth_factor;

	/* In `allocations`, and in the arrays' pools, which can change while the program runs. */
	u64 memory_used;
	size_t pool_memory;
	void *allocations;

	struct tvm_lock locks[TVM_LOCK_NONE];
	/* The number of the next record to be written, and of the next to be read. */
	struct tvm_lock sequence;
	u32 next_to_read;

	u32 errors;
	u32 errors_unreported;
	u32 errors_queued;
	u32 errors_taken;
	u32 lock_skips;
	struct tvm_queued_error error_queue[TVM_ERROR_QUEUE];

	struct tvm_context *contexts[];
};

static inline u64 tvm_memory_used(const struct tvm_machine *machine)
{
	return machine->memory_used + READ_ONCE(machine->pool_memory);
}

/* Memory that lasts as long as the machine. NULL, with the refusal filled in, if there is none. */
void *tvm_allocate(struct tvm_machine *machine, u64 size, const char *what,
		   struct tvm_refusal *refusal);

static inline void tvm_need_item(struct tvm_machine *machine, u32 size)
{
	machine->largest_item = max_t(u32, machine->largest_item, size);
}

static inline void tvm_need_scratch(struct tvm_machine *machine, size_t size)
{
	machine->scratch_size = max_t(size_t, machine->scratch_size, size);
}

/* Sets the context's message. Returns TVM_FAILED. */
__printf(2, 3)
enum tvm_outcome tvm_fail(struct tvm_context *context, const char *format, ...);

/* The same, for an error that has a code of its own. */
__printf(3, 4)
enum tvm_outcome tvm_fail_as(struct tvm_context *context, enum tvm_error_code code,
			     const char *format, ...);

/* Spends steps that the present slice does not hold. */
enum tvm_outcome tvm_refill(struct tvm_context *context, u64 steps);

static inline enum tvm_outcome tvm_spend(struct tvm_context *context, u64 steps)
{
	if (unlikely(steps > (u32)context->budget))
		return tvm_refill(context, steps);
	context->budget -= steps;
	return TVM_OK;
}

#define TVM_GOLDEN_RATIO 0x9e3779b97f4a7c15ULL

/* Stirs a word into a hash. */
static inline u64 tvm_mix(u64 hash, u64 word)
{
	hash = (hash ^ word) * TVM_GOLDEN_RATIO;
	return hash ^ hash >> 32;
}

static inline s64 tvm_int_argument(const struct tvm_context *context, u32 index)
{
	return *(const s64 *)context->arguments[index];
}

static inline const struct tvm_text *tvm_text_argument(const struct tvm_context *context, u32 index)
{
	return context->arguments[index];
}

#endif

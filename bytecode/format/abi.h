/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What passes between a loader and a running program, in the kernel or in user space.
 * These layouts are the same on every word size, and are only ever extended into reserved fields.
 */
#ifndef TVM_ABI_H
#define TVM_ABI_H

#include "bytecode/platform/base.h"

TVM_BEGIN_C

enum tvm_rule {
#define TVM_RULE(name, ...) TVM_RULE_##name,
#include "bytecode/format/rules.def"
#undef TVM_RULE
	TVM_RULE_COUNT
};

#define TVM_NOWHERE 0xffffffffU

struct tvm_refusal {
	u32 rule;		/* enum tvm_rule */
	u32 offset;		/* in the file, or TVM_NOWHERE */
	u32 instruction;	/* from the program's start, or TVM_NOWHERE */
	u32 reserved;
	char reason[176];
};

/* Count and time every hit, for struct tvm_site_report. */
#define TVM_RUN_TIMING		0x1
/* Run handlers for the loader's own system calls too. */
#define TVM_RUN_TRACE_LOADER	0x2
/* Allow the intrinsics that change the traced machine, and embedded C. */
#define TVM_RUN_GURU		0x4
/* An array that has no size and does not wrap starts with `map_entries`, and grows. */
#define TVM_RUN_GROWING_ARRAYS	0x8
/* The loader supplies the tables of the files that hits meet. */
#define TVM_RUN_SUPPLIED_TABLES	0x10

enum tvm_engine {
	TVM_ENGINE_AUTO,
	TVM_ENGINE_INTERPRETER,
	TVM_ENGINE_JIT,
	TVM_ENGINE_NATIVE,
	TVM_ENGINES
};

#define TVM_UNLIMITED 0xffffffffU

/* Loading brings each value within its bounds, and hands back the ones in force. */
struct tvm_parameters {
	u32 flags;
	u32 string_size;	/* MAXSTRINGLEN, which counts a final NUL */
	u32 map_entries;	/* MAXMAPENTRIES */
	u32 nesting;		/* MAXNESTING */
	u32 actions;		/* MAXACTION */
	u32 actions_alone;	/* MAXACTION_INTERRUPTIBLE: for begin, end and error */
	u32 errors;		/* MAXERRORS, or TVM_UNLIMITED */
	u32 skipped;		/* MAXSKIPPED, or TVM_UNLIMITED */
	u32 backtrace_depth;	/* MAXBACKTRACE */
	u32 lock_wait_us;
	u32 overload_percent;	/* of one CPU; 0 turns the check off */
	u32 ring_size;		/* bytes for each CPU; a power of two once in force */
	u32 target_pid;
	s32 zone_offset;
	char zone_name[16];
	u32 actions_timer;	/* for timers, procfs and input; 0 for ten times `actions` */
	char name[32];		/* of the session: letters, digits, `_` and `-`, ended by a NUL */
	u32 engine;		/* enum tvm_engine */
	u32 reserved[4];	/* must be 0 */
};

void tvm_default_parameters(struct tvm_parameters *parameters);

enum tvm_state {
	TVM_STATE_LOADED,
	TVM_STATE_STARTING,	/* begin handlers are running */
	TVM_STATE_RUNNING,
	TVM_STATE_STOPPING,	/* hits are ignored; the loader should stop the session */
	TVM_STATE_STOPPED,
};

enum tvm_stop_cause {
	TVM_STOP_NONE,
	TVM_STOP_LOADER,
	TVM_STOP_EXIT,
	TVM_STOP_ERRORS,
	TVM_STOP_SKIPPED,
	TVM_STOP_OVERLOAD,
};

enum tvm_skip_cause {
	TVM_SKIP_REENTERED,	/* the hit came inside another handler */
	TVM_SKIP_LOCK,		/* a lock was not had in time */
	TVM_SKIP_RETURN,	/* too many calls of a return-probed function were in flight */
	TVM_SKIP_TIMER,		/* a timer ran too late for some of its periods */
	TVM_SKIP_BEGINNING,	/* a task did nothing at which its beginning could be announced */
	TVM_SKIP_CAUSES
};

#define TVM_SKIP_SLOTS 8

struct tvm_status {
	u32 state;		/* enum tvm_state */
	u32 stop_cause;		/* enum tvm_stop_cause */
	u32 errors;
	u32 errors_unreported;	/* those that found the queue full */
	u32 sites_refused;	/* sites whose report has an error number */
	u32 reserved0;
	u64 hits;
	u64 skipped[TVM_SKIP_SLOTS];
	u64 records_dropped;	/* each is all that one hit printed */
	u64 strings_cut;
	u64 values_unread;
	u64 stacks_cut;		/* user stacks that were taken before a file's table came */
	u64 files_unknown;	/* times that a file was met, and there was no room to note it */
	u64 reserved[2];
};

#define TVM_TRACE_DEPTH 8

/* The script called error(), so the message is its own. */
#define TVM_ERROR_RAISED 0x1

/* What kind of error it is. The flags hold this from TVM_ERROR_CODE_SHIFT up. */
enum tvm_error_code {
	TVM_CODE_OTHER,
	TVM_CODE_ACTIONS,	/* MAXACTION, or its kin, is spent */
	TVM_CODE_TIME,		/* the handler would keep its CPU for too long */
	TVM_CODE_NESTING,
	TVM_CODE_MAP_ENTRIES,	/* an array that has no size is full */
	TVM_CODE_ARRAY_SIZE,	/* one that has a size is */
	TVM_CODE_FAULT,		/* memory cannot be read or written */
	TVM_CODE_DIVISION,
	TVM_CODE_EMPTY_AGGREGATE,
	TVM_ERROR_CODES
};

#define TVM_ERROR_CODE_SHIFT 8

struct tvm_error {
	u32 site;
	u32 flags;
	/* The failing instruction, then the calls that led to it; padded with TVM_NOWHERE. */
	u32 trace[TVM_TRACE_DEPTH];
	char message[512];
};

struct tvm_site_report {
	s32 error;		/* the error number with which the kernel refused the site, or 0 */
	u32 armed;		/* 1 if the site has been attached at some time */
	u64 skipped[TVM_SKIP_SLOTS];
	/* Only with TVM_RUN_TIMING. */
	u64 hits;
	u64 total_ns;
	u64 min_ns;
	u64 max_ns;
	/* The enum tvm_engine that now runs the handler, and the entry handler if there is one. */
	u32 engine;
	u32 entry_engine;
	/* From the hits that are timed in any case, so it needs no TVM_RUN_TIMING. */
	u64 estimated_hits;
	/* 1 if the site is for the code of some processes, and none was seen to map that. */
	u32 awaits_target;
	/* If one of them ran another file in place of one of the site's: 1 + the string that names it. */
	u32 other_copy_of;
};

/*
 * Output is a series of records, each a header and then items. All sizes count the header and are
 * multiples of 8. A hit's output is one record; a handler that runs alone may take several.
 */
struct tvm_record {
	u32 size;
	u32 sequence;
	u32 cpu;
	u32 reserved;
};

/*
 * An item holds values. An integer is 8 bytes. A text is a 4-byte length, 4 zero bytes, and its
 * bytes, followed by 1 to 8 zeros.
 */
enum tvm_item_kind {
	TVM_ITEM_PRINT,		/* the arguments of format string `index`; %m and %M as texts */
	TVM_ITEM_HISTOGRAM,	/* the bucket counts of global `index` */
	TVM_ITEM_WARNING,	/* one text */
	TVM_ITEM_COMMAND,	/* one text, for the enum tvm_command `index` */
	TVM_ITEM_TEXT,		/* one text, to print as it is */
};

enum tvm_command {
	TVM_COMMAND_SYSTEM,		/* run the text with the shell */
	TVM_COMMAND_SWITCH_FILE,	/* go on to the next output file */
	TVM_COMMANDS
};

#define TVM_ITEM_KIND_BITS 4

struct tvm_item {
	u32 size;
	u32 tag;		/* index << TVM_ITEM_KIND_BITS | kind */
};

TVM_END_C

#endif

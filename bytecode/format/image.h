/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A .tvm file in memory. doc/bytecode.md gives the encoding.
 *
 * Fields that name a string, function, global, table or address hold its index. Strings hold no
 * NUL and end with none.
 */
#ifndef TVM_IMAGE_H
#define TVM_IMAGE_H

#include "bytecode/format/abi.h"
#include "bytecode/isa/isa.h"

TVM_BEGIN_C

#define TVM_FORMAT_VERSION	1

#define TVM_MAX_FILE_SIZE	(64U << 20)
#define TVM_MAX_INT_REGISTERS	4096
#define TVM_MAX_STRING_REGISTERS 1024
#define TVM_MAX_ARGUMENTS	64
#define TVM_MAX_KEYS		9
#define TVM_MAX_ENTRY_SLOTS	64
#define TVM_MAX_COUNTERS	8
#define TVM_MAX_CAPACITY	(1U << 26)
/* Of a linear histogram, the two for samples out of range included. */
#define TVM_MAX_BUCKETS		1026

struct tvm_bytes {
	const char *data;
	u32 size;
};

/* A table's little-endian word, which need not be aligned. */
static inline u32 tvm_word_at(const char *at)
{
	const u8 *bytes = (const u8 *)at;

	return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (u32)bytes[3] << 24;
}

enum tvm_type {
	TVM_TYPE_NONE,
	TVM_TYPE_INT,
	TVM_TYPE_STRING,
	TVM_TYPE_AGGREGATE,
};

enum tvm_histogram_kind {
	TVM_HISTOGRAM_NONE,
	TVM_HISTOGRAM_LOG,
	TVM_HISTOGRAM_LINEAR,
};

#define TVM_GLOBAL_ARRAY	0x1
/* When full, a new key evicts the first entry. */
#define TVM_GLOBAL_WRAPS	0x2
#define TVM_GLOBAL_VARIANCE	0x4
/* From this bit on, one for each key: set if the key is a string with room only for a packed stack. */
#define TVM_GLOBAL_STACK_KEYS_SHIFT 8

/* A scalar aggregate is an array with no keys. */
struct tvm_global {
	u32 name;
	u32 type;		/* enum tvm_type */
	u32 flags;
	u32 lock;
	s64 initial;		/* of a scalar: the value, or a string's index */
	u32 key_count;
	u32 string_keys;	/* bit N is set if key N is a string */
	u32 capacity;		/* 0 for the load parameter */
	/* Has no effect, since the variance is exact. */
	u32 variance_shift;
	u32 histogram;		/* enum tvm_histogram_kind */
	s64 low;
	s64 high;
	s64 step;
};

/*
 * A handler is a function with no parameters and no result. The functions own the instructions in
 * order, without gaps. Arguments of each type arrive in that type's first registers, and a call
 * lists the integers before the strings.
 *
 * The needs cover everything that the function calls. A handler's locks are the ones `lock` takes.
 */
struct tvm_function {
	u32 name;
	u32 instruction_count;
	u32 result;		/* enum tvm_type */
	u32 int_parameters;
	u32 string_parameters;
	u32 int_registers;
	u32 string_registers;
	u32 read_locks;
	u32 write_locks;
	u32 context;		/* TVM_CONTEXT_* */
	u32 entry_ints;
	u32 entry_strings;
};

enum tvm_operand_kind {
	TVM_OPERAND_INT_REGISTER,
	TVM_OPERAND_STRING_REGISTER,
	TVM_OPERAND_INT,
	TVM_OPERAND_STRING,	/* a string's index */
	TVM_OPERAND_INDEX,	/* for every letter but D, T, I and S */
};

struct tvm_operand {
	s64 value;
	u32 kind;
};

/* The list of a `*` follows the other operands. A label counts from the function's start. */
struct tvm_instruction {
	u16 opcode;
	u16 operand_count;
	u32 first_operand;
	u32 file_offset;	/* set by the reader, ignored by the writer */
};

/*
 * An error in instructions [start, end) goes on at `target`, which is at or after `end` in the
 * same function. These count from the program's start. Guards are sorted and do not overlap.
 */
struct tvm_guard {
	u32 start;
	u32 end;
	u32 target;
};

/* The kernel refusing this site is worth no warning. */
#define TVM_SITE_OPTIONAL	0x1
#define TVM_SITE_READS		0x2
/*
 * The site is for some processes only, and `module` says which: one by its id in decimal, those
 * that run the program at a path, or if empty all. The last two are narrowed to the targets, if there
 * are any.
 */
#define TVM_SITE_SELECTS	0x4
/* The site is at a function's entry, and `amount` is the index of the table of its exits. */
#define TVM_SITE_EXITS		0x8
/* The site is not where a function is called by the calling convention. Only `has_arguments` asks. */
#define TVM_SITE_NO_ARGUMENTS	0x10

struct tvm_site {
	u32 kind;		/* enum tvm_probe_kind */
	u32 flags;
	u32 handler;
	u32 entry_handler;	/* of a return probe: a function's index plus 1, or 0 */
	u32 point;
	u32 name;
	u32 function_name;
	u32 module;		/* an empty string for the kernel */
	u32 symbol;
	s64 offset;
	s64 amount;
	s64 spread;
};

/* In a site that selects, the flags from this bit up number the script's probe point, or are 0. */
#define TVM_SITE_ORIGIN_SHIFT	8

static inline u32 tvm_site_origin(const struct tvm_site *site)
{
	return site->flags >> TVM_SITE_ORIGIN_SHIFT;
}

/* The one symbol by which an address in the kernel itself is given. */
#define TVM_KERNEL_ANCHOR "register_kprobe"

/* One whose symbol is a path is no address, but stands for that file in `file_base`. */
struct tvm_address {
	u32 module;
	u32 symbol;
	s64 offset;
};

enum tvm_table_kind {
	TVM_TABLE_REGEX,
	TVM_TABLE_NAMES,	/* see names.h */
	TVM_TABLE_USER_FILE,	/* see user_table.h */
	TVM_TABLE_EXITS,	/* see exits.h */
	/* The last table, laid out as a user file's. Its mark's place is that of TVM_KERNEL_ANCHOR. */
	TVM_TABLE_KERNEL_LINES,
};

struct tvm_table {
	u32 kind;
	struct tvm_bytes bytes;
};

/* For the loader: the kernel that the program was compiled for, and its -D options. */
struct tvm_setting {
	u32 key;
	u32 value;
};

/* The place is in the built-in tapset, so a caller's is more use to the script's author. */
#define TVM_LOCATION_LIBRARY	0x1
/* The place of an inlined call, inside which the next location lies. Both have one instruction. */
#define TVM_LOCATION_CALL	0x2

/* Holds from `instruction`, counted from the program's start, up to the next location. */
struct tvm_location {
	u32 instruction;
	u32 file;
	u32 line;
	u32 column;
	u32 token;
	u32 flags;
};

/* A program has this setting if `meanings` describes all of its prints that are more than text. */
#define TVM_MEANINGS_SETTING "meanings"

enum tvm_meaning_kind {
	/* A named value of the print that was described last. */
	TVM_MEANS_FIELD,
	/* The unread global `name`. The arguments are any keys and then the value. */
	TVM_MEANS_GLOBAL,
	/* The same, where the value is the count, min, max, sum and average, or nothing if it is empty. */
	TVM_MEANS_AGGREGATE,
	TVM_MEANS_RECORD,
	/* A record whose format the compiler has made, to show each field. */
	TVM_MEANS_PLAIN_RECORD,
	/* The fields, which have no names, are the keys of the histogram that is printed next. */
	TVM_MEANS_HISTOGRAM_KEYS,
	/*
	 * Some of the text of an event that takes several prints. With no field it starts the event, and
	 * `name` is that of its list. With one, it adds that value to the list.
	 */
	TVM_MEANS_PART,
	/* Ends such an event, which is a record. */
	TVM_MEANS_RECORD_END,
	/* A stack. The fields are a name, a placed stack, a kernel backtrace and the weight. */
	TVM_MEANS_STACK,
	/* The text of the placed stack in its one field. `name` is one of the layouts below. */
	TVM_MEANS_USER_FRAMES,
	TVM_MEANING_KINDS
};

/* As print_ubacktrace(), print_ubacktrace_brief() and print_usyms() show frames. */
#define TVM_LAYOUT_FULL		"full"
#define TVM_LAYOUT_BRIEF	"brief"
#define TVM_LAYOUT_STORED	"stored"

/* The fields of an unread global are those of its arguments that are stacks, under these names. */
#define TVM_FIELD_USER_STACK	"user_stack"
#define TVM_FIELD_KERNEL_STACK	"kernel_stack"

/* For the loader: what the prints that use a format stand for. No other print uses that string. */
struct tvm_meaning {
	u32 kind;		/* enum tvm_meaning_kind */
	u32 name;
	u32 subject;		/* the format; for a field, its place among the format's arguments */
};

struct tvm_image {
	struct tvm_bytes *strings;
	struct tvm_global *globals;
	struct tvm_function *functions;
	struct tvm_instruction *instructions;
	struct tvm_operand *operands;
	struct tvm_guard *guards;
	struct tvm_site *sites;
	struct tvm_address *addresses;
	struct tvm_table *tables;
	struct tvm_setting *settings;
	struct tvm_location *locations;
	struct tvm_meaning *meanings;
	/* For the loader: at most one, a .ko file. */
	struct tvm_bytes *native_modules;
	u32 string_count;
	u32 global_count;
	u32 function_count;
	u32 instruction_count;
	u32 operand_count;
	u32 guard_count;
	u32 site_count;
	u32 address_count;
	u32 table_count;
	u32 setting_count;
	u32 location_count;
	u32 meaning_count;
	u32 native_module_count;
};

/*
 * Decodes a file, which must outlive the image. Only the encoding is checked: index nothing by
 * what the image holds before tvm_verify() has passed it. Release the image whatever the result.
 */
bool tvm_image_read(struct tvm_image *image, const void *file, size_t size,
		    struct tvm_refusal *refusal);
void tvm_image_release(struct tvm_image *image);

/* Encodes an image. Returns the file's size; the buffer holds the file if that is within `room`. */
size_t tvm_image_write(const struct tvm_image *image, void *buffer, size_t room);

static inline const struct tvm_operand *tvm_operands(const struct tvm_image *image,
						     const struct tvm_instruction *instruction)
{
	return image->operands + instruction->first_operand;
}

static inline u32 tvm_stack_keys(const struct tvm_global *global)
{
	return global->flags >> TVM_GLOBAL_STACK_KEYS_SHIFT;
}

static inline bool tvm_is_path(struct tvm_bytes string)
{
	return string.size && string.data[0] == '/';
}

static inline bool tvm_operand_is_string(const struct tvm_operand *operand)
{
	return operand->kind == TVM_OPERAND_STRING_REGISTER || operand->kind == TVM_OPERAND_STRING;
}

/* The guard over an instruction, or NULL. */
const struct tvm_guard *tvm_guard_at(const struct tvm_image *image, u32 instruction);

/* How many buckets a global's histogram has; 0 if it has none, or if its range is not valid. */
u32 tvm_histogram_buckets(const struct tvm_global *global);

TVM_END_C

#endif

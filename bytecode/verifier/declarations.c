// SPDX-License-Identifier: GPL-2.0-or-later
/* Checks all of a program but its instructions. */
#include "bytecode/format/exits.h"
#include "bytecode/format/names.h"
#include "bytecode/format/user_table.h"
#include "bytecode/runtime/regex.h"
#include "bytecode/verifier/checks.h"

/* Far enough from overflow that a period and its spread can be added. */
#define MAX_PERIOD	((s64)1 << 61)
#define MAX_INT		0x7fffffffLL
#define MAX_PROCFS_SIZE	(64 << 20)

/* The record under examination, so that a refusal can name it. */
struct record {
	const struct tvm_image *image;
	struct tvm_refusal *refusal;
	const char *kind;
	u32 index;
};

static bool require(const struct record *record, bool holds, enum tvm_rule rule, const char *fault)
{
	return holds ||
	       tvm_refuse(record->refusal, rule, "%s %u %s", record->kind, record->index, fault);
}

static bool names_string(const struct record *record, u64 index)
{
	return require(record, index < record->image->string_count, TVM_RULE_INDEX,
		       "names a string that does not exist");
}

static bool check_string(const struct record *record)
{
	const struct tvm_bytes *string = &record->image->strings[record->index];

	return require(record, !string->size || !memchr(string->data, 0, string->size),
		       TVM_RULE_STRING, "holds a NUL");
}

static bool has_valid_shape(const struct tvm_global *global)
{
	const u32 known = TVM_GLOBAL_ARRAY | TVM_GLOBAL_WRAPS | TVM_GLOBAL_VARIANCE |
			  global->string_keys << TVM_GLOBAL_STACK_KEYS_SHIFT;

	if (global->type == TVM_TYPE_NONE || global->type > TVM_TYPE_AGGREGATE ||
	    global->flags & ~known || global->variance_shift > 62)
		return false;
	if (global->type != TVM_TYPE_AGGREGATE &&
	    (global->histogram || global->flags & TVM_GLOBAL_VARIANCE))
		return false;
	if (!(global->flags & TVM_GLOBAL_ARRAY))
		return global->type != TVM_TYPE_AGGREGATE && !global->flags && !global->key_count;
	return global->key_count <= TVM_MAX_KEYS && !(global->string_keys >> global->key_count) &&
	       global->capacity <= TVM_MAX_CAPACITY;
}

static bool check_global(const struct record *record)
{
	const struct tvm_global *global = &record->image->globals[record->index];
	bool adds_up = global->type != TVM_TYPE_STRING && !(global->flags & TVM_GLOBAL_WRAPS);
	bool scalar_string = global->type == TVM_TYPE_STRING && !(global->flags & TVM_GLOBAL_ARRAY);

	return names_string(record, global->name) &&
	       require(record, has_valid_shape(global), TVM_RULE_GLOBAL,
		       "has a type, flags, keys or capacity that are not valid") &&
	       (!scalar_string || names_string(record, global->initial)) &&
	       require(record, global->lock <= TVM_LOCK_NONE, TVM_RULE_INDEX,
		       "names a lock that does not exist") &&
	       require(record, global->lock != TVM_LOCK_PER_CPU || adds_up, TVM_RULE_GLOBAL_LOCK,
		       "cannot be kept per CPU") &&
	       require(record, !global->histogram || tvm_histogram_buckets(global),
		       TVM_RULE_HISTOGRAM, "has a histogram with a bad range or too many buckets");
}

static bool check_function(const struct record *record)
{
	const struct tvm_function *function = &record->image->functions[record->index];
	bool in_range = function->instruction_count && function->result <= TVM_TYPE_STRING &&
			function->int_registers <= TVM_MAX_INT_REGISTERS &&
			function->string_registers <= TVM_MAX_STRING_REGISTERS &&
			function->int_parameters <= function->int_registers &&
			function->string_parameters <= function->string_registers &&
			function->entry_ints <= TVM_MAX_ENTRY_SLOTS &&
			function->entry_strings <= TVM_MAX_ENTRY_SLOTS &&
			!(function->context & ~TVM_CONTEXT_ALL);
	bool has_slots = function->entry_ints || function->entry_strings;

	return names_string(record, function->name) &&
	       require(record, in_range, TVM_RULE_FUNCTION, "has counts that are out of range") &&
	       require(record, !has_slots || function->context & TVM_CONTEXT_ENTRY,
		       TVM_RULE_CONTEXT, "has entry slots but does not declare that context");
}

static bool check_handler(const struct record *record, u32 offered, u32 index)
{
	const struct tvm_function *handler;

	if (!require(record, index < record->image->function_count, TVM_RULE_INDEX,
		     "names a function that does not exist"))
		return false;
	handler = &record->image->functions[index];
	return require(record,
		       !handler->result && !handler->int_parameters && !handler->string_parameters,
		       TVM_RULE_HANDLER, "has a handler with parameters or a result") &&
	       require(record, !(handler->context & ~offered), TVM_RULE_SITE_CONTEXT,
		       "lacks the registers or other context that its handler needs") &&
	       require(record,
		       offered & TVM_CONTEXT_ALONE || !(handler->write_locks >> TVM_LOCK_NONE),
		       TVM_RULE_SITE_LOCKS, "has a handler that writes a global with no lock");
}

static bool within(s64 value, s64 least, s64 most)
{
	return value >= least && value <= most;
}

static bool may_select(const struct tvm_site *site)
{
	return site->kind == TVM_PROBE_UPROBE || site->kind == TVM_PROBE_URETPROBE ||
	       site->kind == TVM_PROBE_PROCESS || site->kind == TVM_PROBE_SYSCALL ||
	       site->kind == TVM_PROBE_SYSRETURN || site->kind == TVM_PROBE_PERF ||
	       site->kind == TVM_PROBE_WATCHPOINT;
}

static bool names_exits(const struct tvm_image *image, const struct tvm_site *site)
{
	return (site->kind == TVM_PROBE_UPROBE || site->kind == TVM_PROBE_URETPROBE) &&
	       (u64)site->amount < image->table_count &&
	       image->tables[site->amount].kind == TVM_TABLE_EXITS;
}

static bool has_valid_parameters(const struct tvm_image *image, const struct tvm_site *site)
{
	bool named = image->strings[site->symbol].size;
	bool selects = site->flags & TVM_SITE_SELECTS;
	u32 flags = selects ? site->flags & ((1U << TVM_SITE_ORIGIN_SHIFT) - 1) : site->flags;

	if (site->kind >= TVM_PROBE_KIND_COUNT || (selects && !may_select(site)) ||
	    flags & ~(TVM_SITE_OPTIONAL | TVM_SITE_READS | TVM_SITE_SELECTS | TVM_SITE_EXITS |
		      TVM_SITE_NO_ARGUMENTS) ||
	    (site->flags & TVM_SITE_EXITS && !names_exits(image, site)))
		return false;
	if (site->entry_handler && !(tvm_probe_kinds[site->kind].context & TVM_CONTEXT_ENTRY))
		return false;
	if (image->strings[site->module].size && !selects && site->kind != TVM_PROBE_KPROBE &&
	    site->kind != TVM_PROBE_KRETPROBE && site->kind != TVM_PROBE_TRACEPOINT)
		return false;
	switch (site->kind) {
	case TVM_PROBE_TIMER:
	case TVM_PROBE_JIFFIES:
		return within(site->amount, 1, MAX_PERIOD) && within(site->spread, 0, MAX_PERIOD);
	case TVM_PROBE_KPROBE:
	case TVM_PROBE_KRETPROBE:
		return named && site->amount >= 0 && within(site->offset, 0, MAX_INT);
	case TVM_PROBE_TRACEPOINT:
		return named && within(site->amount, 0, TVM_MAX_EVENT_WORDS);
	case TVM_PROBE_SYSCALL:
	case TVM_PROBE_SYSRETURN:
		return within(site->amount, -1, MAX_INT) && within(site->spread, 0, 2);
	case TVM_PROBE_PROFILE:
		return within(site->amount, 0, MAX_PERIOD);
	case TVM_PROBE_PERF:
		return within(site->offset, 0, MAX_INT) && within(site->amount, -MAX_INT, MAX_PERIOD);
	case TVM_PROBE_WATCHPOINT:
		return within(site->amount, 0, image->address_count) && within(site->spread, 1, 8);
	case TVM_PROBE_NETFILTER:
		return within(site->offset, 0, 255) && within(site->amount, 0, 255) &&
		       within(site->spread, -MAX_INT - 1, MAX_INT);
	case TVM_PROBE_PROCFS_READ:
	case TVM_PROBE_PROCFS_WRITE:
		return named && within(site->offset, 0, 0777) &&
		       within(site->amount, 0, MAX_PROCFS_SIZE);
	case TVM_PROBE_UPROBE:
	case TVM_PROBE_URETPROBE:
		return tvm_is_path(image->strings[site->symbol]) && site->offset >= 0 &&
		       site->amount >= 0;
	case TVM_PROBE_PROCESS:
		return within(site->amount, 0, TVM_PROCESS_END | TVM_PROCESS_THREAD);
	default:
		return true;
	}
}

static bool check_site(const struct record *record)
{
	const struct tvm_site *site = &record->image->sites[record->index];
	u32 offered;

	if (!names_string(record, site->point) || !names_string(record, site->name) ||
	    !names_string(record, site->function_name) || !names_string(record, site->module) ||
	    !names_string(record, site->symbol) ||
	    !require(record, has_valid_parameters(record->image, site), TVM_RULE_SITE,
		     "has an unknown kind, or parameters that do not suit its kind"))
		return false;
	offered = tvm_probe_kinds[site->kind].context;
	return check_handler(record, offered, site->handler) &&
	       (!site->entry_handler || check_handler(record, offered, site->entry_handler - 1));
}

static bool check_address(const struct record *record)
{
	const struct tvm_address *address = &record->image->addresses[record->index];

	return names_string(record, address->module) && names_string(record, address->symbol);
}

static bool check_table(const struct record *record)
{
	const struct tvm_table *table = &record->image->tables[record->index];
	const char *fault = "its kind is unknown";

	if (table->kind == TVM_TABLE_REGEX)
		fault = tvm_regex_check(table->bytes);
	if (table->kind == TVM_TABLE_NAMES)
		fault = tvm_names_check(table->bytes);
	if (table->kind == TVM_TABLE_USER_FILE || table->kind == TVM_TABLE_KERNEL_LINES)
		fault = tvm_user_table_check(table->bytes);
	if (table->kind == TVM_TABLE_EXITS)
		fault = tvm_exits_check(table->bytes);
	return !fault || tvm_refuse(record->refusal, TVM_RULE_TABLE, "table %u is not valid: %s",
				    record->index, fault);
}

static bool check_setting(const struct record *record)
{
	const struct tvm_setting *setting = &record->image->settings[record->index];

	return names_string(record, setting->key) && names_string(record, setting->value);
}

static bool check_location(const struct record *record)
{
	const struct tvm_location *location = &record->image->locations[record->index];

	return names_string(record, location->file) && names_string(record, location->token);
}

static bool check_each(struct record *record, const char *kind, u32 count,
		       bool (*check)(const struct record *record))
{
	record->kind = kind;
	for (record->index = 0; record->index < count; record->index++) {
		if (!check(record))
			return false;
		tvm_port_yield();
	}
	return true;
}

static bool check_ownership(const struct tvm_image *image, struct tvm_refusal *refusal)
{
	u64 owned = 0;
	u32 i;

	for (i = 0; i < image->function_count; i++)
		owned += image->functions[i].instruction_count;
	return owned == image->instruction_count ||
	       tvm_refuse(refusal, TVM_RULE_FUNCTION,
			  "the functions do not own exactly the program's instructions");
}

static bool check_guards(struct record *record)
{
	const struct tvm_image *image = record->image;
	u32 function = 0, function_end = 0, last_end = 0;

	record->kind = "guard";
	for (record->index = 0; record->index < image->guard_count; record->index++) {
		const struct tvm_guard *guard = &image->guards[record->index];

		while (function < image->function_count && function_end <= guard->start)
			function_end += image->functions[function++].instruction_count;
		if (!require(record, last_end <= guard->start && guard->start < guard->end &&
				     guard->end <= guard->target && guard->target < function_end,
			     TVM_RULE_GUARD, "overlaps another, or leads backward or too far"))
			return false;
		last_end = guard->end;
	}
	return true;
}

bool tvm_check_declarations(const struct tvm_image *image, struct tvm_refusal *refusal)
{
	struct record record = { .image = image, .refusal = refusal };

	return check_each(&record, "string", image->string_count, check_string) &&
	       check_each(&record, "global", image->global_count, check_global) &&
	       check_each(&record, "function", image->function_count, check_function) &&
	       check_ownership(image, refusal) && check_guards(&record) &&
	       check_each(&record, "site", image->site_count, check_site) &&
	       check_each(&record, "address", image->address_count, check_address) &&
	       check_each(&record, "table", image->table_count, check_table) &&
	       check_each(&record, "setting", image->setting_count, check_setting) &&
	       check_each(&record, "location", image->location_count, check_location);
}

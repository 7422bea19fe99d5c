// SPDX-License-Identifier: GPL-2.0-or-later
#include "bytecode/runtime/regex.h"
#include "bytecode/runtime/regex_table.h"

struct node {
	u32 kind;
	u32 argument;
	u32 next;
};

/* One way of matching that is still open. Only the group that was asked for is followed. */
struct thread {
	u32 node;
	u32 start;
	u32 group_start;
	u32 group_end;
};

/* Lives in the scratch memory, followed by its arrays. Threads are in order of preference. */
struct search {
	struct tvm_bytes table;
	struct tvm_bytes subject;
	u32 group;
	u32 position;
	u32 *visited;		/* for each node: 1 + the position at which it was last reached */
	struct thread *forks;
	struct thread *current;
	struct thread *waiting;	/* for the byte at `position` */
	u32 waiting_count;
	bool found;
	struct thread best;
};

static u32 read16(const u8 *at)
{
	return at[0] | (u32)at[1] << 8;
}

static u32 header(struct tvm_bytes table, enum tvm_regex_field field)
{
	return read16((const u8 *)table.data + 2 * field);
}

static struct node node_at(struct tvm_bytes table, u32 index)
{
	const u8 *at = (const u8 *)table.data + TVM_REGEX_HEADER_SIZE + index * TVM_REGEX_NODE_SIZE;
	struct node node = { read16(at), read16(at + 2), read16(at + 4) };

	return node;
}

static u32 set_offset(struct tvm_bytes table, u32 set)
{
	return TVM_REGEX_HEADER_SIZE + header(table, TVM_REGEX_FIELD_NODES) * TVM_REGEX_NODE_SIZE +
	       set * TVM_REGEX_SET_SIZE;
}

static u32 automaton_offset(struct tvm_bytes table)
{
	return set_offset(table, header(table, TVM_REGEX_FIELD_SETS));
}

static bool node_is_sound(struct tvm_bytes table, struct node node)
{
	u32 nodes = header(table, TVM_REGEX_FIELD_NODES);

	if (node.kind >= TVM_REGEX_NODE_KINDS || node.next >= nodes)
		return false;
	if (node.kind == TVM_REGEX_SET)
		return node.argument < header(table, TVM_REGEX_FIELD_SETS);
	return node.kind != TVM_REGEX_FORK || node.argument < nodes;
}

static bool all_below(const u8 *bytes, u32 count, u32 bound)
{
	while (count--)
		if (*bytes++ >= bound)
			return false;
	return true;
}

static const char *check_automaton(const u8 *at, u32 states, u32 classes)
{
	u32 state;

	if (!all_below(at, TVM_REGEX_BYTES, classes))
		return "a byte has no class";
	at += TVM_REGEX_BYTES;
	for (state = 0; state < states; state++, at += 1 + classes)
		if (!all_below(at + 1, classes, states))
			return "a transition leads to no state";
	return NULL;
}

const char *tvm_regex_check(struct tvm_bytes table)
{
	u32 nodes, states, classes, automaton_size, i;

	if (table.size < TVM_REGEX_HEADER_SIZE)
		return "the header is cut short";
	if (header(table, TVM_REGEX_FIELD_VERSION) != TVM_REGEX_VERSION)
		return "the version is unknown";

	nodes = header(table, TVM_REGEX_FIELD_NODES);
	states = header(table, TVM_REGEX_FIELD_STATES);
	classes = header(table, TVM_REGEX_FIELD_CLASSES);
	if (!header(table, TVM_REGEX_FIELD_GROUPS) || !nodes || nodes > TVM_REGEX_MAX_NODES ||
	    states > TVM_REGEX_MAX_STATES || classes > TVM_REGEX_BYTES)
		return "a count is out of range";

	automaton_size = states ? TVM_REGEX_BYTES + states * (1 + classes) : 0;
	if (table.size != automaton_offset(table) + automaton_size)
		return "the size does not fit the counts";

	for (i = 0; i < nodes; i++)
		if (!node_is_sound(table, node_at(table, i)))
			return "a node is unknown or leads nowhere";
	if (!states)
		return NULL;
	return check_automaton((const u8 *)table.data + automaton_offset(table), states, classes);
}

size_t tvm_regex_scratch_size(struct tvm_bytes table)
{
	size_t nodes = header(table, TVM_REGEX_FIELD_NODES);

	return sizeof(struct search) + nodes * (3 * sizeof(struct thread) + sizeof(u32));
}

u32 tvm_regex_group_count(struct tvm_bytes table)
{
	return header(table, TVM_REGEX_FIELD_GROUPS);
}

static u32 steps_for(u32 subject_size, u32 steps_per_byte)
{
	u64 steps = ((u64)subject_size + 1) * steps_per_byte;

	return steps > 0xffffffffU ? 0xffffffffU : (u32)steps;
}

u32 tvm_regex_group_steps(struct tvm_bytes table, u32 subject_size)
{
	return steps_for(subject_size, header(table, TVM_REGEX_FIELD_NODES));
}

u32 tvm_regex_test_steps(struct tvm_bytes table, u32 subject_size)
{
	if (header(table, TVM_REGEX_FIELD_STATES))
		return steps_for(subject_size, 1);
	return tvm_regex_group_steps(table, subject_size);
}

/* A later match is a longer one, so it wins unless it starts further right. */
static void note_match(struct search *search, const struct thread *thread)
{
	if (search->found && thread->start > search->best.start)
		return;
	search->found = true;
	search->best = *thread;
	if (!search->group) {
		search->best.group_start = thread->start;
		search->best.group_end = search->position;
	}
}

/*
 * Takes a thread through one node, and says whether it goes on without consuming a byte.
 * A node is entered once for each position, which bounds both the time and the lists.
 */
static bool pass_node(struct search *search, struct thread *thread, u32 *fork_count)
{
	struct node node;

	if (search->visited[thread->node] == search->position + 1)
		return false;
	search->visited[thread->node] = search->position + 1;

	node = node_at(search->table, thread->node);
	switch (node.kind) {
	case TVM_REGEX_MATCH:
		note_match(search, thread);
		return false;
	case TVM_REGEX_FORK:
		thread->node = node.argument;
		search->forks[(*fork_count)++] = *thread;
		break;
	case TVM_REGEX_OPEN:
		if (node.argument == search->group)
			thread->group_start = search->position;
		break;
	case TVM_REGEX_CLOSE:
		if (node.argument == search->group)
			thread->group_end = search->position;
		break;
	case TVM_REGEX_AT_START:
		if (search->position)
			return false;
		break;
	case TVM_REGEX_AT_END:
		if (search->position != search->subject.size)
			return false;
		break;
	default:
		search->waiting[search->waiting_count++] = *thread;
		return false;
	}
	thread->node = node.next;
	return true;
}

static void follow(struct search *search, struct thread thread)
{
	u32 fork_count = 0;

	for (;;) {
		if (pass_node(search, &thread, &fork_count))
			continue;
		if (!fork_count)
			return;
		thread = search->forks[--fork_count];
	}
}

static bool consumes(struct tvm_bytes table, struct node node, u8 byte)
{
	const u8 *set;

	if (node.kind == TVM_REGEX_BYTE)
		return node.argument == byte;
	set = (const u8 *)table.data + set_offset(table, node.argument);
	return set[byte >> 3] >> (byte & 7) & 1;
}

static void consume_byte(struct search *search)
{
	u8 byte = search->subject.data[search->position++];
	struct thread *threads = search->waiting;
	u32 count = search->waiting_count;
	u32 i;

	search->waiting = search->current;
	search->waiting_count = 0;
	search->current = threads;
	for (i = 0; i < count; i++) {
		struct node node = node_at(search->table, threads[i].node);

		threads[i].node = node.next;
		if (consumes(search->table, node, byte))
			follow(search, threads[i]);
	}
}

/* Pike's simulation: every way of matching advances together, a byte at a time. */
static const struct search *run_search(struct tvm_bytes table, struct tvm_bytes subject, u32 group,
				       struct search *search)
{
	u32 nodes = header(table, TVM_REGEX_FIELD_NODES);
	u32 i;

	search->table = table;
	search->subject = subject;
	search->group = group;
	search->position = 0;
	search->forks = (struct thread *)(search + 1);
	search->current = search->forks + nodes;
	search->waiting = search->current + nodes;
	search->visited = (u32 *)(search->waiting + nodes);
	search->waiting_count = 0;
	search->found = false;
	for (i = 0; i < nodes; i++)
		search->visited[i] = 0;

	for (;;) {
		struct thread fresh = { 0, search->position, 0, 0 };

		if (!search->found)
			follow(search, fresh);
		if (search->position == subject.size || (search->found && !search->waiting_count))
			return search;
		consume_byte(search);
	}
}

static bool run_automaton(struct tvm_bytes table, struct tvm_bytes subject)
{
	const u8 *class_of = (const u8 *)table.data + automaton_offset(table);
	const u8 *rows = class_of + TVM_REGEX_BYTES;
	u32 row_size = 1 + header(table, TVM_REGEX_FIELD_CLASSES);
	const u8 *row = rows;
	u32 i;

	for (i = 0; i < subject.size && !(row[0] & TVM_REGEX_SETTLED); i++)
		row = rows + row[1 + class_of[(u8)subject.data[i]]] * row_size;
	return row[0] & TVM_REGEX_ACCEPTS;
}

bool tvm_regex_test(struct tvm_bytes table, struct tvm_bytes subject, void *scratch)
{
	if (header(table, TVM_REGEX_FIELD_STATES))
		return run_automaton(table, subject);
	return run_search(table, subject, 0, scratch)->found;
}

struct tvm_bytes tvm_regex_group(struct tvm_bytes table, struct tvm_bytes subject, u32 group,
				 void *scratch)
{
	const struct search *search = run_search(table, subject, group, scratch);
	struct tvm_bytes part = { subject.data, 0 };

	if (search->found && search->best.group_start < search->best.group_end) {
		part.data += search->best.group_start;
		part.size = search->best.group_end - search->best.group_start;
	}
	return part;
}

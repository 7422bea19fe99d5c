/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The layout of a regex table, for its writer and its reader. See doc/regex-tables.md. */
#ifndef TVM_REGEX_TABLE_H
#define TVM_REGEX_TABLE_H

#define TVM_REGEX_VERSION	1

/* The header is these 16-bit numbers. */
enum tvm_regex_field {
	TVM_REGEX_FIELD_VERSION,
	TVM_REGEX_FIELD_GROUPS,
	TVM_REGEX_FIELD_NODES,
	TVM_REGEX_FIELD_SETS,
	TVM_REGEX_FIELD_STATES,
	TVM_REGEX_FIELD_CLASSES,
	TVM_REGEX_FIELDS
};

#define TVM_REGEX_HEADER_SIZE	12
#define TVM_REGEX_NODE_SIZE	6
#define TVM_REGEX_SET_SIZE	32
#define TVM_REGEX_BYTES		256

#define TVM_REGEX_MAX_NODES	2048
#define TVM_REGEX_MAX_STATES	256

/* A node is three 16-bit numbers: its kind, an argument, and the next node. */
enum tvm_regex_node_kind {
	TVM_REGEX_MATCH,
	TVM_REGEX_BYTE,		/* consumes the argument */
	TVM_REGEX_SET,		/* consumes a member of the set that the argument names */
	TVM_REGEX_FORK,		/* goes on to the next node or, less gladly, to the argument */
	TVM_REGEX_OPEN,		/* the group that the argument names starts here */
	TVM_REGEX_CLOSE,
	TVM_REGEX_AT_START,
	TVM_REGEX_AT_END,
	TVM_REGEX_NODE_KINDS
};

/* The flags of a state of the deterministic automaton. */
#define TVM_REGEX_ACCEPTS	0x1	/* the answer, if the subject ends here */
#define TVM_REGEX_SETTLED	0x2	/* the rest of the subject cannot change it */

#endif

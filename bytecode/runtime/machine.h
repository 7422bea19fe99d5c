/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A loaded program, as its host sees it. The host is the kernel module or a user-space loader.
 *
 * In order: create; begin; fire sites while the state is TVM_STATE_RUNNING; stop; make sure that
 * no site is still firing; end; destroy. Reports and output can be taken at any time, by one
 * caller at once.
 */
#ifndef TVM_MACHINE_H
#define TVM_MACHINE_H

#include "bytecode/format/image.h"

TVM_BEGIN_C

struct tvm_machine;

/* Kernel structures of the task through whose namespaces a script sees ids. */
enum tvm_viewpoint {
	TVM_VIEWPOINT_ID,		/* struct pid */
	TVM_VIEWPOINT_CREDENTIALS,	/* struct cred */
	TVM_VIEWPOINT_PARTS
};

/* What the kernel knows of the processes that were chosen to be traced. Any context may ask. */
struct tvm_targets {
	/* If so, target() is not the parameters' `target_pid`, but what current_one() gives. */
	bool are_several;
	s64 (*current_one)(const struct tvm_targets *targets);
	bool (*has)(const struct tvm_targets *targets, s64 pid);
	/* The least id above `pid`, or 0. */
	s64 (*next)(const struct tvm_targets *targets, s64 pid);
	void *viewpoint[TVM_VIEWPOINT_PARTS];
};

struct tvm_host {
	void *owner;
	/* How many CPUs may fire sites at once. */
	u32 cpus;
	/* The most memory that the program may take, in bytes. */
	u64 memory_limit;
	/* There is output, or (urgently) much output, an error or a stop. Called from any context. */
	void (*wake)(void *owner, bool urgent);
	/*
	 * A handler that runs alone has filled its ring. Returns once some has been read, or false to
	 * abandon the handler.
	 */
	bool (*wait_for_reader)(void *owner);
	/* Called now and then during such a handler. False abandons it. */
	bool (*breathe)(void *owner);

	/* Arrays grow only while the program takes less than this. */
	u64 growth_limit;
	/*
	 * A hit wants tvm_machine_grow_arrays() called soon; urgently, if new keys keep coming and
	 * should be held back. NULL for a host with one CPU, whose hits may allocate; it does not need
	 * the next either.
	 */
	void (*ask_for_room)(void *owner, bool urgent);
	/* Does some work while no handler is running. */
	void (*between_hits)(void (*work)(void *data), void *data);

	/* NULL outside the kernel. */
	const struct tvm_targets *targets;
};

static inline bool tvm_has_several_targets(const struct tvm_host *host)
{
	return host->targets && host->targets->are_several;
}

/* Copies, verifies and expands a file. NULL if it is refused. */
struct tvm_machine *tvm_machine_create(const void *file, size_t size,
				       struct tvm_parameters *parameters,
				       const struct tvm_host *host, struct tvm_refusal *refusal);
void tvm_machine_destroy(struct tvm_machine *machine);

/* The program's declarations. Its instructions and operands are not kept. */
const struct tvm_image *tvm_machine_image(const struct tvm_machine *machine);

void tvm_machine_begin(struct tvm_machine *machine);
/* Runs a site that needs no context, such as a timer. No two callers may use one CPU at once. */
void tvm_machine_fire_on(struct tvm_machine *machine, u32 site, u32 cpu);

static inline void tvm_machine_fire(struct tvm_machine *machine, u32 site)
{
	tvm_machine_fire_on(machine, site, 0);
}

/* Runs an input site on CPU 0. For a host with no CPUs of its own to guard. */
void tvm_machine_input(struct tvm_machine *machine, u32 site, const char *text, u32 size);

void tvm_machine_stop(struct tvm_machine *machine, enum tvm_stop_cause cause);
void tvm_machine_end(struct tvm_machine *machine);

/* May sleep. For one caller at a time, who is done before the end handlers run. */
void tvm_machine_grow_arrays(struct tvm_machine *machine, u64 used_by_host);

/* Counts hits that the host could not deliver. */
void tvm_machine_skip(struct tvm_machine *machine, u32 site, enum tvm_skip_cause cause, u32 count);

enum tvm_state tvm_machine_state(const struct tvm_machine *machine);
void tvm_machine_status(const struct tvm_machine *machine, struct tvm_status *status);
void tvm_machine_site_report(const struct tvm_machine *machine, u32 site,
			     struct tvm_site_report *report);
bool tvm_machine_has_error(const struct tvm_machine *machine);
/* False if no error is waiting. */
bool tvm_machine_take_error(struct tvm_machine *machine, struct tvm_error *error);

#define TVM_READ_TOO_SMALL	(-1)
#define TVM_READ_FAULT		(-2)

bool tvm_machine_has_output(const struct tvm_machine *machine);
/* Whether a ring is so full that the reader should come at once. */
bool tvm_machine_is_filling(const struct tvm_machine *machine);
/*
 * Takes whole records, in the order printed. Returns their size, which is 0 if there are none.
 * A buffer of the ring's size holds any record. In the kernel, it is a user-space address.
 */
long tvm_machine_read(struct tvm_machine *machine, void *buffer, size_t room);

TVM_END_C

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A listener is called when the kernel reaches an instruction, and perhaps again when the function
 * that starts there returns. It gets the cheapest way in that the place allows: a direct call
 * (direct.c), a call through ftrace (ftrace.c), or a kprobe.
 */
#ifndef TAPVM_LISTENER_H
#define TAPVM_LISTENER_H

#include <linux/kprobes.h>

#include "kvm-module/hits/growth.h"
#include "kvm-module/hits/hit.h"
#include "kvm-module/platform/arch.h"

#define TAPVM_UNKNOWN_ARGUMENTS U8_MAX

struct tapvm_listener;

/*
 * For a listener that is not one site's. Both have the guard. `enter` is true to have `leave` run,
 * and may be NULL if it would only say so. Only a listener that returns has slots.
 */
struct tapvm_listener_ops {
	bool (*enter)(const struct tapvm_listener *listener, char *slots);
	void (*leave)(const struct tapvm_listener *listener, struct pt_regs *regs, char *slots);
};

/* The listeners at one address that were armed together. It lies in the first of them. */
struct tapvm_place {
	/* direct.c: where the function's body starts; again if the place is plain, or has `ops`. */
	unsigned long body;
	unsigned long plain_body;
	unsigned long ops_body;
	struct tapvm_listener *next;
	/* All that a plain place runs at the entry: for its wrap, and for one other listener. */
	const struct tvm_probe *plain_saver;
	const struct tvm_probe *plain_handler;
	/* Not 0 if the trampoline itself waits for the first listener's return: the mark of its calls. */
	u64 ticket;
	/* The same again if the return only runs a handler, and if it only calls `ops`. */
	u64 plain_ticket;
	u64 ops_ticket;
	struct tapvm_direct_set *direct;
	/* ftrace.c */
	struct tapvm_ftrace_set *ftrace;
	struct tapvm_ftrace_slot *slot;
};

/* It must last as long as its machine, since a call may return after it has been removed. */
struct tapvm_listener {
	struct tapvm_place place;

	/* Its owner sets these. Without `ops`, a listener that returns may lack `at_entry`. */
	struct tvm_machine *machine;
	const struct tvm_probe *at_entry;
	const struct tvm_probe *at_return;
	const struct tapvm_listener_ops *ops;
	struct tapvm_call_room *room;
	struct module *module;
	/* Where skipped hits are counted, and whose entry slots it keeps. */
	u32 site;
	u32 slots_size;
	/* Of calls in flight; 0 for no bound. */
	u32 most_calls;
	bool returns;
	/* How many registers hold the function's arguments. */
	u8 arguments;
	/* The function's name, if that identifies it. */
	struct tvm_bytes name;

	/* The next to run at this place, and the first. */
	struct tapvm_listener *also;
	struct tapvm_listener *first;
	u32 order;
	int error;
	bool is_live;
	/* A return's handler looks at more than the result. */
	bool wants_frame;
	/* returns.c */
	struct tapvm_return_pool *pool;
	kprobe_pre_handler_t hook;
	bool only_waits;

	unsigned long address;
#ifdef TAPVM_FTRACE_SITE_SIZE
	/* displaced.c: in use if it has an address. */
	struct kprobe displaced;
#endif
	/* Registering it finds the address and applies the blacklist. A kretprobe starts with one. */
	union {
		struct kprobe kprobe;
		struct kretprobe kretprobe;
	};
};

#define tapvm_for_each_listener(listener, first) \
	for ((listener) = (first); (listener); (listener) = (listener)->also)

static inline unsigned long tapvm_address_of(const struct tapvm_listener *listener)
{
	return listener->address;
}

/*
 * Puts it at a symbol, or if that is NULL at the address `offset`. Returns 0, an error number, or
 * TAPVM_ARMED_LATER if it waits for tapvm_listeners_arm().
 */
int tapvm_listener_add(struct tapvm_listener *listener, const char *symbol, unsigned long offset);
bool tapvm_listener_waits(const struct tapvm_listener *listener);
/* Those at one address run in the list's order. It sets each `error`, and overwrites the list. */
void tapvm_listeners_arm(struct tapvm_listener **list, u32 count);
/*
 * All return, or none. Whatever was armed with them in one module, or in the kernel, stops too. Once
 * this returns, none is running. It overwrites the list.
 */
void tapvm_listeners_remove(struct tapvm_listener **list, u32 count);

bool tapvm_is_hazard(unsigned long address, bool returns);

#endif

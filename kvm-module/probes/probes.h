/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The kinds of probe, behind one table of operations. */
#ifndef TAPVM_PROBES_H
#define TAPVM_PROBES_H

#include <linux/mutex.h>
#include <linux/rbtree.h>

#include "bytecode/runtime/state.h"
#include "kvm-module/hits/growth.h"
#include "kvm-module/hits/hit.h"
#include "kvm-module/platform/symbols.h"
#include "kvm-module/probes/given_files.h"
#include "kvm-module/probes/targets.h"

/* Any faster, and a slow machine would do nothing but take the interrupts. */
#define TAPVM_SHORTEST_PERIOD_NS	(100 * NSEC_PER_USEC)

struct module;
struct tapvm_probes;

/* One site. A kind's own record for it starts with this. */
struct tapvm_attachment {
	struct tapvm_probes *probes;
	struct tvm_machine *machine;
	const struct tvm_site *site;
	const struct tvm_probe *handler;
	/* The site's module while it is being attached, if that is known. */
	struct module *module;
	u32 index;
	int error;
	/* As in struct tvm_site_report. */
	u32 other_copy_of;
	bool attached;
	bool was_attached;
	/* It is for some processes, none of which has been seen to map or run its file. */
	bool awaits_target;
};

void tapvm_attachment_report(struct tapvm_attachment *attachment, int error);

struct tapvm_probe_kind {
	size_t size;
	/* Returns 0, TAPVM_ARMED_LATER, or the error number with which the kernel refuses the site. */
	int (*attach)(struct tapvm_attachment *attachment);
	/*
	 * If there is one, it follows the attaching of all the kind's sites, and reports on them.
	 * Returns 0 or -EINTR.
	 */
	int (*arm)(struct tapvm_probes *probes);
	/* Once this returns, none of their handlers is running. It may overwrite the list. */
	void (*detach)(struct tapvm_attachment **attachments, u32 count);
};

extern const struct tapvm_probe_kind tapvm_kprobe_kind;
extern const struct tapvm_probe_kind tapvm_kretprobe_kind;
extern const struct tapvm_probe_kind tapvm_timer_kind;
extern const struct tapvm_probe_kind tapvm_tracepoint_kind;
extern const struct tapvm_probe_kind tapvm_syscall_kind;
extern const struct tapvm_probe_kind tapvm_sysreturn_kind;
extern const struct tapvm_probe_kind tapvm_profile_kind;
extern const struct tapvm_probe_kind tapvm_perf_kind;
extern const struct tapvm_probe_kind tapvm_watchpoint_kind;
extern const struct tapvm_probe_kind tapvm_netfilter_kind;
extern const struct tapvm_probe_kind tapvm_procfs_kind;
extern const struct tapvm_probe_kind tapvm_input_kind;
extern const struct tapvm_probe_kind tapvm_uprobe_kind;
extern const struct tapvm_probe_kind tapvm_uretprobe_kind;
extern const struct tapvm_probe_kind tapvm_process_kind;

/* Bit N is set if this kernel has enum tvm_probe_kind N. */
u64 tapvm_supported_kinds(void);

/* All the sites of one program. */
struct tapvm_probes {
	struct tvm_machine *machine;
	/* For each site; NULL for those that run alone. */
	struct tapvm_attachment **attachments;
	/* Room to list them all, so that detaching cannot fail. */
	struct tapvm_attachment **batch;
	/* Guards the attachments and `live` against modules coming and going. */
	struct mutex lock;
	bool live;
	struct list_head link;
	struct tapvm_call_room room;
	/* An array is about to run out of room, and a timer could keep its worker off the CPU. */
	bool timers_wait;
	/* What the sites of a kind share, while they are attached. */
	struct tapvm_syscalls *syscalls;
	struct tapvm_folder *folder;
	struct tapvm_lifetimes *lifetimes;
	struct rb_root user_places;
	struct tapvm_calls *calls;
	struct tapvm_callers *callers;
	struct tapvm_file *files;
	struct tapvm_copies *copies;
	struct tapvm_counters *counters;
	/* The processes that sites name by id, held since an id can come to be another's. */
	struct tapvm_rule *named_processes;
	/* These two are filled before there is a program. */
	struct tapvm_targets targets;
	struct tapvm_given_files given_files;
};

/* If this fails there is nothing to release but the machine. */
bool tapvm_probes_init(struct tapvm_probes *probes, struct tvm_machine *machine,
		       struct tvm_refusal *refusal);
void tapvm_probes_release(struct tapvm_probes *probes);

/* Returns 0, or -EINTR with some sites attached. */
int tapvm_probes_attach(struct tapvm_probes *probes);
void tapvm_probes_detach(struct tapvm_probes *probes);

/* Runs an input site. Returns 0 or an error number. */
int tapvm_probes_input(struct tapvm_probes *probes, u32 site, const char __user *text, u32 size);

/* For sites in modules. */
void tapvm_probes_module_coming(struct tapvm_probes *probes, struct module *module);
/* The first lets go of the module's tracepoints, and the second of the rest. */
void tapvm_probes_module_going(struct tapvm_probes *probes, struct module *module);
void tapvm_probes_module_gone(struct tapvm_probes *probes, struct module *module);

static inline bool tapvm_string_is(const struct tvm_machine *machine, u32 index, const char *text)
{
	return tapvm_bytes_are(machine->image.strings[index], text);
}

#endif

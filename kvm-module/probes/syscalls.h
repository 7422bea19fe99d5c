/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Probes on system calls. However many a script has, they share a table, and one of two ways in:
 * listeners on the functions that carry out the calls, or two tracepoints, which slow every call.
 */
#ifndef TAPVM_SYSCALLS_H
#define TAPVM_SYSCALLS_H

#include <asm/syscall.h>

#include "kvm-module/hits/hit.h"
#include "kvm-module/platform/arch.h"
#include "kvm-module/probes/probes.h"
#include "kvm-module/probes/selection.h"
#include "kvm-module/probes/syscalls_old_abi.h"
#include "kvm-module/probes/syscalls_x32.h"
#include "kvm-module/probes/task_slots.h"

/* Lists of sites by call number, and then the list of those for every call. */
#define TAPVM_SYSCALL_BUCKETS	512
#define TAPVM_EVERY_CALL	TAPVM_SYSCALL_BUCKETS

enum tapvm_edge { TAPVM_ENTRY, TAPVM_RETURN, TAPVM_EDGES };
enum tapvm_syscall_hook { TAPVM_HOOK_ENTER, TAPVM_HOOK_EXIT, TAPVM_HOOK_TASK_EXIT, TAPVM_HOOKS };

struct tapvm_syscall_probe {
	struct tapvm_attachment attachment;
	struct tapvm_syscall_probe *next[TAPVM_EDGES];
	/* Among all the script's. */
	struct tapvm_syscall_probe *other;
	long number;
	u32 abi;
	bool returns;
	/* A return probe that has something to do at the entry too. */
	bool saves;
	bool selects;
	struct tapvm_selector selector;
};

/* How a call began. */
struct tapvm_origin {
	int number;
	bool compat;
};

struct tapvm_syscalls {
	struct tvm_machine *machine;
	struct tapvm_probes *probes;
	struct tapvm_syscall_probe *all;
	struct tapvm_task_slots store;
	u32 users;
	/* syscalls_listeners.c */
	struct tapvm_syscall_listener *listeners;
	u32 listener_count;
	/* syscalls_tracepoints.c: whether origins are kept, and how many there are. */
	struct tracepoint *hooked[TAPVM_HOOKS];
	bool keeps_origins;
	atomic_t origins;
	struct tapvm_syscall_probe *lists[TAPVM_EDGES][TAPVM_SYSCALL_BUCKETS + 1];
	/* By number: the handler, if running it is all there is to do for a native call. */
	const struct tvm_probe *sole[TAPVM_EDGES][TAPVM_SYSCALL_BUCKETS];
};

static __always_inline bool tapvm_syscall_may_fire(const struct tapvm_syscalls *syscalls,
						   enum tapvm_edge edge, long number)
{
	return syscalls->lists[edge][TAPVM_EVERY_CALL] || tapvm_in_old_abi_syscall() ||
	       tapvm_is_x32_call(number) || syscalls->lists[edge][number & (TAPVM_SYSCALL_BUCKETS - 1)];
}

struct tapvm_syscall_event {
	unsigned long count;
	unsigned long words[TVM_SYSCALL_WORDS];
};

/* A struct tvm_words, for whoever has the guard. On the stack, it would cost each hit a canary. */
DECLARE_PER_CPU(struct tapvm_syscall_event, tapvm_syscall_event);

#define TAPVM_ARGUMENT_WORDS GENMASK(TVM_SYSCALL_COMPAT - 1, TVM_SYSCALL_ARGUMENTS)

/* All but the arguments. */
static __always_inline struct tapvm_syscall_event *
tapvm_describe_syscall(enum tapvm_edge edge, long number, bool compat, long result)
{
	struct tapvm_syscall_event *event = raw_cpu_ptr(&tapvm_syscall_event);

	event->count = edge == TAPVM_RETURN ? TVM_SYSCALL_WORDS : TVM_SYSCALL_RESULT;
	event->words[TVM_SYSCALL_NUMBER] = number;
	event->words[TVM_SYSCALL_COMPAT] = compat;
	if (edge == TAPVM_RETURN)
		event->words[TVM_SYSCALL_RESULT] = result;
	return event;
}

/* NULL if there is none, or more to do than to run it. */
static __always_inline const struct tvm_probe *
tapvm_sole_handler(const struct tapvm_syscalls *syscalls, enum tapvm_edge edge, long number,
		   bool compat)
{
	if (unlikely(compat || tapvm_in_old_abi_syscall() ||
		     (unsigned long)number >= TAPVM_SYSCALL_BUCKETS))
		return NULL;
	return syscalls->sole[edge][number & (TAPVM_SYSCALL_BUCKETS - 1)];
}

/* These two run the sites for a call, and need the guard. The registers are the user's. */
static __always_inline void tapvm_syscall_fire_sole(const struct tvm_probe *sole, enum tapvm_edge edge,
						    struct pt_regs *regs, long number, long result)
{
	struct tapvm_syscall_event *event = tapvm_describe_syscall(edge, number, false, result);

	if (sole->uses.event_words & TAPVM_ARGUMENT_WORDS)
		syscall_get_arguments(current, regs, &event->words[TVM_SYSCALL_ARGUMENTS]);
	tapvm_run(sole, regs, NULL, event);
}

void tapvm_syscall_fire(struct tapvm_syscalls *syscalls, enum tapvm_edge edge, struct pt_regs *regs,
			long number, bool compat, long result);

/*
 * Except on ARM, a sigreturn loses its number, and an exec may return as an execve of the new
 * program's ABI. So such a call's origin is kept for its return.
 */
static __always_inline bool tapvm_syscall_changes_number(long number, bool compat)
{
	if (IS_ENABLED(CONFIG_ARM))
		return false;
	if (compat)
		return tapvm_compat_changes_number(number);
	if (tapvm_is_x32_call(number))
		return number == TAPVM_X32_EXECVE || number == TAPVM_X32_EXECVEAT ||
		       number == TAPVM_X32_SIGRETURN;
	return number == __NR_execve || number == __NR_execveat || number == __NR_rt_sigreturn;
}

/* False if these sites, or this kernel, need the tracepoints. */
bool tapvm_syscalls_listen(struct tapvm_syscalls *syscalls);
void tapvm_syscalls_stop_listening(struct tapvm_syscalls *syscalls);

/* These two return 0 or an error number. */
int tapvm_syscalls_prepare_store(struct tapvm_syscalls *syscalls);
int tapvm_syscalls_hook(struct tapvm_syscalls *syscalls, const struct tapvm_syscall_probe *probe);
void tapvm_syscalls_unhook(struct tapvm_syscalls *syscalls);

#endif

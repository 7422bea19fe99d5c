/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The files that hits meet in user stacks, and the tables that the loader supplies for them.
 *
 * A hit can only note a file, and keep its task's address space alive. A worker then takes hold of
 * the file, so that the loader can read it whatever becomes of the process. A stack that needs a table
 * which has yet to come is copied, and walked again when the table is there.
 */
#ifndef TAPVM_MET_FILES_H
#define TAPVM_MET_FILES_H

#include <linux/irq_work.h>
#include <linux/mutex.h>
#include <linux/path.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "bytecode/user/space.h"
#include "kvm-module/tapvm.h"

/* An entry goes from FREE to LOOSE once, and round from there as often as its table is dropped. */
enum tapvm_met_state {
	TAPVM_FREE,
	TAPVM_CLAIMED,
	/* Nothing holds the file. The next hit that meets it asks the worker to. */
	TAPVM_LOOSE,
	TAPVM_ASKED,
	TAPVM_HELD,
	TAPVM_TAKEN,
	/* It has a table, or none will come. */
	TAPVM_SETTLED,
	/* Its table found no room, and is not asked for again for a while. */
	TAPVM_RESTING,
};

struct tapvm_met {
	u64 key;
	u32 state;
	/* Hits race to count, which only has to tell the busy from the rest. */
	u32 meetings;
	/* In jiffies: when it was last met, or began to rest. */
	unsigned long stamp;
	bool is_made;
	struct tvm_bytes table;
	/* Set when it is first held. */
	struct tapvm_met_origin *origin;
};

struct tapvm_met_origin {
	struct list_head link;
	struct tapvm_met *met;
	/* Of a file, while it is TAPVM_HELD. */
	struct path path;
	struct tapvm_met_file facts;
};

/* What a hit leaves for the worker, with a reference to each pointer's object. */
struct tapvm_errand {
	struct task_struct *task;
	struct mm_struct *mm;
	/* Either a file to hold, and where it is mapped, */
	struct tapvm_met *met;
	unsigned long address;
	/* or a stack. */
	u32 number;
	struct tvm_user_registers registers;
	unsigned long stack_start;
	u32 stack_size;
	char *stack;
};

#define TAPVM_ERRANDS 128

struct tapvm_met_files {
	struct tvm_met_files answers;
	struct tvm_machine *machine;
	/* Held while handlers run alone, which may sleep with a table in their hands. */
	struct mutex *alone_lock;
	/* Of the loader's polls, and of those handlers. */
	wait_queue_head_t *waiters;
	bool is_tired_of_waiting;

	struct tapvm_met *entries;
	u32 mask;

	/* The first `stack_errands` have room for a stack. */
	struct tapvm_errand errands[TAPVM_ERRANDS];
	u32 stack_errands;
	DECLARE_BITMAP(claimed, TAPVM_ERRANDS);
	DECLARE_BITMAP(written, TAPVM_ERRANDS);
	struct irq_work soon;
	struct work_struct work;
	struct workqueue_struct *queue;

	/* For all that follows, and for every change of state from TAPVM_ASKED on. */
	struct mutex lock;
	struct list_head held;
	/* The origins of the rest. */
	struct list_head others;
	size_t table_memory;
	size_t table_limit;

	struct list_head postponed;
	size_t postponed_memory;
	atomic_t postponed_count;
	u32 postponed_limit;
	/* By number, from 1. Hits read it. */
	const char **completed;
	struct tvm_user_walk *walk;
	char *walked;
};

/* Sets the user space's `met`. Its memory is the machine's, so release it before that. */
struct tapvm_met_files *tapvm_met_files_create(struct tvm_machine *machine, struct mutex *alone_lock,
					       wait_queue_head_t *waiters,
					       struct tvm_refusal *refusal);
/* Once no handler can run. Takes NULL too. */
void tapvm_met_files_release(struct tapvm_met_files *files);

/* supply.c: the loader's side. tapvm.h explains each. */
bool tapvm_has_met_file(const struct tapvm_met_files *files);
int tapvm_take_met_file(struct tapvm_met_files *files, struct tapvm_met_file __user *answer);
int tapvm_offer_file(struct tapvm_met_files *files, struct tapvm_met_file *request);
int tapvm_supply_table(struct tapvm_met_files *files, const struct tapvm_numbered_bytes *request);
int tapvm_get_completed(struct tapvm_met_files *files, struct tapvm_numbered_bytes *request);

/* The rest are for the files of this folder. */

/* NULL if there is no room for a new one. */
struct tapvm_met *tapvm_met_with_key(struct tapvm_met_files *files, u64 key);
/* NULL if there is none. */
struct tapvm_met *tapvm_met_numbered(struct tapvm_met_files *files, u32 number);
u32 tapvm_number_of_met(const struct tapvm_met_files *files, const struct tapvm_met *met);
bool tapvm_is_on_its_way(const struct tapvm_met *met);
void tapvm_set_met_state(struct tapvm_met *met, enum tapvm_met_state state);

/* False if the loader takes too long, or the handler is being killed. */
#define tapvm_wait_for_loader(files, condition)						\
	(!READ_ONCE((files)->is_tired_of_waiting) &&					\
	 tapvm_note_wait((files), wait_event_killable_timeout(*(files)->waiters, (condition), 120 * HZ)))
bool tapvm_note_wait(struct tapvm_met_files *files, long result);

/* errands.c */
bool tapvm_errands_init(struct tapvm_met_files *files);
void tapvm_errands_release(struct tapvm_met_files *files);
/* A hit claims an errand, fills it in and sends it. NULL if all are in use. */
struct tapvm_errand *tapvm_claim_errand(struct tapvm_met_files *files, bool is_for_stack);
void tapvm_drop_errand(struct tapvm_met_files *files, struct tapvm_errand *errand);
void tapvm_send_errand(struct tapvm_met_files *files, struct tapvm_errand *errand,
		       const struct tvm_thread *thread);
/* Returns once those that hits have sent so far are done. */
void tapvm_finish_errands(struct tapvm_met_files *files);
/* With the lock, and that of the address space. */
void tapvm_hold_file(struct tapvm_met_files *files, struct tapvm_met *met,
		     const struct tvm_thread *thread, unsigned long address);
struct tapvm_met_origin *tapvm_origin_of(struct tapvm_met_files *files, struct tapvm_met *met);

/* postponed.c */
bool tapvm_postponed_init(struct tapvm_met_files *files, struct tvm_refusal *refusal);
void tapvm_postponed_release(struct tapvm_met_files *files);
/* These two want the lock. `thread` has its address space locked, or is NULL if it could not be. */
void tapvm_keep_stack(struct tapvm_met_files *files, const struct tapvm_errand *errand,
		      const struct tvm_thread *thread);
void tapvm_complete_stacks(struct tapvm_met_files *files);

#endif

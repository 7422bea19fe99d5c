// SPDX-License-Identifier: GPL-2.0-or-later
/* The table of files, as hits use it. */
#include <linux/jiffies.h>
#include <linux/mm.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "bytecode/format/refusal.h"
#include "kvm-module/platform/mappings.h"
#include "kvm-module/platform/threads.h"
#include "kvm-module/stacks/met_files.h"

#define MOST_COLLISIONS		64
#define MEMORY_PER_ENTRY	SZ_128K
#define FEWEST_ENTRIES		1024
#define MOST_ENTRIES		32768
#define SHARE_FOR_TABLES	24
#define MOST_FOR_TABLES		SZ_256M
#define REST			(10 * HZ)

static struct tapvm_met_files *files_of(struct tvm_met_files *answers)
{
	return container_of(answers, struct tapvm_met_files, answers);
}

static enum tapvm_met_state state_of(const struct tapvm_met *met)
{
	/* Pairs with tapvm_set_met_state(). */
	return smp_load_acquire(&met->state);
}

void tapvm_set_met_state(struct tapvm_met *met, enum tapvm_met_state state)
{
	/* Whoever sees the state must see the key, the origin and the table that go with it. */
	smp_store_release(&met->state, state);
}

bool tapvm_is_on_its_way(const struct tapvm_met *met)
{
	enum tapvm_met_state state = state_of(met);

	return state >= TAPVM_ASKED && state <= TAPVM_TAKEN;
}

/* Nobody waits for an entry that is being claimed, so a key may get two. The first then serves. */
struct tapvm_met *tapvm_met_with_key(struct tapvm_met_files *files, u64 key)
{
	u32 i;

	for (i = 0; key && i < MOST_COLLISIONS; i++) {
		struct tapvm_met *met = &files->entries[(key + i) & files->mask];

		if (state_of(met) == TAPVM_FREE &&
		    cmpxchg(&met->state, TAPVM_FREE, TAPVM_CLAIMED) == TAPVM_FREE) {
			met->key = key;
			tapvm_set_met_state(met, TAPVM_LOOSE);
		}
		if (state_of(met) > TAPVM_CLAIMED && met->key == key)
			return met;
	}
	return NULL;
}

u32 tapvm_number_of_met(const struct tapvm_met_files *files, const struct tapvm_met *met)
{
	return files->machine->user_space->file_count + 1 + (met - files->entries);
}

struct tapvm_met *tapvm_met_numbered(struct tapvm_met_files *files, u32 number)
{
	u32 index = number - tapvm_number_of_met(files, files->entries);

	return index <= files->mask ? &files->entries[index] : NULL;
}

static void ask_for(struct tapvm_met_files *files, struct tapvm_met *met,
		    const struct tvm_thread *thread, unsigned long address)
{
	struct tapvm_errand *errand = tapvm_claim_errand(files, false);

	if (!errand)
		return;
	if (cmpxchg(&met->state, TAPVM_LOOSE, TAPVM_ASKED) != TAPVM_LOOSE)
		return tapvm_drop_errand(files, errand);
	errand->met = met;
	errand->address = address;
	tapvm_send_errand(files, errand, thread);
}

/* The command of -c begins as a copy of the loader, whose table would serve only for a moment. */
static bool is_copy_of_loader(const struct tapvm_met_files *files)
{
	const struct task_struct *parent = rcu_access_pointer(current->real_parent);
	pid_t pid;

	return current->flags & PF_FORKNOEXEC && tapvm_peek(pid, parent->tgid) &&
	       pid == READ_ONCE(files->machine->loader_pid);
}

static u32 meet(struct tvm_met_files *answers, const struct tvm_thread *thread,
		const struct tvm_user_mapping *mapping)
{
	struct tapvm_met_files *files = files_of(answers);
	struct tapvm_met *met = tapvm_met_with_key(files, mapping->key);
	unsigned long now = jiffies;

	if (!met) {
		tvm_tally_add(&files->machine->user_space->files_unknown, !!mapping->key);
		return 0;
	}
	if (state_of(met) == TAPVM_LOOSE && !thread && is_copy_of_loader(files))
		return 0;
	if (!mapping->name && !READ_ONCE(met->is_made))
		WRITE_ONCE(met->is_made, true);
	if (state_of(met) == TAPVM_RESTING && time_after(now, READ_ONCE(met->stamp) + REST))
		cmpxchg(&met->state, TAPVM_RESTING, TAPVM_LOOSE);
	/* All CPUs read this entry, so it is written as seldom as can be. */
	if (state_of(met) != TAPVM_RESTING && READ_ONCE(met->stamp) != now)
		WRITE_ONCE(met->stamp, now);
	if (state_of(met) < TAPVM_TAKEN)
		WRITE_ONCE(met->meetings, READ_ONCE(met->meetings) + 1);
	if (state_of(met) == TAPVM_LOOSE && tapvm_address_space(thread))
		ask_for(files, met, thread, mapping->start);
	return tapvm_number_of_met(files, met);
}

bool tapvm_note_wait(struct tapvm_met_files *files, long result)
{
	if (result <= 0)
		WRITE_ONCE(files->is_tired_of_waiting, true);
	return result > 0;
}

static bool look_up(struct tvm_met_files *answers, u32 number, bool waits,
		    struct tvm_file_facts *facts)
{
	struct tapvm_met_files *files = files_of(answers);
	const struct tapvm_met *met = tapvm_met_numbered(files, number);
	const struct tapvm_met_origin *origin;
	bool is_settled;

	/* Code that was made at run time never gets a table. */
	if (!met || READ_ONCE(met->is_made))
		return true;
	if (waits && !tapvm_wait_for_loader(files, !tapvm_is_on_its_way(met)))
		return false;
	is_settled = state_of(met) >= TAPVM_SETTLED;
	/* Pairs with the release in tapvm_hold_file() and tapvm_offer_file(). */
	origin = smp_load_acquire(&met->origin);
	if (origin)
		facts->name = (struct tvm_bytes){ origin->facts.name, strlen(origin->facts.name) };
	if (state_of(met) == TAPVM_SETTLED)
		facts->table = met->table;
	return is_settled;
}

struct tapvm_met_files *tapvm_met_files_create(struct tvm_machine *machine, struct mutex *alone_lock,
					       wait_queue_head_t *waiters,
					       struct tvm_refusal *refusal)
{
	u64 memory = min_t(u64, (u64)totalram_pages() * PAGE_SIZE, 4 * machine->host.growth_limit);
	u32 count = rounddown_pow_of_two(clamp_t(u64, div_u64(memory, MEMORY_PER_ENTRY),
						 FEWEST_ENTRIES, MOST_ENTRIES));
	const char *what = "the files of user stacks";
	struct tapvm_met_files *files = tvm_allocate(machine, sizeof(*files), what, refusal);

	if (!files)
		return NULL;
	files->answers.meet = meet;
	files->answers.look_up = look_up;
	files->machine = machine;
	files->alone_lock = alone_lock;
	files->waiters = waiters;
	files->mask = count - 1;
	files->table_limit = min_t(u64, div_u64(memory, SHARE_FOR_TABLES), MOST_FOR_TABLES);
	mutex_init(&files->lock);
	INIT_LIST_HEAD(&files->held);
	INIT_LIST_HEAD(&files->others);
	files->entries = tvm_allocate(machine, count * sizeof(*files->entries), what, refusal);
	if (!files->entries || !tapvm_postponed_init(files, refusal))
		return NULL;
	if (!tapvm_errands_init(files)) {
		tvm_refuse_memory(refusal, what, PAGE_SIZE);
		return NULL;
	}
	machine->user_space->met = &files->answers;
	return files;
}

void tapvm_met_files_release(struct tapvm_met_files *files)
{
	struct tapvm_met_origin *origin, *next;

	if (!files)
		return;
	tapvm_errands_release(files);
	tapvm_postponed_release(files);
	list_splice(&files->held, &files->others);
	list_for_each_entry_safe(origin, next, &files->others, link) {
		path_put(&origin->path);
		tvm_port_free(origin->met->table.data);
		kfree(origin);
	}
}

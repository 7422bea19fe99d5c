// SPDX-License-Identifier: GPL-2.0-or-later
/* The worker that does what a hit cannot: lock an address space, hold a file, and allocate. */
#include <linux/delay.h>
#include <linux/fs.h>
#include <linux/mm.h>
#include <linux/poll.h>
#include <linux/sched/mm.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "kvm-module/platform/compat.h"
#include "kvm-module/platform/threads.h"
#include "kvm-module/stacks/met_files.h"

#define TRIES_TO_LOCK 100

struct tapvm_errand *tapvm_claim_errand(struct tapvm_met_files *files, bool is_for_stack)
{
	u32 end = is_for_stack ? files->stack_errands : TAPVM_ERRANDS, i;

	/* A CPU that is going would never start the worker. */
	if (!cpu_active(raw_smp_processor_id()))
		return NULL;
	for (i = is_for_stack ? 0 : files->stack_errands; i < end; i++)
		if (!test_bit(i, files->claimed) && !test_and_set_bit_lock(i, files->claimed))
			return &files->errands[i];
	return NULL;
}

void tapvm_drop_errand(struct tapvm_met_files *files, struct tapvm_errand *errand)
{
	clear_bit_unlock(errand - files->errands, files->claimed);
}

/* The thread is alive and has that address space, so taking a reference to each is safe anywhere. */
void tapvm_send_errand(struct tapvm_met_files *files, struct tapvm_errand *errand,
		       const struct tvm_thread *thread)
{
	errand->task = get_task_struct(thread ? thread->task : current);
	errand->mm = tapvm_address_space(thread);
	mmget(errand->mm);
	/* The worker must find the errand whole. */
	smp_mb__before_atomic();
	set_bit(errand - files->errands, files->written);
	irq_work_queue(&files->soon);
}

struct tapvm_met_origin *tapvm_origin_of(struct tapvm_met_files *files, struct tapvm_met *met)
{
	struct tapvm_met_origin *origin = met->origin;

	if (origin)
		return origin;
	origin = kzalloc(sizeof(*origin), GFP_KERNEL_ACCOUNT);
	if (origin) {
		origin->met = met;
		origin->facts.number = tapvm_number_of_met(files, met);
		list_add(&origin->link, &files->others);
	}
	return origin;
}

void tapvm_hold_file(struct tapvm_met_files *files, struct tapvm_met *met,
		     const struct tvm_thread *thread, unsigned long address)
{
	struct vm_area_struct *area = vma_lookup(thread->mm, address);
	struct tapvm_met_origin *origin = NULL;
	struct tvm_user_mapping mapping;
	struct tapvm_met_file *facts;

	if (area && tvm_port_user_mapping(thread, address, &mapping) && mapping.key == met->key)
		origin = tapvm_origin_of(files, met);
	if (!origin)
		return tapvm_set_met_state(met, TAPVM_LOOSE);
	facts = &origin->facts;
	facts->kind = mapping.file ? TAPVM_MET_FILE : mapping.name ? TAPVM_MET_SPECIAL : TAPVM_MET_MADE;
	facts->pid = task_tgid_nr(thread->task);
	facts->address = mapping.start;
	facts->size = mapping.end - mapping.start;
	if (!met->origin && mapping.name) {
		char *name = facts->name;

		while (name < facts->name + sizeof(facts->name) - 1 &&
		       tvm_port_read(name, mapping.name++, 1, false) && *name)
			name++;
	}
	/* An overlay that has copied the file up would open other bytes than those that are mapped. */
	if (mapping.file && d_real_inode(tapvm_path_as_opened(area->vm_file)->dentry) == mapping.file) {
		origin->path = *tapvm_path_as_opened(area->vm_file);
		path_get(&origin->path);
	}
	list_move_tail(&origin->link, &files->held);
	/* Hits read its name. */
	smp_store_release(&met->origin, origin);
	tapvm_set_met_state(met, TAPVM_HELD);
}

/* A hung process may never let go of its lock. */
static bool lock_address_space(struct mm_struct *mm)
{
	u32 tries;

	for (tries = 0; tries < TRIES_TO_LOCK; tries++) {
		if (mmap_read_trylock(mm))
			return true;
		usleep_range(USEC_PER_MSEC, 2 * USEC_PER_MSEC);
	}
	return false;
}

static void run_errand(struct tapvm_met_files *files, struct tapvm_errand *errand)
{
	const struct tvm_thread thread = { .task = errand->task, .mm = errand->mm };
	bool is_locked;

	mutex_lock(&files->lock);
	is_locked = lock_address_space(errand->mm);
	if (errand->stack)
		tapvm_keep_stack(files, errand, is_locked ? &thread : NULL);
	else if (is_locked)
		tapvm_hold_file(files, errand->met, &thread, errand->address);
	else
		tapvm_set_met_state(errand->met, TAPVM_LOOSE);
	if (is_locked)
		mmap_read_unlock(errand->mm);
	mutex_unlock(&files->lock);
	mmput(errand->mm);
	put_task_struct(errand->task);
}

static void run_errands(struct work_struct *work)
{
	struct tapvm_met_files *files = container_of(work, struct tapvm_met_files, work);
	u32 i;

	for (i = 0; i < TAPVM_ERRANDS; i++) {
		if (test_and_clear_bit(i, files->written)) {
			run_errand(files, &files->errands[i]);
			tapvm_drop_errand(files, &files->errands[i]);
		}
	}
	mutex_lock(&files->lock);
	tapvm_complete_stacks(files);
	mutex_unlock(&files->lock);
	wake_up_all(files->waiters);
}

static void wake_worker(struct irq_work *soon)
{
	struct tapvm_met_files *files = container_of(soon, struct tapvm_met_files, soon);

	queue_work(files->queue, &files->work);
}

/* The queue is unbound, since the task that was hit may keep its CPU for ever. */
bool tapvm_errands_init(struct tapvm_met_files *files)
{
	init_irq_work(&files->soon, wake_worker);
	INIT_WORK(&files->work, run_errands);
	files->queue = alloc_workqueue("tapvm", WQ_UNBOUND | WQ_HIGHPRI, 1);
	return files->queue;
}

/* Several threads come here, and only one may wait for an irq_work. */
void tapvm_finish_errands(struct tapvm_met_files *files)
{
	if (!bitmap_empty(files->written, TAPVM_ERRANDS))
		queue_work(files->queue, &files->work);
	flush_work(&files->work);
}

void tapvm_errands_release(struct tapvm_met_files *files)
{
	irq_work_sync(&files->soon);
	destroy_workqueue(files->queue);
}

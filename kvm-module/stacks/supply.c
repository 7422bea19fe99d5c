// SPDX-License-Identifier: GPL-2.0-or-later
/* The loader takes the files that hits have met, and gives their tables. */
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/jiffies.h>
#include <linux/uaccess.h>

#include "kvm-module/platform/mappings.h"
#include "kvm-module/stacks/met_files.h"

/* A table that has been used within this time is not dropped for another. */
#define IN_USE (2 * HZ)
#define SPARE_SHARE 8

bool tapvm_has_met_file(const struct tapvm_met_files *files)
{
	return files && !list_empty(&files->held);
}

static struct tapvm_met_origin *busiest(struct tapvm_met_files *files)
{
	struct tapvm_met_origin *origin, *best = NULL;

	list_for_each_entry(origin, &files->held, link)
		if (!best || READ_ONCE(origin->met->meetings) > READ_ONCE(best->met->meetings))
			best = origin;
	return best;
}

static int hand_over(struct tapvm_met_file *facts, const struct path *path,
		     struct tapvm_met_file __user *answer)
{
	struct file *file = NULL;

	facts->descriptor = -ENOENT;
	if (path->dentry && d_is_reg(path->dentry)) {
		file = dentry_open(path, O_RDONLY | O_LARGEFILE | O_NONBLOCK, current_cred());
		facts->descriptor = IS_ERR(file) ? PTR_ERR(file) : get_unused_fd_flags(O_CLOEXEC);
	}
	if (copy_to_user(answer, facts, sizeof(*facts))) {
		if (facts->descriptor >= 0)
			put_unused_fd(facts->descriptor);
		facts->descriptor = -EFAULT;
	}
	if (facts->descriptor >= 0)
		fd_install(facts->descriptor, file);
	else if (!IS_ERR_OR_NULL(file))
		fput(file);
	return facts->descriptor == -EFAULT ? -EFAULT : 0;
}

int tapvm_take_met_file(struct tapvm_met_files *files, struct tapvm_met_file __user *answer)
{
	struct tapvm_met_origin *origin;
	struct tapvm_met_file facts;
	struct path path = {};
	int error;

	tapvm_finish_errands(files);
	mutex_lock(&files->lock);
	origin = busiest(files);
	if (origin) {
		facts = origin->facts;
		swap(path, origin->path);
		list_move(&origin->link, &files->others);
		tapvm_set_met_state(origin->met, TAPVM_TAKEN);
	}
	mutex_unlock(&files->lock);
	if (!origin)
		return -ENOENT;
	/* Opening may take long, and the worker must not wait for it. */
	error = hand_over(&facts, &path, answer);
	path_put(&path);
	return error;
}

static int take_unmet(struct tapvm_met_files *files, const struct file *file, u32 *number)
{
	const struct inode *inode = d_real_inode(file->f_path.dentry);
	const struct tvm_user_space *space = files->machine->user_space;
	struct tapvm_met_origin *origin;
	struct tapvm_met *met;
	u32 i;

	for (i = 0; i < space->file_count; i++)
		if (space->files[i].identity == inode)
			return -EEXIST;
	met = tapvm_met_with_key(files, tapvm_key_of_inode(inode));
	if (!met)
		return -ENOSPC;
	/* One that has had its turn is left to the hits. */
	if (met->origin || cmpxchg(&met->state, TAPVM_LOOSE, TAPVM_TAKEN) != TAPVM_LOOSE)
		return -EEXIST;
	origin = tapvm_origin_of(files, met);
	if (!origin) {
		tapvm_set_met_state(met, TAPVM_LOOSE);
		return -ENOMEM;
	}
	snprintf(origin->facts.name, sizeof(origin->facts.name), "%pd", file->f_path.dentry);
	WRITE_ONCE(met->stamp, jiffies - IN_USE);
	/* Hits read its name. */
	smp_store_release(&met->origin, origin);
	*number = origin->facts.number;
	return 0;
}

int tapvm_offer_file(struct tapvm_met_files *files, struct tapvm_met_file *request)
{
	struct file *file = fget(request->descriptor);
	int error;

	if (!file)
		return -EBADF;
	mutex_lock(&files->lock);
	error = take_unmet(files, file, &request->number);
	mutex_unlock(&files->lock);
	fput(file);
	return error;
}

static struct tapvm_met_origin *least_used(struct tapvm_met_files *files)
{
	struct tapvm_met_origin *origin, *oldest = NULL;
	unsigned long stamp = jiffies - IN_USE + 1;

	list_for_each_entry(origin, &files->others, link) {
		if (origin->met->table.size && time_before(READ_ONCE(origin->met->stamp), stamp)) {
			oldest = origin;
			stamp = READ_ONCE(origin->met->stamp);
		}
	}
	return oldest;
}

static void unsettle(void *origins)
{
	struct tapvm_met_origin *origin;

	list_for_each_entry(origin, (struct list_head *)origins, link)
		tapvm_set_met_state(origin->met, TAPVM_LOOSE);
}

/* Every CPU has to pause for this, so it drops more than is needed, or nothing if that is too little. */
static void drop_tables(struct tapvm_met_files *files, size_t needed)
{
	struct tapvm_met_origin *origin;
	LIST_HEAD(dropped);
	size_t freed = 0;

	while (freed < needed + files->table_limit / SPARE_SHARE && (origin = least_used(files))) {
		list_move(&origin->link, &dropped);
		freed += origin->met->table.size;
		cond_resched();
	}
	if (freed >= needed) {
		files->machine->host.between_hits(unsettle, &dropped);
		files->table_memory -= freed;
		list_for_each_entry(origin, &dropped, link) {
			tvm_port_free(origin->met->table.data);
			origin->met->table = (struct tvm_bytes){};
		}
	}
	list_splice(&dropped, &files->others);
}

/* A script that names addresses itself may need any table at its end, when the file has gone. */
static bool make_room(struct tapvm_met_files *files, const struct tapvm_met *wanting, size_t size)
{
	const u32 naming = TVM_USER_NEEDS_SYMBOLS | TVM_USER_NEEDS_LINES;
	size_t room = files->table_limit - files->table_memory;

	if (size > room && !(files->machine->user_space->needs & naming) &&
	    READ_ONCE(wanting->meetings) && mutex_trylock(files->alone_lock)) {
		drop_tables(files, size - room);
		mutex_unlock(files->alone_lock);
	}
	return size <= files->table_limit - files->table_memory;
}

static int copy_table(struct tapvm_met_files *files, struct tapvm_met *met,
		      const struct tapvm_numbered_bytes *request)
{
	bool has_room = request->size <= files->table_limit && make_room(files, met, request->size);
	char *bytes = has_room ? tvm_port_alloc(request->size) : NULL;
	struct tvm_bytes table = { bytes, request->size };
	int error = 0;

	if (!bytes)
		return -ENOSPC;
	if (copy_from_user(bytes, u64_to_user_ptr(request->bytes), request->size))
		error = -EFAULT;
	else if (tvm_user_table_check(table))
		error = -ENOEXEC;
	if (error) {
		tvm_port_free(bytes);
		return error;
	}
	met->table = table;
	files->table_memory += table.size;
	return 0;
}

/* One that was only offered is asked for as soon as a hit meets it. */
static enum tapvm_met_state state_without_room(struct tapvm_met_files *files, struct tapvm_met *met,
					       size_t size)
{
	if (!READ_ONCE(met->meetings))
		return TAPVM_LOOSE;
	WRITE_ONCE(met->stamp, jiffies);
	return size > files->table_limit ? TAPVM_SETTLED : TAPVM_RESTING;
}

int tapvm_supply_table(struct tapvm_met_files *files, const struct tapvm_numbered_bytes *request)
{
	struct tapvm_met *met = tapvm_met_numbered(files, request->number);
	int error = -EINVAL;

	mutex_lock(&files->lock);
	if (met && READ_ONCE(met->state) == TAPVM_TAKEN) {
		error = request->size ? copy_table(files, met, request) : 0;
		tapvm_set_met_state(met, error == -ENOSPC ?
				    state_without_room(files, met, request->size) : TAPVM_SETTLED);
		tapvm_complete_stacks(files);
	}
	mutex_unlock(&files->lock);
	wake_up_all(files->waiters);
	return error;
}

int tapvm_get_completed(struct tapvm_met_files *files, struct tapvm_numbered_bytes *request)
{
	struct tvm_bytes placed = files->answers.completed(&files->answers, request->number, false);

	if (!placed.size) {
		tapvm_finish_errands(files);
		placed = files->answers.completed(&files->answers, request->number, false);
	}
	if (!placed.size)
		return -EAGAIN;
	if (placed.size > request->size)
		return -EMSGSIZE;
	request->size = placed.size;
	return copy_to_user(u64_to_user_ptr(request->bytes), placed.data, placed.size) ? -EFAULT : 0;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/mm.h>
#include <linux/namei.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "kvm-module/platform/compat.h"
#include "kvm-module/probes/given_files.h"

struct tapvm_given {
	struct tapvm_given *next;
	struct file *file;
	/* What a process has mapped through that file's path, or NULL. */
	struct file *mapped;
	u32 name_size;
	char name[];
};

static struct mm_struct *memory_of(u32 thread)
{
	struct pid *id = find_get_pid(thread);
	struct task_struct *task = get_pid_task(id, PIDTYPE_PID);
	struct mm_struct *mm = task ? get_task_mm(task) : NULL;

	if (task)
		put_task_struct(task);
	put_pid(id);
	return mm;
}

/* NULL if the thread no longer has that file there. */
static struct file *mapped_file(const struct tapvm_given_file *request, const struct file *file)
{
	struct mm_struct *mm = memory_of(request->thread);
	struct vm_area_struct *area;
	struct file *mapped = NULL;

	if (!mm)
		return NULL;
	if (!mmap_read_lock_killable(mm)) {
		area = vma_lookup(mm, request->address);
		if (area && area->vm_file &&
		    tapvm_path_as_opened(area->vm_file)->dentry == file->f_path.dentry)
			mapped = get_file(area->vm_file);
		mmap_read_unlock(mm);
	}
	mmput(mm);
	return mapped;
}

static int compare_contents(struct file *one, struct file *other)
{
	loff_t size = i_size_read(file_inode(one)), at = 0, other_at = 0;
	char *pages = kmalloc(2 * PAGE_SIZE, GFP_KERNEL);
	int error = pages ? 0 : -ENOMEM;

	if (!(one->f_mode & other->f_mode & FMODE_READ) || size != i_size_read(file_inode(other)))
		error = -ESTALE;
	while (!error && at < size) {
		ssize_t count = kernel_read(one, pages, PAGE_SIZE, &at);

		if (count <= 0 || kernel_read(other, pages + PAGE_SIZE, count, &other_at) != count ||
		    memcmp(pages, pages + PAGE_SIZE, count))
			error = -ESTALE;
		else if (fatal_signal_pending(current))
			error = -EINTR;
		cond_resched();
	}
	kfree(pages);
	return error;
}

static int fill(struct tapvm_given *given, const struct tapvm_given_file *request)
{
	if (copy_from_user(given->name, u64_to_user_ptr(request->name), given->name_size))
		return -EFAULT;
	given->file = fget(request->descriptor);
	if (!given->file)
		return -EBADF;
	if (!d_is_reg(given->file->f_path.dentry))
		return -EINVAL;
	given->mapped = request->thread ? mapped_file(request, given->file) : NULL;
	if (!given->mapped || file_inode(given->mapped) == d_real_inode(given->file->f_path.dentry))
		return 0;
	/* An overlay has copied it up. The process keeps the original, but others read the copy. */
	return compare_contents(given->mapped, given->file);
}

static void free_given(struct tapvm_given *given)
{
	if (given->file)
		fput(given->file);
	if (given->mapped)
		fput(given->mapped);
	kfree(given);
}

static struct inode *inode_of(const struct tapvm_given *given)
{
	return given->mapped ? file_inode(given->mapped) : d_real_inode(given->file->f_path.dentry);
}

static const struct tapvm_given *given_as(const struct tapvm_given_files *files, const char *name,
					  size_t size)
{
	const struct tapvm_given *given = files->first;

	while (given && (given->name_size != size || memcmp(given->name, name, size)))
		given = given->next;
	return given;
}

int tapvm_give_file(struct tapvm_given_files *files, const struct tapvm_given_file *request)
{
	const struct tapvm_given *earlier;
	struct tapvm_given *given;
	int error;

	if (request->name_size >= PATH_MAX)
		return -ENAMETOOLONG;
	if (files->count == TAPVM_MAX_GIVEN_FILES)
		return -E2BIG;
	given = kzalloc(struct_size(given, name, request->name_size), GFP_KERNEL_ACCOUNT);
	if (!given)
		return -ENOMEM;
	given->name_size = request->name_size;
	error = fill(given, request);
	/* A name stands for one file. Only here can it be told whether two containers share that. */
	earlier = error ? NULL : given_as(files, given->name, given->name_size);
	if (earlier && inode_of(earlier) != inode_of(given))
		error = -EEXIST;
	if (error || earlier) {
		free_given(given);
		return error;
	}
	given->next = files->first;
	files->first = given;
	files->count++;
	return 0;
}

void tapvm_release_given_files(struct tapvm_given_files *files)
{
	while (files->first) {
		struct tapvm_given *given = files->first;

		files->first = given->next;
		free_given(given);
	}
}

static int look_up(struct tvm_bytes name, struct path *path)
{
	char *text;
	int error;

	if (name.size >= PATH_MAX)
		return -ENAMETOOLONG;
	text = kmemdup_nul(name.data, name.size, GFP_KERNEL);
	if (!text)
		return -ENOMEM;
	error = kern_path(text, LOOKUP_FOLLOW, path);
	kfree(text);
	if (error || d_is_reg(path->dentry))
		return error;
	path_put(path);
	return -EINVAL;
}

struct inode *tapvm_find_file(const struct tapvm_given_files *files, struct tvm_bytes name,
			      struct path *path)
{
	const struct tapvm_given *given = given_as(files, name.data, name.size);
	int error;

	if (given) {
		*path = given->file->f_path;
		path_get(path);
		return inode_of(given);
	}
	error = look_up(name, path);
	return error ? ERR_PTR(error) : d_real_inode(path->dentry);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/fs.h>

#include "bytecode/format/refusal.h"
#include "bytecode/user/space.h"
#include "kvm-module/device/user_files.h"

static struct file *open_named(const struct tapvm_given_files *given, struct tvm_bytes name,
			       struct tvm_user_file *user)
{
	struct path path;
	struct inode *inode = tapvm_find_file(given, name, &path);
	struct file *file;

	if (IS_ERR(inode))
		return ERR_CAST(inode);
	file = dentry_open(&path, O_RDONLY | O_LARGEFILE, current_cred());
	path_put(&path);
	user->identity = inode;
	return file;
}

static bool holds(struct file *file, loff_t offset, struct tvm_bytes bytes)
{
	char part[256];

	while (bytes.size) {
		u32 size = min_t(u32, bytes.size, sizeof(part));

		if (kernel_read(file, part, size, &offset) != size || memcmp(part, bytes.data, size))
			return false;
		bytes.data += size;
		bytes.size -= size;
		cond_resched();
	}
	return true;
}

bool tapvm_user_files_open(struct tapvm_user_files *files, struct tvm_machine *machine,
			   const struct tapvm_given_files *given, struct tvm_refusal *refusal)
{
	struct tvm_user_space *space = machine->user_space;

	if (!space)
		return true;
	files->files = tvm_allocate(machine, space->file_count * sizeof(void *), "files", refusal);
	for (; files->files && files->count < space->file_count; files->count++) {
		struct tvm_user_file *user = &space->files[files->count];
		struct tvm_bytes path = tvm_user_path(user->table);
		struct file *file;

		if (!tvm_is_path(path))
			continue;
		file = open_named(given, path, user);
		if (IS_ERR(file))
			return tvm_refuse(refusal, TVM_RULE_USER_FILE, "%s cannot be opened (error %ld)",
					  path.data, -PTR_ERR(file));
		if (!holds(file, tvm_user_field(user->table, TVM_USER_MARK_PLACE),
			   tvm_user_part(user->table, TVM_USER_MARK))) {
			fput(file);
			return tvm_refuse(refusal, TVM_RULE_USER_FILE,
					  "%s has changed since the script was compiled", path.data);
		}
		files->files[files->count] = file;
	}
	return files->files;
}

void tapvm_user_files_release(struct tapvm_user_files *files)
{
	while (files->count) {
		if (files->files[--files->count])
			fput(files->files[files->count]);
	}
}

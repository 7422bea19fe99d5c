// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/fs.h>
#include <linux/namei.h>
#include <linux/slab.h>

#include "kvm-module/probes/files.h"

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

const struct tapvm_file *tapvm_get_file(struct tapvm_probes *probes, u32 name)
{
	struct tapvm_file *file;
	int error;

	for (file = probes->files; file; file = file->next)
		if (file->name == name)
			return file;
	file = tvm_port_alloc(sizeof(*file));
	if (!file)
		return ERR_PTR(-ENOMEM);
	error = look_up(probes->machine->image.strings[name], &file->path);
	if (error) {
		tvm_port_free(file);
		return ERR_PTR(error);
	}
	file->inode = d_real_inode(file->path.dentry);
	file->name = name;
	file->next = probes->files;
	probes->files = file;
	return file;
}

void tapvm_resolve_files(struct tapvm_probes *probes)
{
	struct tvm_machine *machine = probes->machine;
	u32 i;

	for (i = 0; i < machine->image.address_count; i++) {
		u32 name = machine->image.addresses[i].symbol;
		const struct tapvm_file *file;

		if (!tvm_is_path(machine->image.strings[name]))
			continue;
		file = tapvm_get_file(probes, name);
		if (!IS_ERR(file))
			machine->addresses[i] = (unsigned long)file->inode;
		cond_resched();
	}
}

void tapvm_release_files(struct tapvm_probes *probes)
{
	while (probes->files) {
		struct tapvm_file *file = probes->files;

		probes->files = file->next;
		path_put(&file->path);
		tvm_port_free(file);
	}
}

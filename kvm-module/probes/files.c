// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/fs.h>

#include "kvm-module/probes/files.h"

const struct tapvm_file *tapvm_get_file(struct tapvm_probes *probes, u32 name)
{
	struct tapvm_file *file, *other;
	struct inode *inode;

	for (file = probes->files; file; file = file->next)
		if (file->name == name)
			return file;
	file = tvm_port_alloc(sizeof(*file));
	if (!file)
		return ERR_PTR(-ENOMEM);
	inode = tapvm_find_file(&probes->given_files, probes->machine->image.strings[name],
				&file->path);
	if (IS_ERR(inode)) {
		tvm_port_free(file);
		return ERR_CAST(inode);
	}
	file->inode = inode;
	file->name = name;
	other = probes->files;
	while (other && other->inode != inode)
		other = other->next;
	file->twin = other ? other->twin : file;
	if (other)
		/* It is whole before a hit can reach it. */
		smp_store_release(&other->twin, file);
	file->next = probes->files;
	probes->files = file;
	return file;
}

void tapvm_resolve_files(struct tapvm_probes *probes)
{
	struct tvm_machine *machine = probes->machine;
	u32 i;

	/* All are found before any site is attached, so that each knows of its other names. */
	for (i = 0; i < machine->image.site_count; i++) {
		const struct tvm_site *site = &machine->image.sites[i];

		if (site->flags & TVM_SITE_SELECTS && tvm_is_path(machine->image.strings[site->symbol]))
			tapvm_get_file(probes, site->symbol);
		if (site->flags & TVM_SITE_SELECTS && tvm_is_path(machine->image.strings[site->module]))
			tapvm_get_file(probes, site->module);
		cond_resched();
	}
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

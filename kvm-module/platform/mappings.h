/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a task has mapped at an address, found in any context and without a lock. */
#ifndef TAPVM_MAPPINGS_H
#define TAPVM_MAPPINGS_H

#include "kvm-module/platform/threads.h"

/* Another thread may unmap it at any time, so read its pointers only by fault-safe copies. */
struct tapvm_mapping {
	const struct vm_area_struct *area;
	unsigned long start;
	unsigned long end;
	/* Of `start`, in the file. */
	u64 offset;
	unsigned long flags;
	/* Both are NULL if no file is mapped. Under an overlay, the inode is the real one. */
	const struct inode *inode;
	const struct dentry *dentry;
	/* Of a mapping that the kernel made, its name, such as "[vdso]"; else NULL. */
	const char *special;
};

/* False if there is none, or if it is being changed. */
bool tapvm_find_mapping_of(struct mm_struct *mm, unsigned long address,
			   struct tapvm_mapping *mapping);

static inline bool tapvm_find_mapping(unsigned long address, struct tapvm_mapping *mapping)
{
	return tapvm_find_mapping_of(tapvm_address_space(NULL), address, mapping);
}

/* The `key` of a struct tvm_user_mapping of that file. 0 if the inode cannot be read. */
u64 tapvm_key_of_inode(const struct inode *inode);

/* A fault-safe copy of a kernel variable to one of the same size. False if it fails. */
#define tapvm_peek(to, from) tvm_port_read(&(to), (unsigned long)&(from), sizeof(to), false)

#endif

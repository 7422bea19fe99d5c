/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a path in a program leads to: the file that the loader gave for it, or else the path's own. */
#ifndef TAPVM_GIVEN_FILES_H
#define TAPVM_GIVEN_FILES_H

#include <linux/path.h>

#include "bytecode/format/image.h"
#include "kvm-module/tapvm.h"

struct tapvm_given_files {
	struct tapvm_given *first;
	u32 count;
};

/* Returns 0 or an error number. */
int tapvm_give_file(struct tapvm_given_files *files, const struct tapvm_given_file *request);
void tapvm_release_given_files(struct tapvm_given_files *files);

/*
 * Finds a regular file, whose `path` the caller must put. Gives the inode that processes map, which
 * under an overlay is not the path's own, or an error pointer.
 */
struct inode *tapvm_find_file(const struct tapvm_given_files *files, struct tvm_bytes name,
			      struct path *path);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The programs and libraries that a script names. Each is held until the session ends. */
#ifndef TAPVM_FILES_H
#define TAPVM_FILES_H

#include <linux/path.h>

#include "kvm-module/probes/probes.h"

struct tapvm_file {
	struct tapvm_file *next;
	struct path path;
	/* The one that is mapped, which under an overlay is not the path's own. */
	struct inode *inode;
	/* A ring of those with that inode. Hits may be walking it. */
	struct tapvm_file *twin;
	u32 name;
};

/* The file whose path is that string of the program, or an error pointer. */
const struct tapvm_file *tapvm_get_file(struct tapvm_probes *probes, u32 name);
/* Finds the sites' files, and sets the addresses that stand for files. */
void tapvm_resolve_files(struct tapvm_probes *probes);
void tapvm_release_files(struct tapvm_probes *probes);

#endif

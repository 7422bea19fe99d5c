/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The files that a program has symbols and unwind rules for, held open to keep their identity. */
#ifndef TAPVM_USER_FILES_H
#define TAPVM_USER_FILES_H

#include "bytecode/runtime/machine.h"
#include "kvm-module/probes/given_files.h"

struct tapvm_user_files {
	/* One for each user table; NULL for a vDSO's. */
	struct file **files;
	u32 count;
};

/* Refuses a file that is missing or has changed. Release them whatever the result. */
bool tapvm_user_files_open(struct tapvm_user_files *files, struct tvm_machine *machine,
			   const struct tapvm_given_files *given, struct tvm_refusal *refusal);
void tapvm_user_files_release(struct tapvm_user_files *files);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The instructions of programs and libraries that have a breakpoint, each for any number of sites. */
#ifndef TAPVM_UPROBES_H
#define TAPVM_UPROBES_H

#include "bytecode/format/exits.h"
#include "kvm-module/probes/probes.h"

/* Beside enum tvm_exit_role: the site's own instruction, for a return probe and for a plain one. */
#define TAPVM_ROLE_BEGINS	TVM_EXIT_ROLES
#define TAPVM_ROLE_FIRES	(TVM_EXIT_ROLES + 1)

/* What an instruction is to a site. Those of one instruction are listed in the order of their effects. */
struct tapvm_role {
	struct tapvm_role *next;
	const struct tapvm_user_site *site;
	struct tvm_exit exit;
};

/* Removes all of a script's breakpoints, and forgets the calls in flight. */
void tapvm_uprobes_release(struct tapvm_probes *probes);

#endif

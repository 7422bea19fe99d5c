/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One open descriptor of /dev/tapvm. */
#ifndef TAPVM_SESSION_H
#define TAPVM_SESSION_H

#include "kvm-module/device/grower.h"
#include "kvm-module/device/holder.h"
#include "kvm-module/device/transport.h"
#include "kvm-module/device/user_files.h"
#include "kvm-module/jit/jit.h"
#include "kvm-module/probes/probes.h"
#include "kvm-module/stacks/met_files.h"
#include "kvm-module/tapvm.h"

struct tapvm_session {
	/* Held to load, start or stop, which can take long. Reports do not wait for it. */
	struct mutex lifecycle_lock;
	struct mutex error_lock;
	struct tvm_host host;
	struct tapvm_transport transport;
	struct tapvm_grower grower;
	struct tapvm_probes probes;
	struct tapvm_holder holder;
	struct tapvm_jit jit;
	struct tapvm_user_files user_files;
	/* NULL unless the loader supplies tables. */
	struct tapvm_met_files *met_files;
	/* Set once; see tapvm_session_machine(). */
	struct tvm_machine *machine;
};

/* NULL until a program is loaded. */
static inline struct tvm_machine *tapvm_session_machine(struct tapvm_session *session)
{
	/* Pairs with the release in load(). */
	return smp_load_acquire(&session->machine);
}

/* NULL if the file is not /dev/tapvm. */
struct tapvm_session *tapvm_session_of(struct file *file);

struct tapvm_session *tapvm_session_create(void);
void tapvm_session_destroy(struct tapvm_session *session);

int tapvm_session_add_target(struct tapvm_session *session, const struct tapvm_target *target);
int tapvm_session_give_file(struct tapvm_session *session, const struct tapvm_given_file *file);
int tapvm_session_load(struct tapvm_session *session, struct tapvm_load *request);

/* The rest need a program. */
int tapvm_session_start(struct tapvm_session *session);
int tapvm_session_stop(struct tapvm_session *session);
bool tapvm_session_take_error(struct tapvm_session *session, struct tvm_error *error);
void tapvm_session_status(struct tapvm_session *session, struct tvm_status *status);
void tapvm_session_site_report(struct tapvm_session *session, u32 site,
			       struct tvm_site_report *report);

#endif

// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/security.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "kvm-module/device/session.h"
#include "kvm-module/platform/compat.h"
#include "kvm-module/platform/memory.h"

struct tapvm_session *tapvm_session_create(void)
{
	struct tapvm_session *session = kzalloc(sizeof(*session), GFP_KERNEL_ACCOUNT);

	if (!session || !tapvm_grower_init(session)) {
		kfree(session);
		return NULL;
	}
	mutex_init(&session->lifecycle_lock);
	mutex_init(&session->error_lock);
	tapvm_transport_init(&session->transport, &session->host);
	tapvm_targets_init(&session->probes.targets);
	return session;
}

void tapvm_session_destroy(struct tapvm_session *session)
{
	if (session->machine) {
		tvm_machine_stop(session->machine, TVM_STOP_LOADER);
		tapvm_probes_release(&session->probes);
	}
	tapvm_grower_release(&session->grower);
	tapvm_met_files_release(session->met_files);
	tapvm_transport_release(&session->transport);
	tapvm_jit_release(&session->jit);
	tapvm_user_files_release(&session->user_files);
	tvm_machine_destroy(session->machine);
	tapvm_holder_release(&session->holder);
	tapvm_targets_release(&session->probes.targets);
	tapvm_release_given_files(&session->probes.given_files);
	kfree(session);
}

int tapvm_session_add_target(struct tapvm_session *session, const struct tapvm_target *target)
{
	int error;

	if (mutex_lock_killable(&session->lifecycle_lock))
		return -EINTR;
	error = session->machine ? -EBUSY : tapvm_targets_add(&session->probes.targets, target);
	mutex_unlock(&session->lifecycle_lock);
	return error;
}

int tapvm_session_give_file(struct tapvm_session *session, const struct tapvm_given_file *file)
{
	int error;

	if (mutex_lock_killable(&session->lifecycle_lock))
		return -EINTR;
	error = session->machine ? -EBUSY : tapvm_give_file(&session->probes.given_files, file);
	mutex_unlock(&session->lifecycle_lock);
	return error;
}

static bool expect_tables(struct tapvm_session *session, struct tvm_machine *machine,
			  struct tvm_refusal *refusal)
{
	if (!machine->user_space || !(machine->parameters.flags & TVM_RUN_SUPPLIED_TABLES))
		return true;
	session->met_files = tapvm_met_files_create(machine, &session->lifecycle_lock,
						    &session->transport.waiters, refusal);
	return session->met_files;
}

static int load(struct tapvm_session *session, struct tapvm_load *request, const void *file)
{
	struct tvm_machine *machine;
	int error;

	if (session->machine)
		return -EBUSY;
	error = tapvm_targets_settle(&session->probes.targets, &request->parameters);
	if (error)
		return error;
	session->host.cpus = nr_cpu_ids;
	/* Well short of what would wake the OOM killer. */
	session->host.memory_limit = tapvm_spare_memory() / 4 * 3;
	tapvm_grower_set_payer(session);
	session->host.targets = &session->probes.targets.answers;
	machine = tvm_machine_create(file, request->size, &request->parameters, &session->host,
				     &request->refusal);
	if (!machine ||
	    !tapvm_user_files_open(&session->user_files, machine, &session->probes.given_files,
				   &request->refusal) ||
	    !expect_tables(session, machine, &request->refusal) ||
	    !tapvm_jit_compile(&session->jit, machine, &request->refusal) ||
	    !tapvm_probes_init(&session->probes, machine, &request->refusal)) {
		tapvm_met_files_release(session->met_files);
		session->met_files = NULL;
		tapvm_jit_release(&session->jit);
		tapvm_user_files_release(&session->user_files);
		tvm_machine_destroy(machine);
		return -ENOEXEC;
	}
	/* Readers take no lock, so they must find the machine and its probes whole. */
	smp_store_release(&session->machine, machine);
	return 0;
}

/* The kernel's probe interfaces leave this to their callers, and the level can rise. */
static bool is_locked_out(const struct tvm_parameters *parameters)
{
	if (parameters->flags & TVM_RUN_GURU && (security_locked_down(LOCKDOWN_DBG_WRITE_KERNEL) ||
						 security_locked_down(LOCKDOWN_BPF_WRITE_USER)))
		return true;
	return security_locked_down(LOCKDOWN_KPROBES) || security_locked_down(LOCKDOWN_BPF_READ_KERNEL);
}

int tapvm_session_load(struct tapvm_session *session, struct tapvm_load *request)
{
	int error;
	void *file;

	if (is_locked_out(&request->parameters))
		return -EPERM;
	if (request->size > TVM_MAX_FILE_SIZE)
		return -EFBIG;
	file = tvm_port_alloc(request->size);
	if (!file)
		return -ENOMEM;
	if (copy_from_user(file, u64_to_user_ptr(request->file), request->size))
		error = -EFAULT;
	else
		error = mutex_lock_killable(&session->lifecycle_lock);
	if (!error) {
		error = load(session, request, file);
		mutex_unlock(&session->lifecycle_lock);
	}
	tvm_port_free(file);
	return error;
}

int tapvm_session_start(struct tapvm_session *session)
{
	int error = -EALREADY;

	if (mutex_lock_killable(&session->lifecycle_lock))
		return -EINTR;
	if (tvm_machine_state(session->machine) == TVM_STATE_LOADED) {
		tvm_machine_begin(session->machine);
		error = tapvm_probes_attach(&session->probes);
	}
	mutex_unlock(&session->lifecycle_lock);
	return error;
}

int tapvm_session_stop(struct tapvm_session *session)
{
	/* First, so that a start in another thread gives up the lock soon. */
	tvm_machine_stop(session->machine, TVM_STOP_LOADER);
	if (mutex_lock_killable(&session->lifecycle_lock))
		return -EINTR;
	tapvm_probes_detach(&session->probes);
	tapvm_grower_stop(&session->grower);
	tvm_machine_end(session->machine);
	mutex_unlock(&session->lifecycle_lock);
	return 0;
}

bool tapvm_session_take_error(struct tapvm_session *session, struct tvm_error *error)
{
	bool taken;

	mutex_lock(&session->error_lock);
	taken = tvm_machine_take_error(session->machine, error);
	mutex_unlock(&session->error_lock);
	return taken;
}

void tapvm_session_status(struct tapvm_session *session, struct tvm_status *status)
{
	u32 site;

	tvm_machine_status(session->machine, status);
	for (site = 0; site < session->machine->image.site_count; site++) {
		const struct tapvm_attachment *attachment = session->probes.attachments[site];

		status->sites_refused += attachment && READ_ONCE(attachment->error);
	}
}

void tapvm_session_site_report(struct tapvm_session *session, u32 site,
			       struct tvm_site_report *report)
{
	const struct tapvm_attachment *attachment = session->probes.attachments[site];

	tvm_machine_site_report(session->machine, site, report);
	report->armed = !attachment || READ_ONCE(attachment->was_attached);
	report->awaits_target = attachment && READ_ONCE(attachment->awaits_target);
	report->other_copy_of = attachment ? READ_ONCE(attachment->other_copy_of) : 0;
	report->error = attachment ? READ_ONCE(attachment->error) : 0;
}

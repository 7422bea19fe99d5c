// SPDX-License-Identifier: GPL-2.0-or-later
/* Binds a native module's functions to the one session that asked for them. */
#include <linux/file.h>

#include "bytecode/interpreter/code.h"
#include "kvm-module/device/session.h"
#include "kvm-module/native/native.h"

u64 tapvm_runtime_id(void)
{
	return TAPVM_RUNTIME_ID;
}

static int adopt(struct tapvm_session *session, struct module *owner,
		 const struct tapvm_native_program *program)
{
	struct tapvm_holder *holder = &session->holder;
	struct tvm_machine *machine = session->machine;
	u32 i;

	for (i = 0; i < program->function_count; i++)
		if (program->functions[i].index >= machine->image.function_count)
			return -EINVAL;
	if (holder->count == ARRAY_SIZE(holder->modules))
		return -ENOSPC;
	if (program->embedded && !(machine->parameters.flags & TVM_RUN_GURU))
		return -EACCES;
	if (!try_module_get(owner))
		return -ENODEV;
	if (program->embedded && !tvm_embed(machine, program->embedded)) {
		module_put(owner);
		return -ENOMEM;
	}
	holder->modules[holder->count++] = owner;

	/* A hit runs wholly on the function that it finds, and all engines share their state. */
	for (i = 0; i < program->function_count; i++)
		tvm_set_engine(&machine->routines[program->functions[i].index], TVM_ENGINE_NATIVE,
			       program->functions[i].run);
	tvm_adopt_engines(machine);
	return 0;
}

static int bind(struct tapvm_session *session, struct module *owner,
		const struct tapvm_native_program *programs, u32 count)
{
	int error = -ESRCH;
	u32 i;

	if (mutex_lock_killable(&session->lifecycle_lock))
		return -EINTR;
	for (i = 0; session->machine && i < count; i++) {
		if (programs[i].digest == session->machine->digest) {
			error = adopt(session, owner, &programs[i]);
			break;
		}
	}
	mutex_unlock(&session->lifecycle_lock);
	return error;
}

int tapvm_native_register(u64 runtime, int descriptor, struct module *owner,
			  const struct tapvm_native_program *programs, u32 count)
{
	struct tapvm_session *session;
	struct file *file;
	int error;

	if (runtime != tapvm_runtime_id())
		return -EPROTO;
	file = fget(descriptor);
	if (!file)
		return -EBADF;
	session = tapvm_session_of(file);
	error = session ? bind(session, owner, programs, count) : -EBADF;
	fput(file);
	return error;
}

void tapvm_holder_release(struct tapvm_holder *holder)
{
	while (holder->count)
		module_put(holder->modules[--holder->count]);
}

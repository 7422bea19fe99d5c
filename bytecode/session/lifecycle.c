// SPDX-License-Identifier: GPL-2.0-or-later
/* Takes a loaded program from its begin handlers to its end handlers. */
#include "bytecode/session/hit.h"

static void run_alone(struct tvm_machine *machine, u32 site)
{
	struct tvm_context *context = machine->contexts[0];

	context->probe = &machine->sites[site].handler;
	context->registers = NULL;
	context->pending = TVM_RUNS_ALONE;
	context->countdown--;
	tvm_run_timed(context);
	tvm_time_next_hit(context);
}

static bool is_due(const struct tvm_machine *machine, enum tvm_probe_kind kind)
{
	if (kind == TVM_PROBE_BEGIN)
		return READ_ONCE(machine->state) == TVM_STATE_STARTING;
	return (kind == TVM_PROBE_ERROR) == !!READ_ONCE(machine->failed);
}

static void run_all(struct tvm_machine *machine, enum tvm_probe_kind kind)
{
	u32 site;

	for (site = 0; site < machine->image.site_count && is_due(machine, kind); site++) {
		if (machine->image.sites[site].kind != kind)
			continue;
		if (!machine->host.breathe(machine->host.owner))
			return;
		run_alone(machine, site);
	}
}

void tvm_machine_begin(struct tvm_machine *machine)
{
	if (cmpxchg(&machine->state, TVM_STATE_LOADED, TVM_STATE_STARTING) != TVM_STATE_LOADED)
		return;
	run_all(machine, TVM_PROBE_BEGIN);
	cmpxchg(&machine->state, TVM_STATE_STARTING, TVM_STATE_RUNNING);
}

void tvm_machine_stop(struct tvm_machine *machine, enum tvm_stop_cause cause)
{
	u32 state;

	/* A failure outranks an orderly stop, even one that came first. */
	if (cause >= TVM_STOP_ERRORS && !cmpxchg(&machine->failed, 0, 1))
		WRITE_ONCE(machine->stop_cause, cause);
	else
		cmpxchg(&machine->stop_cause, TVM_STOP_NONE, cause);
	do {
		state = READ_ONCE(machine->state);
		if (state >= TVM_STATE_STOPPING)
			return;
	} while (cmpxchg(&machine->state, state, TVM_STATE_STOPPING) != state);
	machine->host.wake(machine->host.owner, true);
}

void tvm_machine_end(struct tvm_machine *machine)
{
	tvm_machine_stop(machine, TVM_STOP_LOADER);
	if (READ_ONCE(machine->state) == TVM_STATE_STOPPED)
		return;
	run_all(machine, TVM_PROBE_END);
	run_all(machine, TVM_PROBE_ERROR);
	WRITE_ONCE(machine->state, TVM_STATE_STOPPED);
}

enum tvm_state tvm_machine_state(const struct tvm_machine *machine)
{
	return READ_ONCE(machine->state);
}

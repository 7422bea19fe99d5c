// SPDX-License-Identifier: GPL-2.0-or-later
/* Says which engine runs each handler. */
#include "bytecode/interpreter/code.h"

void tvm_set_engine(struct tvm_routine *routine, enum tvm_engine engine, tvm_run_fn *run)
{
	WRITE_ONCE(routine->engine, engine);
	tvm_store_release(&routine->run, run);
}

void tvm_adopt_engines(struct tvm_machine *machine)
{
	u32 i;

	for (i = 0; i < machine->image.site_count; i++) {
		const struct tvm_site *site = &machine->image.sites[i];
		struct tvm_site_state *state = &machine->sites[i];

		WRITE_ONCE(state->handler.run, machine->routines[site->handler].run);
		if (site->entry_handler)
			WRITE_ONCE(state->entry_handler.run,
				   machine->routines[site->entry_handler - 1].run);
	}
}

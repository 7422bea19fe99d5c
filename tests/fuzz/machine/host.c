// SPDX-License-Identifier: GPL-2.0-or-later
/* All that a hit is lent has its exact size and is freed afterwards, for the sanitizer's sake. */
#include "bytecode/format/layout.h"
#include "bytecode/runtime/render.h"
#include "bytecode/session/hit.h"
#include "bytecode/user/space.h"
#include "tests/fuzz/machine/host.h"
#include "tests/fuzz/machine/invariants.h"
#include "tests/fuzz/machine/port.h"

#define MEMORY_LIMIT	(16 << 20)
#define ROUNDS		3
#define MOST_HITS	24
/* A handler that runs alone may wait so often, and is then abandoned as if by SIGKILL. */
#define PATIENCE	16

struct host {
	struct tvm_machine *machine;
	struct tvm_renderer *renderer;
	u64 choices;
	u32 patience;
};

#define CHOOSE(host, ...) ({						\
	static const u32 options[] = { __VA_ARGS__ };			\
	(host)->choices = tvm_mix((host)->choices, 1);			\
	options[(host)->choices % ARRAY_SIZE(options)];			\
})

static void on_warning(void *owner, const char *text, u32 size)
{
	FUZZ_REQUIRE(strlen(text) == size);
}

static void on_command(void *owner, enum tvm_command command, const char *text, u32 size)
{
	on_warning(owner, text, size);
}

static void drain(struct host *host)
{
	u32 room = host->machine->parameters.ring_size;
	struct tvm_error error;

	while (tvm_machine_has_output(host->machine)) {
		char *records = malloc(room);
		long size = tvm_machine_read(host->machine, records, room);
		char text[4096];
		struct tvm_sink sink = { .at = text, .end = text + sizeof(text) };

		FUZZ_REQUIRE(size > 0);
		FUZZ_REQUIRE(tvm_render(host->renderer, records, size, &sink));
		free(records);
	}
	while (tvm_machine_take_error(host->machine, &error)) {
		FUZZ_REQUIRE(error.site < host->machine->image.site_count);
		FUZZ_REQUIRE(error.trace[0] < host->machine->image.instruction_count);
		FUZZ_REQUIRE(memchr(error.message, 0, sizeof(error.message)));
	}
}

static void wake(void *owner, bool urgent)
{
}

static bool breathe(void *owner)
{
	struct host *host = owner;

	if (!host->patience)
		return false;
	host->patience--;
	return true;
}

static bool wait_for_reader(void *owner)
{
	if (!breathe(owner))
		return false;
	drain(owner);
	return true;
}

static struct tvm_words *make_words(struct host *host)
{
	u32 count = CHOOSE(host, 0, 3, TVM_SYSCALL_WORDS, TVM_MAX_EVENT_WORDS);
	struct tvm_words *event = malloc(sizeof(*event) + count * sizeof(long));

	for (event->count = count; count--;)
		event->words[count] = count * 1000;
	return event;
}

static struct tvm_request *make_request(struct host *host, bool takes_reply)
{
	static const char pattern[] = "12 a,b\n\"\\\xc3\xa9\xff\x01 and more than a short string holds";
	u32 size = CHOOSE(host, 0, 1, 15, 16, 100, 3000);
	struct tvm_request *request = calloc(1, sizeof(*request) + size);
	u32 i;

	request->text = (char *)(request + 1);
	if (takes_reply) {
		request->room = size;
		return request;
	}
	request->size = size;
	for (i = 0; i < size; i++)
		request->text[i] = pattern[i % (sizeof(pattern) - (size != 100))];
	return request;
}

static void hit(struct host *host, const struct tvm_probe *probe, char *entry)
{
	struct tvm_machine *machine = host->machine;
	u32 kind = machine->image.sites[probe->site].kind;
	u32 offered = tvm_probe_kinds[kind].context;
	u32 cpu = CHOOSE(host, 0, 1, 2) % machine->host.cpus;
	char *frame = machine->contexts[cpu]->frame;
	unsigned long *registers = NULL;
	void *event = NULL;

	if (offered & TVM_CONTEXT_REGISTERS)
		registers = calloc(FUZZ_REGISTERS, sizeof(*registers));
	if (offered & TVM_CONTEXT_WORDS)
		event = make_words(host);
	else if (offered & TVM_CONTEXT_REQUEST)
		event = make_request(host, kind == TVM_PROBE_PROCFS_READ);
	else if (kind == TVM_PROBE_UPROBE || kind == TVM_PROBE_URETPROBE)
		event = calloc(1, sizeof(struct tvm_user_hit));
	/* Most seeds call exit() at once, which would leave their other handlers untried. */
	machine->state = TVM_STATE_RUNNING;
	tvm_hit(probe->machine, probe, cpu, registers, entry, event);
	FUZZ_REQUIRE(machine->contexts[cpu]->frame == frame);
	fuzz_require_idle(machine);
	free(registers);
	free(event);
}

static void fire(struct host *host, u32 site)
{
	struct tvm_machine *machine = host->machine;
	const struct tvm_site_state *state = &machine->sites[site];
	u32 offered = tvm_probe_kinds[machine->image.sites[site].kind].context;
	char *entry = NULL;

	if (offered & TVM_CONTEXT_ALONE)
		return;
	if (offered & TVM_CONTEXT_ENTRY) {
		entry = malloc(tvm_entry_slots_size(machine, site));
		tvm_clear_entry_slots(machine, site, entry);
	}
	if (state->entry_handler.code)
		hit(host, &state->entry_handler, entry);
	hit(host, &state->handler, entry);
	free(entry);
}

/* Fires a site while another CPU seems to hold a lock, so that the hit may have to give up. */
static void fire_contended(struct host *host, u32 site)
{
	struct tvm_machine *machine = host->machine;
	u32 *word = &machine->locks[CHOOSE(host, 1, 2, 3)].word;
	u32 claim = CHOOSE(host, 1, TVM_LOCK_WRITER);

	if (tvm_probe_kinds[machine->image.sites[site].kind].context)
		return;
	*word = claim;
	tvm_machine_fire(machine, site);
	FUZZ_REQUIRE(*word == claim);
	*word = 0;
	fuzz_require_idle(machine);
}

static void run(struct host *host)
{
	struct tvm_machine *machine = host->machine;
	u32 sites = machine->image.site_count;
	struct tvm_site_report report;
	struct tvm_status status;
	u32 i;

	for (i = 0; i < machine->image.address_count; i++)
		machine->addresses[i] = CHOOSE(host, 0, 4096);
	for (i = 0; machine->user_space && i < machine->user_space->file_count; i++)
		machine->user_space->files[i].identity = CHOOSE(host, 0, 1, 1, 1) ? FUZZ_FILE(i % 2) : NULL;
	tvm_machine_begin(machine);
	for (i = 0; i < ROUNDS * sites && i < MOST_HITS; i++) {
		fire(host, i % sites);
		if (CHOOSE(host, false, false, false, true))
			fire_contended(host, i % sites);
		if (CHOOSE(host, false, true))
			drain(host);
	}
	host->patience = PATIENCE;
	tvm_machine_end(machine);
	drain(host);
	fuzz_require_idle(machine);
	fuzz_require_sound_globals(machine);
	for (i = 0; i < sites; i++)
		tvm_machine_site_report(machine, i, &report);
	tvm_machine_status(machine, &status);
	FUZZ_REQUIRE(status.state == TVM_STATE_STOPPED);
}

/* Small limits are quick to reach. */
static void choose_parameters(struct host *host, struct tvm_parameters *parameters)
{
	tvm_default_parameters(parameters);
	parameters->flags = TVM_RUN_GURU | CHOOSE(host, 0, TVM_RUN_TIMING, TVM_RUN_GROWING_ARRAYS);
	parameters->string_size = CHOOSE(host, 16, 16, 17, 23, 24, 64, 128, 512, 1031);
	parameters->map_entries = CHOOSE(host, 1, 2, 7, 8, 40);
	parameters->nesting = CHOOSE(host, 0, 1, 2, 6, 10);
	parameters->actions = CHOOSE(host, 1, 3, 10, 40);
	parameters->actions_timer = parameters->actions;
	parameters->actions_alone = CHOOSE(host, 3, 40, 100);
	parameters->errors = CHOOSE(host, 0, TVM_UNLIMITED, TVM_UNLIMITED, TVM_UNLIMITED);
	parameters->backtrace_depth = CHOOSE(host, 1, 20, 256);
	parameters->lock_wait_us = 0;
	parameters->ring_size = 0;
	memset(parameters->zone_name, 'z', sizeof(parameters->zone_name));
	memset(parameters->name, 'n', sizeof(parameters->name));
}

bool fuzz_run_program(const u8 *file, size_t size)
{
	/* Everything follows from the file, so that a finding needs nothing else to be repeated. */
	struct host host = { .choices = tvm_crc32(file, min_t(size_t, size, TVM_HEADER_SIZE)),
			     .patience = PATIENCE };
	struct tvm_host services = {
		.owner = &host,
		.memory_limit = MEMORY_LIMIT,
		.growth_limit = MEMORY_LIMIT / 4,
		.wake = wake,
		.wait_for_reader = wait_for_reader,
		.breathe = breathe,
	};
	struct tvm_parameters parameters;
	struct tvm_refusal refusal;

	fuzz_reset_clock();
	services.cpus = CHOOSE(&host, 1, 2, 3);
	choose_parameters(&host, &parameters);
	host.machine = tvm_machine_create(file, size, &parameters, &services, &refusal);
	if (!host.machine)
		return false;
	host.renderer = tvm_renderer_create(&host.machine->image, on_warning, NULL);
	tvm_renderer_on_command(host.renderer, on_command);
	run(&host);
	tvm_renderer_destroy(host.renderer);
	tvm_machine_destroy(host.machine);
	return true;
}

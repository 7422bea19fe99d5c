// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * random_calls SEED SESSIONS FILE...: two threads make random calls on each session, in any order
 * and with arguments good and bad. Prints "CALL good|bad RESULT" for each outcome that was seen,
 * where bad means that the call's own argument was not wholly in memory. With SUPPLY_TABLES in
 * the environment, the sessions ask for the tables of the files that their stacks meet.
 */
#define _GNU_SOURCE
#include <sys/mman.h>

#include "session.h"

#define THREADS		2
#define CALLS_EACH	32
#define ERROR_NUMBERS	256

enum call {
	VERSION, LOAD, TARGET, GIVE, START, STOP, STATUS, ERROR, SITES, INPUT, READ, POLL,
	TAKE, OFFER, SUPPLY, COMPLETED, NAME, UNKNOWN, CALLS
};

static const char *const names[CALLS] = {
	"version", "load", "target", "file", "start", "stop", "status", "error", "sites", "input",
	"read", "poll", "take", "offer", "supply", "completed", "name", "unknown",
};

struct caller {
	pthread_t thread;
	unsigned int seed;
	int device;
	u32 taken;
	atomic_bool done;
	/* READ_ROOM bytes, and then a page that cannot be touched. */
	char *memory;
	bool seen[CALLS][2][ERROR_NUMBERS];
};

static char **paths;
static int path_count;
static bool supplies_tables;

static u32 below(struct caller *caller, u32 bound)
{
	return rand_r(&caller->seed) % bound;
}

#define ONE_OF(caller, ...) ({						\
	const u64 options[] = { __VA_ARGS__ };				\
	options[below(caller, sizeof(options) / sizeof(*options))];	\
})

static uintptr_t bad_address(struct caller *caller)
{
	return ONE_OF(caller, 0, UINTPTR_MAX - 7, UINTPTR_MAX - 0xffffff,
		      (uintptr_t)caller->memory + READ_ROOM - 4);
}

static uintptr_t some_address(struct caller *caller)
{
	return below(caller, 4) ? (uintptr_t)caller->memory + below(caller, 9) : bad_address(caller);
}

static u32 some_number(struct caller *caller)
{
	return below(caller, 3) ? below(caller, 3) : ONE_OF(caller, 17, 4096, 0x7fffffff, ~0U);
}

static void spoil(struct caller *caller, struct tapvm_load *load, struct file *file)
{
	struct tvm_parameters *limits = &load->parameters;
	/* Not those that would only make the run long, or its rings larger than READ_ROOM. */
	u32 *fields[] = {
		&limits->nesting, &limits->errors, &limits->skipped, &limits->backtrace_depth,
		&limits->overload_percent, &limits->target_pid, &limits->engine, &limits->reserved[3],
	};

	switch (below(caller, 8)) {
	case 0:
		load->file = bad_address(caller);
		break;
	case 1:
		load->size = ONE_OF(caller, 0, 15, file->size - 1, file->size + 1, 1ULL << 32, ~0ULL);
		break;
	case 2:
		file->bytes[below(caller, sizeof(file->bytes)) % (file->size + 1)] ^= 1;
		break;
	case 3:
		memset(limits->name, ONE_OF(caller, 0, '/', '.', 'x', 0xff), sizeof(limits->name));
		memset(limits->zone_name, 'z', sizeof(limits->zone_name));
		break;
	case 4:
		limits->flags = some_number(caller) & ~TVM_RUN_GURU;
		limits->string_size = ONE_OF(caller, 0, 17, 4096);
		limits->map_entries = below(caller, 2);
		break;
	default:
		*fields[below(caller, sizeof(fields) / sizeof(*fields))] = some_number(caller);
	}
}

static long control(struct caller *caller, unsigned long command, void *argument, bool bad)
{
	return ioctl(caller->device, command, bad ? (void *)bad_address(caller) : argument);
}

static long load(struct caller *caller, bool bad)
{
	struct tapvm_load request;
	struct file file;

	read_file(paths[below(caller, path_count)], &file);
	request = load_request(&file);
	request.parameters.engine = ONE_OF(caller, TVM_ENGINE_INTERPRETER, TVM_ENGINE_JIT);
	request.parameters.flags |= supplies_tables ? TVM_RUN_SUPPLIED_TABLES : 0;
	if (below(caller, 2))
		spoil(caller, &request, &file);
	return control(caller, TAPVM_LOAD, &request, bad);
}

static long add_target(struct caller *caller, bool bad)
{
	struct tapvm_target target = { some_number(caller), some_number(caller), "" };

	memset(target.name, ONE_OF(caller, 0, 'x'), sizeof(target.name));
	return control(caller, TAPVM_ADD_TARGET, &target, bad);
}

static long give_file(struct caller *caller, bool bad)
{
	int own = open("/proc/self/exe", O_RDONLY);
	struct tapvm_given_file file = {
		.name = some_address(caller),
		.name_size = some_number(caller),
		.descriptor = ONE_OF(caller, own, caller->device, -1),
		.address = ONE_OF(caller, 0, (uintptr_t)give_file, (uintptr_t)caller->memory, ~0ULL),
		.thread = ONE_OF(caller, 0, 2, getpid(), ~0U),
	};
	long result = control(caller, TAPVM_GIVE_FILE, &file, bad);
	int error = errno;

	close(own);
	errno = error;
	return result;
}

static long take_file(struct caller *caller, bool bad)
{
	struct tapvm_met_file met;
	long result = control(caller, TAPVM_TAKE_MET_FILE, &met, bad);

	if (!result) {
		caller->taken = met.number;
		close(met.descriptor);
	}
	return result;
}

static long offer_file(struct caller *caller, bool bad)
{
	int own = open("/proc/self/exe", O_RDONLY);
	struct tapvm_met_file met = { .descriptor = ONE_OF(caller, own, caller->device, 1, -1) };
	long result = control(caller, TAPVM_OFFER_FILE, &met, bad);
	int error = errno;

	caller->taken = result ? caller->taken : met.number;
	close(own);
	errno = error;
	return result;
}

static long make_call(struct caller *caller, enum call call, bool bad)
{
	struct tapvm_site_reports sites = { some_address(caller), 0, 0 };
	struct tapvm_input input = { some_address(caller), 0, 0 };
	struct tapvm_numbered_bytes numbered = { some_address(caller), 0, 0 };
	struct tapvm_kernel_symbol symbol = { some_address(caller), "" };
	struct pollfd watch = { caller->device, POLLIN | POLLPRI, 0 };
	size_t room = ONE_OF(caller, 0, 7, 24, 4096, READ_ROOM);

	sites.first = input.site = some_number(caller);
	sites.count = input.size = some_number(caller);
	numbered.size = some_number(caller);
	numbered.number = ONE_OF(caller, caller->taken, caller->taken, sites.first);
	switch (call) {
	case VERSION:
		return control(caller, TAPVM_GET_VERSION, caller->memory, bad);
	case LOAD:
		return load(caller, bad);
	case TARGET:
		return add_target(caller, bad);
	case GIVE:
		return give_file(caller, bad);
	case START:
		return control(caller, TAPVM_START, NULL, bad);
	case STOP:
		return control(caller, TAPVM_STOP, NULL, bad);
	case STATUS:
		return control(caller, TAPVM_GET_STATUS, caller->memory, bad);
	case ERROR:
		return control(caller, TAPVM_TAKE_ERROR, caller->memory, bad);
	case SITES:
		return control(caller, TAPVM_GET_SITES, &sites, bad);
	case INPUT:
		return control(caller, TAPVM_INPUT, &input, bad);
	case READ:
		return syscall(SYS_read, caller->device,
			       bad ? bad_address(caller) : (uintptr_t)caller->memory, room);
	case POLL:
		return poll(&watch, 1, 0);
	case TAKE:
		return take_file(caller, bad);
	case OFFER:
		return offer_file(caller, bad);
	case SUPPLY:
		return control(caller, TAPVM_SUPPLY_TABLE, &numbered, bad);
	case COMPLETED:
		return control(caller, TAPVM_GET_COMPLETED, &numbered, bad);
	case NAME:
		return control(caller, TAPVM_NAME_ADDRESS, &symbol, bad);
	default:
		/* Our own numbers, but with a size that none of them has. */
		return control(caller, _IOWR(TAPVM_IOCTL, 0x40 + below(caller, 16), char[3]),
			       caller->memory, bad);
	}
}

static void *make_calls(void *argument)
{
	struct caller *caller = argument;

	for (int i = 0; i < CALLS_EACH; i++) {
		enum call call = below(caller, CALLS);
		bool bad = !below(caller, 5);

		/* Otherwise few sessions would get as far as running. */
		if (i < 8 && below(caller, 2))
			call = i < 4 ? LOAD : START;
		caller->seen[call][bad][make_call(caller, call, bad) < 0 ? errno % ERROR_NUMBERS : 0] = true;
		if (!below(caller, 4))
			cause_events();
	}
	caller->done = true;
	return NULL;
}

/* The session is closed in whatever state the calls leave it. */
static void try_session(struct caller *callers)
{
	static char output[READ_ROOM];
	int device = open_device();

	for (int i = 0; i < THREADS; i++) {
		callers[i].device = device;
		callers[i].done = false;
		if (pthread_create(&callers[i].thread, NULL, make_calls, &callers[i]))
			errx(1, "cannot start a thread");
	}
	for (int i = 0; i < THREADS; i++) {
		/* A begin or end handler may be waiting for a reader. */
		while (!callers[i].done) {
			usleep(5000);
			if (read(device, output, sizeof(output)) < 0)
				err(1, "read");
		}
		pthread_join(callers[i].thread, NULL);
	}
	close(device);
}

static void print_outcomes(const struct caller *caller)
{
	for (int call = 0; call < CALLS; call++)
		for (int bad = 0; bad < 2; bad++)
			for (int error = 0; error < ERROR_NUMBERS; error++)
				if (caller->seen[call][bad][error])
					printf("%s %s %s\n", names[call], bad ? "bad" : "good",
					       error ? strerrorname_np(error) : "OK");
}

int main(int count, char **arguments)
{
	static struct caller callers[THREADS];

	if (count < 4)
		errx(2, "usage: random_calls SEED SESSIONS FILE...");
	paths = arguments + 3;
	path_count = count - 3;
	supplies_tables = getenv("SUPPLY_TABLES");
	for (int i = 0; i < THREADS; i++) {
		callers[i].seed = atoi(arguments[1]) * THREADS + i;
		callers[i].memory = mmap(NULL, 2 * READ_ROOM, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		if (mprotect(callers[i].memory, READ_ROOM, PROT_READ | PROT_WRITE))
			err(1, "mprotect");
	}
	for (int left = atoi(arguments[2]); left > 0; left--)
		try_session(callers);
	for (int i = 0; i < THREADS; i++)
		print_outcomes(&callers[i]);
	return 0;
}

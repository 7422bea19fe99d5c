// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * replay FILE...: runs each program on the interpreter and on the JIT, and prints a line for it:
 *   FILE refused ENGINE WHY | FILE ran [KIND of each site that fired]... | FILE same | FILE differs
 * The output is only hashed, so no command that a program sends is obeyed.
 */
#include "bytecode/format/image.h"
#include "session.h"

struct run {
	int device;
	atomic_bool ended;
	u64 output;
	u64 errors;
	u64 kinds_fired;
	bool may_be_exhausted;
};

/* All that the .tvm reader asks of its platform. */
void *tvm_port_alloc(size_t size)
{
	return calloc(1, size + 1);
}

void tvm_port_free(const void *memory)
{
	free((void *)memory);
}

void tvm_port_yield(void)
{
}

static void stir(u64 *hash, const void *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		*hash = (*hash + ((const u8 *)bytes)[i] + 1) * 0x100000001b3;
}

/* Where one record ends and the next begins depends on the reader's pace, so headers are left out. */
static void *read_output(void *argument)
{
	static u64 buffer[READ_ROOM / 8];
	struct run *run = argument;

	for (;;) {
		bool ended = run->ended;
		ssize_t size = read(run->device, buffer, sizeof(buffer));

		if (size < 0)
			err(1, "read");
		for (ssize_t at = 0; at < size;) {
			const struct tvm_record *record = (void *)&buffer[at / 8];

			if (record->size < sizeof(*record) || record->size > (size_t)(size - at))
				errx(1, "a record has the size %u", record->size);
			stir(&run->output, record + 1, record->size - sizeof(*record));
			at += record->size;
		}
		/* Some programs print at every system call, but only until they are stopped. */
		if (!size && ended)
			return NULL;
		if (!size)
			usleep(2000);
	}
}

static void call(const struct run *run, unsigned long command, void *argument)
{
	if (ioctl(run->device, command, argument))
		err(1, "ioctl %#lx", command);
}

static void fire_sites(const struct run *run, const struct tvm_image *image)
{
	for (int round = 0; round < 2; round++) {
		for (u32 site = 0; site < image->site_count; site++) {
			struct tapvm_input input = { (uintptr_t)"a line\n", 7, site };

			if (image->sites[site].kind == TVM_PROBE_INPUT)
				call(run, TAPVM_INPUT, &input);
		}
		cause_events();
		usleep(6000);
	}
}

static void take_reports(struct run *run, const struct tvm_image *image)
{
	struct tvm_status status;
	struct tvm_error error;

	while (!ioctl(run->device, TAPVM_TAKE_ERROR, &error)) {
		stir(&run->errors, &error, sizeof(error));
		run->may_be_exhausted |= !!strstr(error.message, "MAXACTION");
	}
	call(run, TAPVM_GET_STATUS, &status);
	if (status.state != TVM_STATE_STOPPED)
		errx(1, "the session has not stopped");
	stir(&run->errors, &status, sizeof(status));
	run->may_be_exhausted |= !!status.errors_unreported;
	for (u32 site = 0; site < image->site_count; site++) {
		struct tvm_site_report report;
		struct tapvm_site_reports request = { (uintptr_t)&report, site, 1 };

		call(run, TAPVM_GET_SITES, &request);
		run->kinds_fired |= (u64)!!report.hits << image->sites[site].kind;
	}
}

static bool runs_alone(const struct tvm_image *image)
{
	for (u32 site = 0; site < image->site_count; site++)
		if (!(tvm_probe_kinds[image->sites[site].kind].context & TVM_CONTEXT_ALONE))
			return false;
	return true;
}

/* False if the program is refused. */
static bool run_on(enum tvm_engine engine, const struct file *file, const struct tvm_image *image,
		   struct run *run)
{
	struct tapvm_load load = load_request(file);
	pthread_t reader;

	load.parameters.engine = engine;
	run->device = open_device();
	if (ioctl(run->device, TAPVM_LOAD, &load)) {
		if (errno != ENOEXEC)
			err(1, "load");
		printf("refused %s %s\n", engine == TVM_ENGINE_JIT ? "jit" : "interpreter",
		       load.refusal.reason);
		close(run->device);
		return false;
	}
	if (pthread_create(&reader, NULL, read_output, run))
		errx(1, "cannot start a thread");
	call(run, TAPVM_START, NULL);
	if (!runs_alone(image))
		fire_sites(run, image);
	call(run, TAPVM_STOP, NULL);
	run->ended = true;
	pthread_join(reader, NULL);
	take_reports(run, image);
	close(run->device);
	return true;
}

static bool is_repeatable_intrinsic(u32 intrinsic)
{
	char word[64];

	snprintf(word, sizeof(word), " %s ", tvm_intrinsics[intrinsic].name);
	return strstr(" exit abort error warn caught command probe_point probe_name probe_kind strlen substr byte_at strpos strtol replace tokenize escape matched ngroups name_of value_of flag_names ",
		      word);
}

static bool is_repeatable(const struct tvm_image *image)
{
	for (u32 i = 0; i < image->instruction_count; i++) {
		const struct tvm_instruction *instruction = &image->instructions[i];
		const struct tvm_operand *operand = tvm_operands(image, instruction);

		for (const char *letter = tvm_opcodes[instruction->opcode].operands; *letter;
		     letter++, operand++) {
			if (*letter == 'N' && !is_repeatable_intrinsic(operand->value))
				return false;
			if (*letter != 'P')
				continue;
			/* It may dump memory. */
			struct tvm_bytes format = image->strings[operand->value];

			if (memchr(format.data, 'm', format.size) || memchr(format.data, 'M', format.size))
				return false;
		}
	}
	return runs_alone(image);
}

/* Its hash has a random seed, on which the cost of a look-up depends. */
static bool has_array(const struct tvm_image *image)
{
	for (u32 i = 0; i < image->global_count; i++)
		if (image->globals[i].key_count)
			return true;
	return false;
}

static void compare(const struct tvm_image *image, const struct run *one, const struct run *other)
{
	if (is_repeatable(image) &&
	    !(has_array(image) && (one->may_be_exhausted || other->may_be_exhausted))) {
		puts(one->output == other->output && one->errors == other->errors ? "same" : "differs");
		return;
	}
	printf("ran");
	for (u32 kind = 0; kind < TVM_PROBE_KIND_COUNT; kind++)
		if ((one->kinds_fired & other->kinds_fired) >> kind & 1)
			printf(" %s", tvm_probe_kinds[kind].name);
	printf("\n");
}

int main(int count, char **paths)
{
	static struct file file;

	for (int i = 1; i < count; i++) {
		struct run interpreted = { 0 }, compiled = { 0 };
		struct tvm_refusal refusal;
		struct tvm_image image;

		/* At once, so that the last line names a program that brings the guest down. */
		printf("%s ", paths[i]);
		fflush(stdout);
		read_file(paths[i], &file);
		/* The image is used only once the module has verified the same bytes. */
		tvm_image_read(&image, file.bytes, file.size, &refusal);
		if (run_on(TVM_ENGINE_INTERPRETER, &file, &image, &interpreted) &&
		    run_on(TVM_ENGINE_JIT, &file, &image, &compiled))
			compare(&image, &interpreted, &compiled);
		tvm_image_release(&image);
	}
	return 0;
}

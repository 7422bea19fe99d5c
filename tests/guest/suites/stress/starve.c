// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * starve FILE: loads and starts a program again and again, having the kernel fail its first
 * allocation, then its second, and so on until none is left to fail. Each try prints a line:
 *   CALL: WHY | ran SITES_HIT SITES_REFUSED, as hexadecimal masks
 * What the kernel says meanwhile goes to kernel.log.
 * The kernel allocates a kretprobe's thousands of instances in one loop, whose middle is passed over.
 */
#include "tests/guest/suites/fuzz/session.h"

/* A turn of such a loop makes no more allocations than this. */
#define LONGEST_TURN	6
#define TURNS_TRIED	8

static int countdown, kernel_log;
static FILE *saved_log;

/* A copy from or to user space counts too, so these calls can be the one that fails. */
static void fail_allocation(int number)
{
	char text[16];

	if (pwrite(countdown, text, sprintf(text, "%d", number), 0) < 0 && errno != EFAULT)
		err(1, "fail-nth");
}

/* Returns whether the allocation was reached. */
static bool stop_failing(void)
{
	char text[16] = "";
	ssize_t size = pread(countdown, text, sizeof(text) - 1, 0);

	if (size < 0 && errno != EFAULT)
		err(1, "fail-nth");
	fail_allocation(0);
	return size > 0 && !atoi(text);
}

static void run(int device)
{
	struct tvm_site_report report;
	struct tapvm_site_reports request = { (uintptr_t)&report, 0, 1 };
	unsigned long hit = 0, refused = 0;

	cause_events();
	if (ioctl(device, TAPVM_STOP))
		err(1, "stop");
	for (; !ioctl(device, TAPVM_GET_SITES, &request); request.first++) {
		hit |= (unsigned long)!!report.hits << request.first;
		refused |= (unsigned long)!!report.error << request.first;
	}
	printf("ran %lx %lx\n", hit, refused);
}

static bool try(const struct file *file, int number)
{
	struct tapvm_load load = load_request(file);
	const char *failed = NULL;
	int device, error;
	bool reached;

	load.parameters.engine = TVM_ENGINE_JIT;
	fail_allocation(number);
	device = open(TAPVM_DEVICE, O_RDWR);
	if (device < 0)
		failed = "open";
	else if (ioctl(device, TAPVM_LOAD, &load))
		failed = "load";
	else if (ioctl(device, TAPVM_START))
		failed = "start";
	error = errno;
	reached = stop_failing();
	if (failed)
		printf("%s: %s\n", failed, error == ENOEXEC ? load.refusal.reason : strerror(error));
	else
		run(device);
	close(device);
	return reached;
}

/* A hash of the call trace that the kernel has printed for the failure. It has none for tapvm's own. */
static unsigned long failed_place(void)
{
	unsigned long hash = 0;
	char record[2048];
	ssize_t size;

	while ((size = read(kernel_log, record, sizeof(record) - 1)) > 0 || errno == EPIPE) {
		record[size > 0 ? size : 0] = 0;
		fputs(record, saved_log);
		if (strstr(record, "+0x") && !strstr(record, " ? "))
			for (const char *at = strchr(record, ';'); *at; at++)
				hash = hash * 31 + *at;
	}
	return hash;
}

static bool comes_round(const struct file *file, int number, unsigned long place)
{
	for (int i = 0; i < LONGEST_TURN; i++)
		if (try(file, number + i) && failed_place() == place)
			return true;
	return false;
}

/* Gives a number that is a few turns short of the loop's end. */
static int pass_loop(const struct file *file, int number, unsigned long place)
{
	for (int step = 8192; step >= TURNS_TRIED * LONGEST_TURN; step /= 2)
		while (comes_round(file, number + step, place))
			number += step;
	failed_place();
	return number;
}

int main(int argc, char **argv)
{
	static struct file file;
	unsigned long place, last = 0;
	int turns = 0;

	countdown = open("/proc/thread-self/fail-nth", O_RDWR);
	kernel_log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK);
	saved_log = fopen("kernel.log", "w");
	if (argc != 2 || countdown < 0 || kernel_log < 0 || !saved_log)
		errx(2, "needs a FILE, and a kernel with fault injection");
	read_file(argv[1], &file);
	lseek(kernel_log, 0, SEEK_END);
	for (int number = 1; try(&file, number); number++) {
		place = failed_place();
		if (!place)
			continue;
		turns = place == last ? turns + 1 : 0;
		last = place;
		if (turns == TURNS_TRIED)
			number = pass_loop(&file, number, place);
	}
	failed_place();
	return 0;
}

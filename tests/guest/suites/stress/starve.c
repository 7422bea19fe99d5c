// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * starve FILE: loads and starts a program again and again, having the kernel fail its first
 * allocation, then its second, and so on until none is left to fail. Each try prints a line:
 *   CALL: WHY | ran SITES_HIT SITES_REFUSED, as hexadecimal masks
 */
#include "tests/guest/suites/fuzz/session.h"

static int countdown;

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

int main(int argc, char **argv)
{
	static struct file file;
	int number = 1;

	countdown = open("/proc/thread-self/fail-nth", O_RDWR);
	if (argc != 2 || countdown < 0)
		errx(2, "needs a FILE, and a kernel with fault injection");
	read_file(argv[1], &file);
	while (try(&file, number))
		number++;
	return 0;
}

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Calls /dev/tapvm as no loader would, and prints what it finds.
 *
 *   session inherited FILE   tries every call on a running session, after giving up root
 *   session shared FILE      tries to map or write a running session's rings
 *   session replies FILE     names each unused byte range of a reply that is not zero
 *   session large BYTES      loads that many zeros
 */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "kvm-module/tapvm.h"

#define NOBODY	65534
#define POISON	0xa5
#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))

static struct tapvm_load request = {
	.parameters = { .string_size = 256, .map_entries = 64, .nesting = 4, .actions = 1000,
			.actions_alone = 1000, .backtrace_depth = 4, .name = "session" },
};

static int check(int result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

static void map_program(const char *path)
{
	int file = check(open(path, O_RDONLY), path);
	struct stat status;

	check(fstat(file, &status), path);
	request.size = status.st_size;
	request.file = (uintptr_t)mmap(NULL, request.size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file, 0);
}

static int open_device(void)
{
	return check(open(TAPVM_DEVICE, O_RDWR), TAPVM_DEVICE);
}

static int start(void)
{
	int device = open_device();

	if (ioctl(device, TAPVM_LOAD, &request))
		err(1, "load: %s", request.refusal.reason);
	check(ioctl(device, TAPVM_START), "start");
	return device;
}

static void report(const char *call, bool failed)
{
	printf("%s: %s\n", call, failed ? strerrorname_np(errno) : "allowed");
}

static void try_inherited(void)
{
	struct pollfd waiting = { .fd = start(), .events = POLLIN | POLLPRI };
	unsigned int known[] = { TAPVM_GET_VERSION, TAPVM_LOAD, TAPVM_START, TAPVM_STOP,
				 TAPVM_GET_STATUS, TAPVM_TAKE_ERROR, TAPVM_GET_SITES, TAPVM_INPUT };
	static char buffer[1 << 16];

	check(setuid(NOBODY), "setuid");
	/* Where the kernel allows this, it gives every capability, but only in the new namespace. */
	unshare(CLONE_NEWUSER);
	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		report("ioctl", ioctl(waiting.fd, known[i], buffer) < 0);
	report("read", read(waiting.fd, buffer, sizeof(buffer)) < 0);
	check(poll(&waiting, 1, 0), "poll");
	printf("poll: %s\n", waiting.revents == POLLERR ? "POLLERR" : "allowed");
}

static void try_shared(void)
{
	int device = start();

	report("mmap", mmap(NULL, 4096, PROT_READ, MAP_SHARED, device, 0) == MAP_FAILED);
	report("write", write(device, "12345678", 8) < 0);
}

static void expect_zeros(const char *name, const void *start, const void *end)
{
	for (const char *at = start; at < (const char *)end; at++)
		if (*at)
			errx(1, "%s holds 0x%02x", name, *at & 0xff);
	puts(name);
}

#define EXPECT_ZEROS(field)	expect_zeros(#field, &(field), &(field) + 1)
#define EXPECT_ZERO_TAIL(text)	expect_zeros(#text, (text) + strlen(text), &(text) + 1)

/* The program prints single texts, and then fails. */
static void check_output(int device)
{
	static char buffer[1 << 14] __attribute__((aligned(8)));
	struct tvm_record *record = memset(buffer, POISON, sizeof(buffer));
	char *end = buffer + check(read(device, buffer, sizeof(buffer)), "read");

	EXPECT_ZEROS(record->reserved);
	for (char *at = (char *)(record + 1); at < end; at += ((struct tvm_item *)at)->size) {
		u32 *header = (u32 *)(at + sizeof(struct tvm_item));

		EXPECT_ZEROS(header[1]);
		expect_zeros("text", (char *)&header[2] + header[0], at + ((struct tvm_item *)at)->size);
	}
}

static void ask(int device, unsigned int command, void *reply)
{
	check(ioctl(device, command, memset(reply, POISON, _IOC_SIZE(command))), "ioctl");
}

static void check_replies(void)
{
	struct tvm_site_report site;
	struct tapvm_site_reports sites = { (uintptr_t)memset(&site, POISON, sizeof(site)), 0, 1 };
	struct tapvm_version version;
	struct tvm_status status;
	struct tvm_error error;
	int device = start();

	ask(device, TAPVM_GET_VERSION, &version);
	EXPECT_ZERO_TAIL(version.release);
	EXPECT_ZEROS(version.reserved);
	ask(device, TAPVM_GET_STATUS, &status);
	EXPECT_ZEROS(status.reserved0);
	EXPECT_ZEROS(status.skipped);
	EXPECT_ZEROS(status.reserved);
	ask(device, TAPVM_TAKE_ERROR, &error);
	EXPECT_ZERO_TAIL(error.message);
	check(ioctl(device, TAPVM_GET_SITES, &sites), "sites");
	EXPECT_ZEROS(site.skipped);
	EXPECT_ZEROS(site.other_copy_of);
	check_output(device);

	request.size--;
	memset(&request.refusal, POISON, sizeof(request.refusal));
	if (!ioctl(open_device(), TAPVM_LOAD, &request))
		errx(1, "a cut file was loaded");
	EXPECT_ZEROS(request.refusal.reserved);
	EXPECT_ZERO_TAIL(request.refusal.reason);
}

static void load_zeros(size_t size)
{
	request.size = size;
	request.file = (uintptr_t)mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	report("load", ioctl(open_device(), TAPVM_LOAD, &request) < 0);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} modes[] = {
		{ "inherited", try_inherited },
		{ "shared", try_shared },
		{ "replies", check_replies },
	};

	if (argc == 3 && !strcmp(argv[1], "large")) {
		load_zeros(atol(argv[2]));
		return 0;
	}
	for (size_t i = 0; argc == 3 && i < ARRAY_SIZE(modes); i++) {
		if (!strcmp(argv[1], modes[i].name)) {
			map_program(argv[2]);
			modes[i].run();
			return 0;
		}
	}
	return 2;
}

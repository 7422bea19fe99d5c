/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What both programs need in order to use /dev/tapvm without the loader. */
#ifndef SESSION_H
#define SESSION_H

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "kvm-module/tapvm.h"

/* No ring that these programs ask for, or that one item can force, is larger. */
#define READ_ROOM (4 << 20)

struct file {
	char bytes[16384];
	size_t size;
};

static inline void read_file(const char *path, struct file *file)
{
	FILE *stream = fopen(path, "rb");

	if (!stream)
		err(1, "%s", path);
	file->size = fread(file->bytes, 1, sizeof(file->bytes), stream);
	fclose(stream);
}

static inline int open_device(void)
{
	int device = open(TAPVM_DEVICE, O_RDWR);

	if (device < 0)
		err(1, TAPVM_DEVICE);
	return device;
}

/* Small limits, and never guru mode, in which a program may do harm. */
static inline struct tapvm_load load_request(const struct file *file)
{
	return (struct tapvm_load){
		.file = (uintptr_t)file->bytes,
		.size = file->size,
		.parameters = {
			.flags = TVM_RUN_TIMING | TVM_RUN_TRACE_LOADER,
			.string_size = file->size % 2 ? 16 : 128,
			.map_entries = 40,
			.nesting = 8,
			.actions = 20,
			.actions_timer = 20,
			.actions_alone = 200,
			.errors = TVM_UNLIMITED,
			.skipped = TVM_UNLIMITED,
			.backtrace_depth = 8,
			.lock_wait_us = 1000,
			.overload_percent = 80,
			.name = "fuzz",
		},
	};
}

/* Reaches the sites that tests/fuzz/programs/inventor.cpp makes up. */
static inline void cause_events(void)
{
	char text[64] = "12 a,b";
	int file = open("/proc/systemtap/fuzz/file", O_RDONLY);
	long time[2];

	if (file >= 0) {
		while (read(file, text + 8, sizeof(text) - 8) < 0 && errno == EINTR)
			;
		close(file);
	}
	file = open("/proc/systemtap/fuzz/file", O_WRONLY);
	if (file >= 0) {
		while (write(file, text, sizeof(text)) < 0 && errno == EINTR)
			;
		close(file);
	}
	syscall(SYS_gettimeofday, time, NULL);
}

#endif

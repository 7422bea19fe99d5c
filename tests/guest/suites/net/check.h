/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include <err.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* The result of a call that must succeed. */
#define CHECK(call) ({ long result_ = (long)(call); if (result_ == -1) err(1, "%s", #call); result_; })

static inline void write_file(const char *path, const char *text)
{
	int file = open(path, O_WRONLY);

	if (file < 0 || write(file, text, strlen(text)) < 0)
		err(1, "%s", path);
	close(file);
}

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Debian's static libraries are linked an object at a time, so one unused call can bring in 100 KB.
 * These definitions come first, and keep such objects out of a device's commands.
 */
#include <errno.h>
#include <stdlib.h>

static void unreachable(void)
{
	abort();
}

#define LEFT_OUT(name) void name(void) __attribute__((alias("unreachable")))

/* The formats from before zstd 0.8: only a frame with today's magic number is ever decoded. */
#define OLD_ZSTD(v) \
	LEFT_OUT(ZBUFF##v##_createDCtx); \
	LEFT_OUT(ZBUFF##v##_decompressContinue); \
	LEFT_OUT(ZBUFF##v##_decompressInitDictionary); \
	LEFT_OUT(ZBUFF##v##_freeDCtx); \
	LEFT_OUT(ZSTD##v##_createDCtx); \
	LEFT_OUT(ZSTD##v##_decompress_usingDict); \
	LEFT_OUT(ZSTD##v##_findFrameSizeInfoLegacy); \
	LEFT_OUT(ZSTD##v##_freeDCtx); \
	LEFT_OUT(ZSTD##v##_getFrameParams)

OLD_ZSTD(v05);
OLD_ZSTD(v06);
OLD_ZSTD(v07);

/* Of libbpf, only the BTF parser is used, with its messages turned off. */
LEFT_OUT(bpf_btf_get_fd_by_id);
LEFT_OUT(bpf_btf_load);
LEFT_OUT(bpf_obj_get_info_by_fd);

void libbpf_print(int level, const char *format, ...)
{
	(void)level;
	(void)format;
}

void *libbpf_set_print(void *printer)
{
	(void)printer;
	return NULL;
}

/* A failure is NULL with errno set, or a small negative number in place of the pointer. */
long libbpf_get_error(const void *pointer)
{
	const long number = (long)pointer;

	if (number < 0 && number > -4096)
		errno = (int)-number;
	else if (pointer)
		return 0;
	return -errno;
}

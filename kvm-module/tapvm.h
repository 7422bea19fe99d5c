/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The interface of /dev/tapvm. Each open descriptor is one session; closing it removes the
 * session's probes and frees its memory. Every call needs CAP_SYS_ADMIN.
 *
 * A session goes LOAD, START, STOP. START and STOP run the begin and end handlers in the calling
 * thread, and wait when the ring is full, so another thread must be reading.
 *
 * read() never blocks. It takes whole records (bytecode/format/abi.h) in the order printed, and
 * returns 0 if there are none, or fails with EMSGSIZE if the next does not fit. A buffer of the
 * ring's size holds any record.
 *
 * poll() gives POLLIN when output is worth reading: at once if a ring is filling, and otherwise
 * within 20 ms. The read that follows may find none. It gives POLLPRI while an error is waiting to
 * be taken, and while the session is in TVM_STATE_STOPPING.
 *
 * With TVM_RUN_SUPPLIED_TABLES, it gives POLLRDBAND while a file waits to be taken. Each that is taken
 * must then be answered by SUPPLY_TABLE, from a thread that is not in START or STOP: begin and end
 * handlers wait for that.
 */
#ifndef TAPVM_H
#define TAPVM_H

#include <linux/ioctl.h>

#include "bytecode/format/abi.h"

#define TAPVM_DEVICE "/dev/tapvm"

/* Raised when something is added. Nothing is ever changed or taken away. */
#define TAPVM_INTERFACE_VERSION 3

struct tapvm_version {
	u32 interface;
	u32 format;		/* the newest .tvm format that the module reads */
	u64 probe_kinds;	/* bit N is set if this kernel has enum tvm_probe_kind N */
	char release[16];	/* of tapvm */
	u64 runtime;		/* what a native module must have been compiled against */
	u32 reserved[6];
};

/*
 * A native module is loaded with the parameter session=DESCRIPTOR, after LOAD, and takes over
 * handlers at once. It is built under one name; a loader may put other digits in it.
 */
#define TAPVM_NATIVE_PREFIX	"tapvm_native_"
#define TAPVM_NATIVE_NAME	TAPVM_NATIVE_PREFIX "00000000"
#define TAPVM_MAX_NATIVE_MODULES 8

struct tapvm_load {
	u64 file;		/* address */
	u64 size;
	struct tvm_parameters parameters;	/* in and out */
	struct tvm_refusal refusal;		/* out, when the call fails with ENOEXEC */
};

struct tapvm_site_reports {
	u64 reports;		/* address of `count` struct tvm_site_report */
	u32 first;
	u32 count;
};

struct tapvm_input {
	u64 text;		/* address */
	u32 size;
	u32 site;
};

enum tapvm_target_kind {
	TAPVM_TARGET_PROCESS,		/* that of the task whose id is `number`, with its descendants */
	TAPVM_TARGET_CGROUP,		/* those in or below the cgroup v2 open as descriptor `number` */
	TAPVM_TARGET_NAME,		/* those called `name` */
	TAPVM_TARGET_NAMESPACES,	/* none: scripts see ids as the task with id `number` does */
};

/* Counting the `target_pid` of the parameters. */
#define TAPVM_MAX_TARGETS 1024

struct tapvm_target {
	u32 kind;
	s32 number;
	char name[256];
};

#define TAPVM_MAX_GIVEN_FILES 16384

struct tapvm_given_file {
	u64 name;		/* address of a path, as the program has it */
	u32 name_size;
	s32 descriptor;
	u64 address;		/* where `thread` has the file mapped, */
	u32 thread;		/* if this is not 0 */
	u32 reserved;
};

enum tapvm_met_kind {
	TAPVM_MET_FILE,
	TAPVM_MET_SPECIAL,	/* code that the kernel provides, such as the vDSO */
	TAPVM_MET_MADE,		/* all that a process has made at run time, within 4 GB */
};

/* Something that a hit has found mapped, and for which the program has no table. */
struct tapvm_met_file {
	u32 number;		/* as placed stacks have it */
	u32 kind;
	s32 descriptor;		/* new, for a file; negative if that cannot be opened */
	u32 pid;		/* of the process in which it was met, */
	u64 address;		/* where it is mapped there, */
	u64 size;		/* and how much of it */
	char name[64];		/* without a folder, and perhaps cut */
};

struct tapvm_numbered_bytes {
	u64 bytes;		/* address */
	u32 size;
	u32 number;
};

struct tapvm_kernel_symbol {
	u64 address;
	char text[768];		/* out: NAME+0xOFFSET/0xSIZE, with [MODULE]; or the address */
};

#define TAPVM_IOCTL		0xb9

#define TAPVM_GET_VERSION	_IOR(TAPVM_IOCTL, 0x40, struct tapvm_version)
/* EPERM under kernel lockdown; EBUSY if the session has a program; ESRCH for a bad target. */
#define TAPVM_LOAD		_IOWR(TAPVM_IOCTL, 0x41, struct tapvm_load)
/*
 * Runs the begin handlers, then attaches the sites. One that the kernel refuses is marked in its
 * report, and the rest go on. A signal ends the attaching with EINTR; STOP is then still due.
 */
#define TAPVM_START		_IO(TAPVM_IOCTL, 0x42)
/* Detaches the sites, then runs the end or error handlers. */
#define TAPVM_STOP		_IO(TAPVM_IOCTL, 0x43)
#define TAPVM_GET_STATUS	_IOR(TAPVM_IOCTL, 0x44, struct tvm_status)
/* ENOENT if no error is waiting. */
#define TAPVM_TAKE_ERROR	_IOR(TAPVM_IOCTL, 0x45, struct tvm_error)
#define TAPVM_GET_SITES		_IOW(TAPVM_IOCTL, 0x46, struct tapvm_site_reports)
/* Runs an input site's handler on a text, which is cut to the string size. */
#define TAPVM_INPUT		_IOW(TAPVM_IOCTL, 0x47, struct tapvm_input)
/* Before LOAD. ESRCH if there is no such task; EBADF if it is no cgroup v2; E2BIG for too many. */
#define TAPVM_ADD_TARGET	_IOW(TAPVM_IOCTL, 0x48, struct tapvm_target)
/*
 * Before LOAD. Says which file a path stands for; any other path is looked up as the caller's.
 * ESTALE if what the thread has mapped is not what the descriptor reads.
 */
#define TAPVM_GIVE_FILE		_IOW(TAPVM_IOCTL, 0x49, struct tapvm_given_file)
/* The one that hits have met most often. ENOENT if none is waiting. */
#define TAPVM_TAKE_MET_FILE	_IOR(TAPVM_IOCTL, 0x4a, struct tapvm_met_file)
/* Takes the file of `descriptor` before any hit has met it. EEXIST if that is needless. */
#define TAPVM_OFFER_FILE	_IOWR(TAPVM_IOCTL, 0x4b, struct tapvm_met_file)
/*
 * Gives a taken file its table, or with size 0 says that it has none. ENOSPC if the tables in use
 * leave no room. A file whose table finds or keeps no room may come to be taken again.
 */
#define TAPVM_SUPPLY_TABLE	_IOW(TAPVM_IOCTL, 0x4c, struct tapvm_numbered_bytes)
/*
 * The placed stack that a postponed one has become. `size` is the room, which the string size is
 * enough for, and then what is used. EAGAIN while it waits for a table.
 */
#define TAPVM_GET_COMPLETED	_IOWR(TAPVM_IOCTL, 0x4d, struct tapvm_numbered_bytes)
#define TAPVM_NAME_ADDRESS	_IOWR(TAPVM_IOCTL, 0x4e, struct tapvm_kernel_symbol)

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a script's embedded C can use. doc/engines.md describes it.
 *
 * Each block becomes a function with a parameter `tvm_c_call`, a pointer `THIS` to its result and
 * arguments, and the labels `deref_fault` and `out`.
 *
 * checkpatch-ignore: MACRO_WITH_FLOW_CONTROL COMPLEX_MACRO INCLUDE_LINUX SPACING STRLCPY
 */
#ifndef TAPVM_SCRIPT_C_H
#define TAPVM_SCRIPT_C_H

/* Scripts take these for granted. */
#include <linux/ctype.h>
#include <linux/delay.h>
#include <linux/fdtable.h>
#include <linux/fs.h>
#include <linux/ftrace.h>
#include <linux/hrtimer.h>
#include <linux/key.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/socket.h>
#include <linux/timer.h>
#include <linux/uaccess.h>
#include <linux/uprobes.h>
#include <linux/version.h>

#include "bytecode/intrinsics/embedded.h"

/* Later kernels have dropped it, but scripts have not. */
#undef strlcpy
#define strlcpy tvm_c_strlcpy
static inline size_t tvm_c_strlcpy(char *to, const char *from, size_t size)
{
	strscpy(to, from, size);
	return strlen(from);
}

#ifndef MAXSTRINGLEN
#define MAXSTRINGLEN (BITS_PER_LONG == 64 ? 512 : 256)
#endif

#define STAP_VERSION(major, minor)	((major) << 8 | (minor))
#define STAP_COMPAT_VERSION		STAP_VERSION(4, 8)

/* The members of *THIS. */
#define TVM_C_LONG(name)	union { s64 name; char name##_slot[TVM_C_SLOT_SIZE(MAXSTRINGLEN)]; }
#define TVM_C_STRING(name)	union { char name[MAXSTRINGLEN]; TVM_C_LONG(name##_word); }

#define STAP_RETVALUE (THIS->__retvalue)

/* STAP_RETURN is one of these, by the type of the function. */
#define TVM_C_RETURN_VOID()		goto out
#define TVM_C_RETURN_LONG(value)	do { STAP_RETVALUE = (s64)(value); goto out; } while (0)
#define TVM_C_RETURN_STRING(value) do {					\
	const char *tvm_c_text = (value);				\
									\
	if (tvm_c_text != STAP_RETVALUE)				\
		strscpy(STAP_RETVALUE, tvm_c_text, MAXSTRINGLEN);	\
	goto out;							\
} while (0)

#define STAP_ERROR(...)		do { tvm_c_fail(tvm_c_call, __VA_ARGS__); goto out; } while (0)
#define STAP_PRINTF(...)	tvm_c_print(tvm_c_call, __VA_ARGS__)

/* Fault-safe access. A fault is the block's error, and goes on at CATCH_DEREF_FAULT(). */
#define TVM_C_COPY(function, buffer, address, size, user) ({			\
	if (!function(tvm_c_call, buffer, (unsigned long)(address), size, user))	\
		goto deref_fault;						\
})
#define TVM_C_READ(pointer, user) ({						\
	union { char bytes[sizeof(*(pointer))]; typeof(*(pointer)) value; } tvm_c_copy;	\
										\
	TVM_C_COPY(tvm_c_read, tvm_c_copy.bytes, pointer, sizeof(tvm_c_copy), user);	\
	tvm_c_copy.value;							\
})
#define TVM_C_WRITE(pointer, given, user) ({					\
	typeof(*(pointer)) tvm_c_value = (given);				\
										\
	TVM_C_COPY(tvm_c_write, &tvm_c_value, pointer, sizeof(tvm_c_value), user);	\
})

#define kread(pointer)		TVM_C_READ(pointer, false)
#define uread(pointer)		TVM_C_READ(pointer, true)
#define kwrite(pointer, value)	TVM_C_WRITE(pointer, value, false)
#define uwrite(pointer, value)	TVM_C_WRITE(pointer, value, true)
/* With no buffer, it only checks that the memory can be read. */
#define kderef_buffer(buffer, address, size) TVM_C_COPY(tvm_c_read, buffer, address, size, false)
#define CATCH_DEREF_FAULT()	deref_fault: __maybe_unused

#endif

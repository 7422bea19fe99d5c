// SPDX-License-Identifier: GPL-2.0-or-later
/* checkpatch-ignore: PREFER_PR_LEVEL MACRO_WITH_FLOW_CONTROL */
/* The port's part of guru mode. */
#include <linux/delay.h>
#include <linux/kernel.h>
#include <linux/uaccess.h>

#include "bytecode/intrinsics/guru.h"
#include "kvm-module/platform/arch.h"
#include "kvm-module/platform/signals.h"

#ifndef __put_kernel_nofault
/* Such a kernel lets its accessors of user memory reach its own. */
#define __put_kernel_nofault(to, from, type, fault) do {		\
	mm_segment_t limit = get_fs();					\
	int error;							\
									\
	set_fs(KERNEL_DS);						\
	error = __put_user(*(from), (type __force __user *)(to));	\
	set_fs(limit);							\
	if (error)							\
		goto fault;						\
} while (0)
#endif

/* The kernel does not export copy_to_kernel_nofault(). */
static bool write_kernel(const char *from, char *to, u32 size)
{
	u64 word = 0;
	u32 i;

	pagefault_disable();
	if (size > sizeof(word) || !is_power_of_2(size) || !IS_ALIGNED((unsigned long)to, size)) {
		for (i = 0; i < size; i++)
			__put_kernel_nofault((u8 *)&to[i], (const u8 *)&from[i], u8, fault);
	} else {
		memcpy(&word, from, size);
		if (size == 8)
			__put_kernel_nofault((u64 *)to, &word, u64, fault);
		else if (size == 4)
			__put_kernel_nofault((u32 *)to, &word, u32, fault);
		else if (size == 2)
			__put_kernel_nofault((u16 *)to, &word, u16, fault);
		else
			__put_kernel_nofault((u8 *)to, &word, u8, fault);
	}
	pagefault_enable();
	return true;
fault:
	pagefault_enable();
	return false;
}

static bool write_user(const char *from, void __user *to, u32 size)
{
	long error;

	/* The copy checks its range before it disables faults, and that warns in an interrupt. */
	pagefault_disable();
	error = copy_to_user_nofault(to, from, size);
	pagefault_enable();
	return !error;
}

bool tvm_port_write(const void *from, s64 address, u32 size, bool user)
{
	unsigned long to = address;
	char block[TVM_READ_BLOCK];

	/* What may not be read, such as a device's registers, may not be written. */
	if (!tvm_port_read(block, address, size, user))
		return false;
	memcpy(block, from, size);
	return user ? write_user(block, (void __user *)tapvm_untagged(to), size) :
		      write_kernel(block, (char *)to, size);
}

/* trace_printk() would have the kernel announce that it is a debug build. */
static int write_to_ftrace(const char *text)
{
#ifdef CONFIG_TRACING
	/* The kernel looks at the last byte, to see whether it must end the line. */
	text = *text ? text : "\n";
#ifdef TAPVM_HAS_UNSIZED_TRACE_PUTS
	__trace_puts(_THIS_IP_, text);
#else
	__trace_puts(_THIS_IP_, text, strlen(text));
#endif
	return 0;
#else
	return -EOPNOTSUPP;
#endif
}

int tvm_port_act(enum tvm_deed deed, int number, const char *text)
{
	switch (deed) {
	case TVM_DEED_DELAY:
		udelay(number);
		break;
	case TVM_DEED_SIGNAL:
		return tapvm_raise(number);
	case TVM_DEED_LOG:
		/* The level is taken from the start of the formatted text. */
		printk(KERN_SOH "%d%s%s\n", number, printk_get_level(text) ? " " : "", text);
		break;
	case TVM_DEED_DUMP_STACK:
		dump_stack();
		break;
	case TVM_DEED_TRACE:
		return write_to_ftrace(text);
	case TVM_DEED_PANIC:
		panic("%s", text);
	}
	return 0;
}

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What x86_trampolines.S and the C around it agree on. */
#ifndef TAPVM_X86_TRAMPOLINES_H
#define TAPVM_X86_TRAMPOLINES_H

/* A trampoline saves so many argument registers, or with this all six, rax, and the stack's place. */
#define TAPVM_SAVE_FRAME	7

#define TAPVM_WRAP_SLOTS	32
#ifdef CONFIG_UNWINDER_FRAME_POINTER
#define TAPVM_WRAP_RECORD	16
#else
#define TAPVM_WRAP_RECORD	0
#endif
/* The part of a struct tapvm_wrap that the trampoline makes room for. */
#define TAPVM_WRAP_SIZE		(16 + TAPVM_WRAP_RECORD + TAPVM_WRAP_SLOTS)

#ifndef __ASSEMBLY__
#include <linux/ptrace.h>

#ifndef __noendbr
#define __noendbr
#endif

/* What lies on the stack while a wrapped function's body runs. */
struct tapvm_wrap {
	u64 ticket;
	/* For an unwinder that follows frame pointers: the caller's, and a copy of `caller`. */
	unsigned long record[TAPVM_WRAP_RECORD / sizeof(long)];
	char slots[TAPVM_WRAP_SLOTS];
	unsigned long flags;
	unsigned long body;
	unsigned long caller;
};

struct tapvm_direct_frame {
	struct pt_regs regs;
	struct tapvm_wrap wrap;
};

/* The top of every ticket, by which a wrap is known on a stack. */
#define TAPVM_TICKET_MARK	0x7a9f
#define TAPVM_TICKET_SHIFT	48

/* By what they save. The second kind can also wait for the return. */
extern const unsigned long tapvm_entry_trampolines[TAPVM_SAVE_FRAME + 1];
extern const unsigned long tapvm_wrap_trampolines[TAPVM_SAVE_FRAME + 1];
/* As the last of those, but does nothing if r10 is `tapvm_seen_mark`. */
void tapvm_leaving_trampoline(void);
extern unsigned long tapvm_seen_mark;
void tapvm_bpf_trampoline(void);
/* Where a wrapped body returns to. */
extern const char tapvm_wrap_return[];

/*
 * What they call. The second leaves a ticket to have the third called at the return, and else 0.
 * For those three the trampolines turn interrupts off, unless the kernel keeps track of that.
 */
void __noendbr tapvm_on_entry(struct tapvm_direct_frame *frame);
void __noendbr tapvm_on_call(struct tapvm_direct_frame *frame);
void __noendbr tapvm_on_return(struct tapvm_direct_frame *frame);
void tapvm_on_bpf_link(struct tapvm_direct_frame *frame);
#endif

#endif

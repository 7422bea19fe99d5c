// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * RISC-V exports no unwinder that starts from registers, and its own cannot see past a return probe.
 * So this follows the chain of frame records itself.
 */
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/sched/task_stack.h>

#include "bytecode/format/image.h"
#include "bytecode/platform/port.h"
#include "bytecode/user/riscv.h"
#include "kvm-module/platform/arch.h"
#include "kvm-module/platform/compat.h"
#include "kvm-module/platform/symbols.h"

/* What lies just below the address in s0, which is the stack pointer before the call. */
struct frame_link {
	unsigned long fp;
	unsigned long ra;
};

struct walk {
	struct task_struct *task;
	unsigned long *frames;
	u32 count;
	u32 room;
	/* The walk starts among the tracer's own frames, which are dropped. */
	bool is_in_tracer;
};

static unsigned long trap_entry __ro_after_init, trap_entry_size __ro_after_init;
static unsigned long trap_exit __ro_after_init, trampoline __ro_after_init;

void tapvm_arch_init(void)
{
	tapvm_find_function(csr_read(CSR_TVEC) & ~3UL, &trap_entry, &trap_entry_size);
	/* In older kernels, labels divide the entry's code. */
	tapvm_find_symbol("ret_from_exception", &trap_exit);
	if (!TAPVM_HAS(RETHOOKS) && !tapvm_find_symbol("__kretprobe_trampoline", &trampoline))
		tapvm_find_symbol("kretprobe_trampoline", &trampoline);
}

/* The kernel keeps pc in the place of x0, and the other registers in the order of their numbers. */
int tvm_port_register_offset(s64 number, bool returning)
{
	/* At a return, ra holds the trampoline's address. */
	if (!number || (returning && number == TVM_RISCV_RA))
		return TVM_REGISTER_PC;
	if (number > 0 && number < 32)
		return number * sizeof(long);
	if (returning)
		return TVM_REGISTER_MISSING;
	if (number == TAPVM_REGISTER_STATUS)
		return offsetof(struct pt_regs, status);
	return number == TAPVM_REGISTER_SYSCALL ? offsetof(struct pt_regs, orig_a0) : TVM_REGISTER_MISSING;
}

bool tapvm_can_step(unsigned long address)
{
	u8 code[TVM_RISCV_LOOK_AHEAD];
	u32 size = sizeof(code);

	/* The code may end with its page. */
	if (copy_from_kernel_nofault(code, (void *)address, size)) {
		size = min_t(u32, size, PAGE_SIZE - offset_in_page(address));
		if (copy_from_kernel_nofault(code, (void *)address, size))
			return false;
	}
	/* Another probe's breakpoint hides the instruction, which the kernel has accepted. */
	return tvm_riscv_is_trap(tvm_word_at((char *)code)) || tvm_riscv_is_steppable(code, size);
}

#ifdef TAPVM_FTRACE_SITE_SIZE
bool tapvm_has_jump_to(unsigned long target, unsigned long start, unsigned long size)
{
	unsigned long at;
	u32 word;

	for (at = start; at < start + size && tvm_port_read(&word, at, sizeof(word), false);
	     at += tvm_riscv_size(word)) {
		struct tvm_riscv_instruction found = tvm_riscv_decode(word);

		if ((found.flow == TVM_RISCV_BRANCHES || found.flow == TVM_RISCV_JUMPS) &&
		    at + found.distance == target)
			return true;
	}
	return false;
}
#endif

/* Where a call made from the frame `fp` returns to, given the link register that it has or saved. */
static unsigned long true_return(struct task_struct *task, unsigned long fp, unsigned long ra)
{
#if TAPVM_HAS(RETHOOKS)
	struct rethook_node *hook;

	/* Of the return probes on one call, only the earliest, listed last, saw the true address. */
	llist_for_each_entry(hook, task->rethooks.first, llist)
		if (hook->frame == fp)
			ra = hook->ret_addr;
#endif
	/* An older kernel does not say which frame a return probe is for, so the walk is lost. */
	return ra == trampoline ? 0 : ra;
}

/* The kernel and its modules are at the top, above every stack. */
static bool may_be_code(unsigned long address)
{
	return address >= kernel_map.virt_addr || tapvm_is_among_modules(address);
}

static bool read_link(unsigned long fp, struct frame_link *link)
{
	return IS_ALIGNED(fp, sizeof(*link)) && tvm_port_read(link, fp - sizeof(*link), sizeof(*link), false);
}

static bool is_trap_return(unsigned long address)
{
	return address - trap_entry <= trap_entry_size || address == trap_exit;
}

static void add_frame(struct walk *walk, unsigned long address)
{
	if (walk->is_in_tracer && within_module(address, THIS_MODULE) && walk->count < TAPVM_FRAMES_LOOKED_AT)
		walk->count = 0;
	else if (walk->count < walk->room)
		walk->frames[walk->count++] = address;
}

/* Whether the function has made its frame record, by its instructions from the start to `pc`. */
static bool has_set_frame_pointer(unsigned long start, unsigned long pc)
{
	u32 word;

	for (; start < pc && tvm_port_read(&word, start, sizeof(word), false); start += tvm_riscv_size(word))
		if ((word & 0xfffff) == 0x10413 || ((word & 0xe01f) == 0 && word & 0xffff))
			return true;	/* addi s0, sp, N, long or short */
	return false;
}

/*
 * Adds the stopped function, and its caller if that is only in ra. Returns the frame to go on from.
 * That is so in a prologue, an epilogue, and a leaf, whose record may lack ra.
 */
static unsigned long add_stopped(struct walk *walk, const struct pt_regs *regs, unsigned long pc)
{
	unsigned long fp = regs->s0, start, size, caller;
	struct frame_link link;

	add_frame(walk, pc);
	if (!tapvm_find_function(pc, &start, &size))
		return fp;
	if (has_set_frame_pointer(start, pc) && read_link(fp, &link)) {
		/* In an epilogue s0 is the caller's again, whose record differs from ra. */
		if (!may_be_code(link.ra))
			fp = link.ra;
		else if (regs->ra == link.ra || regs->ra - start <= size)
			return fp;
	}
	caller = true_return(walk->task, fp, regs->ra);
	if (may_be_code(caller) && !is_trap_return(caller))
		add_frame(walk, caller);
	return fp;
}

static u32 add_callers(struct walk *walk, unsigned long fp)
{
	unsigned long end = (unsigned long)task_pt_regs(walk->task);
	u32 left = THREAD_SIZE / sizeof(struct frame_link);
	struct frame_link link;
	struct pt_regs stopped;

	while (IS_ENABLED(CONFIG_FRAME_POINTER) && left-- && walk->count < walk->room && read_link(fp, &link)) {
		if (!is_trap_return(link.ra))
			link.ra = true_return(walk->task, link.fp, link.ra);
		if (may_be_code(link.ra))
			add_frame(walk, link.ra);
		if (fp == end)
			return walk->count;
		if (!may_be_code(link.ra))
			break;
		/* A trap's handler starts with the saved registers on top of the stack. */
		if (is_trap_return(link.ra) && tvm_port_read(&stopped, fp, sizeof(stopped), false))
			fp = add_stopped(walk, &stopped, stopped.epc);
		else
			fp = link.fp;
	}
	return tapvm_end_walk(walk->frames, walk->count, walk->room, true);
}

int tapvm_walk_callers(unsigned long *frames, u32 room)
{
	struct walk walk = { current, frames, 0, room, true };

	return add_callers(&walk, (unsigned long)__builtin_frame_address(0));
}

int tapvm_walk_stack(struct pt_regs *regs, unsigned long start, bool returning,
		     unsigned long *frames, u32 room)
{
	struct walk walk = { current, frames, 0, room };

	if (!returning)
		return add_callers(&walk, add_stopped(&walk, regs, start));
	add_frame(&walk, start);
	return add_callers(&walk, regs->s0);
}

u32 tapvm_walk_sleeper(struct task_struct *task, unsigned long *frames, u32 room)
{
	struct walk walk = { task, frames, 0, room };

	add_frame(&walk, task->thread.ra);
	return add_callers(&walk, task->thread.s[0]);
}

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What differs between kernels, and no macro of theirs shows. Each test is an expression that
 * compiles only on a kernel with the feature, and the module is then built with TAPVM_HAS_NAME.
 * features.sh compiles them all at once, so a test must fail by an error on its own lines, and not
 * by a warning or a slip of syntax. A comment gives the first release that has the feature.
 *
 * checkpatch-ignore: SIZEOF_ADDRESS
 */
#include <uapi/linux/bpf.h>
#include <linux/context_tracking_state.h>
#include <linux/fs.h>
#include <linux/ftrace.h>
#include <linux/highmem.h>
#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/kprobes.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/namei.h>
#include <linux/proc_fs.h>
#include <linux/rbtree.h>
#include <linux/seccomp.h>
#include <linux/security.h>
#include <linux/timer.h>
#include <linux/uprobes.h>
#include <linux/workqueue.h>
#include <asm/stacktrace.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>

#define FEATURE(name, test)	void has_##name(void) { (void)(test); }
/* One that modules can use only if the kernel exports this symbol too. */
#define EXPORTED(name, symbol, test) FEATURE(name, test)

#define MEMBER(type, member)	sizeof(((struct type *)0)->member)
#define SAME_TYPE(value, type)	sizeof(char[__builtin_types_compatible_p(typeof(value), type) ? 1 : -1])

/* Tasks and memory */
FEATURE(TASK_STATE, MEMBER(task_struct, __state))			/* 5.14 */
FEATURE(KMAP_LOCAL, sizeof(&kmap_local_page))				/* 5.11 */
FEATURE(VMA_LOOKUP, sizeof(&vma_lookup))				/* 5.14 */
FEATURE(FOLIOS, sizeof(struct folio))					/* 5.16 */
FEATURE(MAPLE_TREE, MEMBER(mm_struct, mm_mt))				/* 6.1 */
EXPORTED(INTERRUPT_MEMCG, int_active_memcg, 0)				/* 5.14 */
FEATURE(MODULE_MEMORY, MEMBER(module, mem))				/* 6.4 */
FEATURE(DELAYED_DEQUEUE, MEMBER(sched_entity, sched_delayed))		/* 6.12 */
FEATURE(EXIT_TELLS_GROUP, SAME_TYPE(trace_sched_process_exit,		/* 6.16 */
				    void (struct task_struct *, bool)))
FEATURE(WIDE_CLONE_FLAGS, SAME_TYPE(trace_task_newtask, void (struct task_struct *, u64))) /* 6.18 */

/* Files */
FEATURE(PDE_DATA, sizeof(&pde_data))					/* 5.17 */
FEATURE(HIDDEN_CTIME, MEMBER(inode, __i_ctime))				/* 6.6 to 6.10 */
FEATURE(SPLIT_CTIME, MEMBER(inode, i_ctime_sec))			/* 6.11 */
FEATURE(FILE_USER_PATH, sizeof(&file_user_path))			/* 6.7 */
FEATURE(LOOKUP_NOPERM, sizeof(&lookup_noperm_positive_unlocked))	/* 6.16 */

/* Timers and deferred work */
FEATURE(IRQ_WORK_IS_BUSY, sizeof(&irq_work_is_busy))			/* 5.11 */
FEATURE(TIMER_DELETE_SYNC, sizeof(&timer_delete_sync))			/* 6.2 */
FEATURE(HRTIMER_SETUP, sizeof(&hrtimer_setup))				/* 6.13 */
FEATURE(DEFAULT_WORKQUEUE, sizeof(system_dfl_wq))			/* 6.17 */

/* Kernel probes */
FEATURE(LOCKLESS_RETURNS, MEMBER(task_struct, kretprobe_instances))	/* 5.11 */
FEATURE(RETHOOKS, MEMBER(task_struct, rethooks))			/* 5.18 */
FEATURE(RETURN_FRAMES, sizeof(&is_kretprobe_trampoline))		/* 5.16 */
FEATURE(RETURN_OBJPOOL, sizeof(struct objpool_head))			/* 6.7 */
FEATURE(FTRACE_REGS, sizeof(&ftrace_get_regs))				/* 5.11 */
FEATURE(FILTER_IPS, sizeof(&ftrace_set_filter_ips))			/* 5.18 */
EXPORTED(FREE_FILTER, ftrace_free_filter, 0)				/* 6.2 */
FEATURE(DIRECT_SHARING, MEMBER(ftrace_ops, ops_func))			/* 6.0 */
FEATURE(DIRECT_SHARING_BY_ADDRESS, ((struct ftrace_ops *)0)->ops_func(NULL, 0, 0)) /* By 7.3 */
FEATURE(DIRECT_BY_OPS, unregister_ftrace_direct(NULL, 0, false))	/* 6.4 */
FEATURE(UNSIZED_TRACE_PUTS, __trace_puts(0, ""))			/* By 7.3 */
FEATURE(BPF_MULTI_LINKS, BPF_TRACE_FENTRY_MULTI)			/* By 7.3 */
EXPORTED(NMI_NESTING, context_tracking, sizeof(&ct_dynticks_nmi_nesting)) /* 6.0 to 6.11 */

/* User probes */
FEATURE(UPROBE_HANDLES, sizeof(&uprobe_unregister_nosync))		/* 6.12 */
FEATURE(UPROBE_FILTER_CONTEXT, UPROBE_FILTER_MMAP)			/* Up to 6.11 */
FEATURE(UPROBE_COOKIES, ((struct uprobe_consumer *)0)->handler(NULL, NULL, NULL)) /* 6.13 */

/* The rest of the core */
FEATURE(RB_FIND, sizeof(&rb_find))					/* 5.12 */
FEATURE(LOCKDOWN_READ_KERNEL, LOCKDOWN_BPF_READ_KERNEL)			/* 5.15 */
FEATURE(LOCKDOWN_WRITE_USER, LOCKDOWN_BPF_WRITE_USER)			/* 5.14 */
FEATURE(LOCKDOWN_WRITE_KERNEL, LOCKDOWN_DBG_WRITE_KERNEL)		/* 5.19 */
FEATURE(SECCOMP_PERMIT, sizeof(&__seccomp_permit_syscall))		/* By 7.3 */

/* Architectures */
FEATURE(X86_FPSTATE, MEMBER(fpu, fpstate))				/* 5.16 */
FEATURE(X86_THREAD_FPU, MEMBER(thread_struct, fpu))			/* Up to 6.15 */
FEATURE(ARM_WALK_BY_ADDRESS,						/* 6.2 */
	SAME_TYPE(walk_stackframe, void (struct stackframe *, bool (*)(void *, unsigned long), void *)))
FEATURE(ARM64_MAP_MEMORY, sizeof(&pfn_is_map_memory))			/* 5.14 */
FEATURE(ARM64_STREAMING, sizeof(&thread_get_cur_vl))			/* By 6.1 */
FEATURE(ARM64_FRAME_TYPES, MEMBER(pt_regs, stackframe.type))		/* 6.13 */
FEATURE(ARM64_NEON_BUFFER, MEMBER(thread_struct, kernel_fpsimd_state->vregs)) /* By 7.3 */

/* By these two, features.sh knows that the compiler got this far and that it is understood. */
FEATURE(EVERYTHING, sizeof(&no_kernel_has_this))
FEATURE(FEATURES, sizeof(struct module))

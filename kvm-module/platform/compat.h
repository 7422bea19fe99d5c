/* SPDX-License-Identifier: GPL-2.0-or-later */
/* checkpatch-ignore: LINUX_VERSION_CODE CONSTANT_COMPARISON MACRO_WITH_FLOW_CONTROL STRLCPY */
/* The one place for differences between kernel versions. */
#ifndef TAPVM_COMPAT_H
#define TAPVM_COMPAT_H

#include <linux/context_tracking_state.h>
#include <linux/ftrace.h>
#include <linux/hrtimer.h>
#include <linux/module.h>
#include <linux/sched.h>
#include <linux/string.h>
#include <linux/timer.h>
#include <linux/uprobes.h>
#include <linux/version.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 1, 0) || LINUX_VERSION_CODE >= KERNEL_VERSION(6, 13, 0)
#error "tapvm supports Linux 6.1 to 6.12"
#endif

#if !defined(CONFIG_KPROBES)
#error "tapvm needs a kernel built with CONFIG_KPROBES"
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 2, 0)
#define tapvm_timer_delete_sync del_timer_sync
#else
#define tapvm_timer_delete_sync timer_delete_sync
#endif

#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 8, 0)
/* The kernel has dropped it, but scripts' embedded C has not. */
static inline size_t strlcpy(char *to, const char *from, size_t size)
{
	strscpy(to, from, size);
	return strlen(from);
}
#endif

/* Under an overlay, a mapped file is that of a layer. This gives the overlay's path to it. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 7, 0)
#define tapvm_path_as_opened(file) (&(file)->f_path)
#else
#define tapvm_path_as_opened file_user_path
#endif

/* Expires in hard interrupt context, on real-time kernels too. */
static inline void tapvm_hrtimer_setup(struct hrtimer *timer,
				       enum hrtimer_restart (*expire)(struct hrtimer *))
{
	hrtimer_init(timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_HARD);
	timer->function = expire;
}

/* Whether the code that a kprobe has stopped is deep in the idle loop, where RCU is off. */
static __always_inline bool tapvm_probed_without_rcu(void)
{
	if (likely(!is_idle_task(current)))
		return false;
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 3, 0) && defined(CONFIG_CONTEXT_TRACKING_IDLE)
	/* A breakpoint turns RCU on, except on 32-bit ARM. Later kernels allow none there. */
	if (IS_ENABLED(CONFIG_ARM64) || in_nmi())
		return ct_dynticks_nmi_nesting() == 1;
#endif
	return !rcu_is_watching();
}

static inline const void *tapvm_module_rodata(const struct module *module, size_t *size)
{
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 4, 0)
	*size = module->core_layout.ro_size - module->core_layout.text_size;
	return module->core_layout.base + module->core_layout.text_size;
#else
	*size = module->mem[MOD_RODATA].size;
	return module->mem[MOD_RODATA].base;
#endif
}

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 4, 0)
#define tapvm_register_direct		register_ftrace_direct_multi
#define tapvm_modify_direct		modify_ftrace_direct_multi
#define tapvm_unregister_direct		unregister_ftrace_direct_multi
#else
#define tapvm_register_direct		register_ftrace_direct
#define tapvm_modify_direct		modify_ftrace_direct
#define tapvm_unregister_direct(ops, trampoline) unregister_ftrace_direct(ops, trampoline, false)
#endif

/* What the kernel allocates for a kretprobe's instance besides the instance. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 7, 0)
#define TAPVM_INSTANCE_OVERHEAD 0
#else
#define TAPVM_INSTANCE_OVERHEAD (2 * sizeof(void *) * num_possible_cpus())
#endif

/* Defines a callback for ARM's walk_stackframe(). `visit` takes its data, and is false to stop. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 2, 0)
#define TAPVM_DEFINE_FRAME_VISITOR(name, visit) \
	static int name(struct stackframe *frame, void *data) { return !visit(data); }
#else
#define TAPVM_DEFINE_FRAME_VISITOR(name, visit) \
	static bool name(void *data, unsigned long pc) { return visit(data); }
#endif

#ifdef CONFIG_UPROBES
struct tapvm_uprobe {
	struct uprobe_consumer consumer;
	struct inode *inode;
	loff_t offset;
	struct uprobe *handle;
};

/* A uprobe's handlers may run until tapvm_uprobes_sync() has followed its removal. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 12, 0)
#define TAPVM_UPROBE_FILTER(name, self, mm) \
	bool name(struct uprobe_consumer *self, enum uprobe_filter_ctx why, struct mm_struct *mm)

static inline int tapvm_uprobe_add(struct tapvm_uprobe *uprobe, loff_t semaphore)
{
	return uprobe_register_refctr(uprobe->inode, uprobe->offset, semaphore, &uprobe->consumer);
}

static inline void tapvm_uprobe_remove(struct tapvm_uprobe *uprobe)
{
	uprobe_unregister(uprobe->inode, uprobe->offset, &uprobe->consumer);
}

static inline void tapvm_uprobes_sync(void)
{
}
#else
#define TAPVM_UPROBE_FILTER(name, self, mm) \
	bool name(struct uprobe_consumer *self, struct mm_struct *mm)

static inline int tapvm_uprobe_add(struct tapvm_uprobe *uprobe, loff_t semaphore)
{
	uprobe->handle = uprobe_register(uprobe->inode, uprobe->offset, semaphore, &uprobe->consumer);
	return PTR_ERR_OR_ZERO(uprobe->handle);
}

static inline void tapvm_uprobe_remove(struct tapvm_uprobe *uprobe)
{
	uprobe_unregister_nosync(uprobe->handle, &uprobe->consumer);
}

#define tapvm_uprobes_sync uprobe_unregister_sync
#endif
#endif

#endif

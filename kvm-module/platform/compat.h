/* SPDX-License-Identifier: GPL-2.0-or-later */
/* checkpatch-ignore: MACRO_WITH_FLOW_CONTROL SPACING */
/*
 * Bridges the differences between kernels that features.c finds. What a kernel merely lacks is given
 * the name that later ones have for it.
 */
#ifndef TAPVM_COMPAT_H
#define TAPVM_COMPAT_H

#include <linux/context_tracking_state.h>
#include <linux/ftrace.h>
#include <linux/highmem.h>
#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/namei.h>
#include <linux/pid_namespace.h>
#include <linux/rbtree.h>
#include <linux/sched.h>
#include <linux/string.h>
#include <linux/timer.h>
#include <linux/uprobes.h>
#ifndef __CHECKER__
#if __has_include(<linux/hex.h>)
#include <linux/hex.h>
#endif
#endif

#if !defined(CONFIG_KPROBES)
#error "tapvm needs a kernel built with CONFIG_KPROBES"
#endif

/* 1 or 0, for a name in features.c. */
#define TAPVM_HAS(feature) __is_defined(TAPVM_HAS_##feature)
#define TAPVM_HAS_DIRECT_CALLS __is_defined(TAPVM_DIRECT)

#if TAPVM_HAS(TASK_STATE)
#define tapvm_task_state(task) READ_ONCE((task)->__state)
#else
#define tapvm_task_state(task) READ_ONCE((task)->state)
#endif

/* The first id in use from this one on, or 0; under RCU. Older kernels do not export find_ge_pid(). */
static inline pid_t tapvm_id_from(pid_t id)
{
	return pid_nr(idr_get_next(&init_pid_ns.idr, &id));
}

#if !TAPVM_HAS(KMAP_LOCAL)
#define kmap_local_pfn	kmap_atomic_pfn
#define kunmap_local	kunmap_atomic
#endif

#if !TAPVM_HAS(VMA_LOOKUP)
#define vma_lookup(mm, address) find_vma_intersection(mm, address, (address) + 1)
#endif

/* What the page cache holds: a page, or the first of several. */
#if TAPVM_HAS(FOLIOS)
#define tapvm_folio	folio
#else
#define tapvm_folio	page
#define folio_pfn	page_to_pfn
#define folio_nr_pages	compound_nr
#endif

static inline const void *tapvm_module_rodata(const struct module *module, size_t *size)
{
#if TAPVM_HAS(MODULE_MEMORY)
	*size = module->mem[MOD_RODATA].size;
	return module->mem[MOD_RODATA].base;
#else
	*size = module->core_layout.ro_size - module->core_layout.text_size;
	return module->core_layout.base + module->core_layout.text_size;
#endif
}

/* Has a task's allocations charged to a cgroup, and gives the one before. */
#if TAPVM_HAS(INTERRUPT_MEMCG) || !defined(CONFIG_MEMCG)
#define tapvm_charge_to set_active_memcg
#else
#define tapvm_charge_to(cgroup) xchg(&current->active_memcg, cgroup)
#endif

#if !TAPVM_HAS(PDE_DATA)
#define pde_data PDE_DATA
#endif

/* The members that say when an inode last changed. */
#if TAPVM_HAS(SPLIT_CTIME)
#define TAPVM_CHANGE_SECONDS	i_ctime_sec
#define TAPVM_CHANGE_NS		i_ctime_nsec
#elif TAPVM_HAS(HIDDEN_CTIME)
#define TAPVM_CHANGE_SECONDS	__i_ctime.tv_sec
#define TAPVM_CHANGE_NS		__i_ctime.tv_nsec
#else
#define TAPVM_CHANGE_SECONDS	i_ctime.tv_sec
#define TAPVM_CHANGE_NS		i_ctime.tv_nsec
#endif

/* Under an overlay, a mapped file is that of a layer. This gives the overlay's path to it. */
#if TAPVM_HAS(FILE_USER_PATH)
#define tapvm_path_as_opened file_user_path
#else
#define tapvm_path_as_opened(file) (&(file)->f_path)
#endif

/* An entry that exists, or an error. */
static inline struct dentry *tapvm_look_up(struct dentry *folder, const char *name)
{
#if TAPVM_HAS(LOOKUP_NOPERM)
	return lookup_noperm_positive_unlocked(&QSTR(name), folder);
#else
	return lookup_positive_unlocked(name, folder, strlen(name));
#endif
}

/* Where a signal's handler returns to, or 0 if that is the vDSO. */
#ifdef __ARCH_HAS_SA_RESTORER
#define tapvm_restorer_of(action) ((unsigned long)READ_ONCE((action)->sa.sa_restorer))
#else
#define tapvm_restorer_of(action) 0UL
#endif

#if !TAPVM_HAS(IRQ_WORK_IS_BUSY)
#define irq_work_is_busy(work) (atomic_read(&(work)->flags) & IRQ_WORK_BUSY)
#endif

#if !TAPVM_HAS(TIMER_DELETE_SYNC)
#define timer_delete_sync del_timer_sync
#endif

/* Expires in hard interrupt context, on real-time kernels too. */
static inline void tapvm_hrtimer_setup(struct hrtimer *timer,
				       enum hrtimer_restart (*expire)(struct hrtimer *))
{
#if TAPVM_HAS(HRTIMER_SETUP)
	hrtimer_setup(timer, expire, CLOCK_MONOTONIC, HRTIMER_MODE_REL_HARD);
#else
	hrtimer_init(timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_HARD);
	timer->function = expire;
#endif
}

#if !TAPVM_HAS(DEFAULT_WORKQUEUE)
#define system_dfl_wq system_unbound_wq
#endif

/* Whether the code that a kprobe has stopped is deep in the idle loop, where RCU is off. */
static __always_inline bool tapvm_probed_without_rcu(void)
{
	if (likely(!is_idle_task(current)))
		return false;
#if TAPVM_HAS(NMI_NESTING)
	/* A breakpoint turns RCU on, except on 32-bit ARM. Later kernels allow none there. */
	if (IS_ENABLED(CONFIG_ARM64) || in_nmi())
		return ct_dynticks_nmi_nesting() == 1;
#endif
	return !rcu_is_watching();
}

/* Whether the kernel's return probes take locks, which only a hit of a kprobe is sure to be outside. */
#define TAPVM_RETURNS_TAKE_LOCKS (!TAPVM_HAS(LOCKLESS_RETURNS) && !TAPVM_HAS(RETHOOKS))

/* What the kernel allocates for a kretprobe's instance besides the instance. */
#if TAPVM_HAS(RETURN_OBJPOOL)
#define TAPVM_INSTANCE_OVERHEAD (2 * sizeof(void *) * num_possible_cpus())
#else
#define TAPVM_INSTANCE_OVERHEAD 0
#endif

#if !TAPVM_HAS(RB_FIND)
static inline struct rb_node *rb_find(const void *key, const struct rb_root *tree,
				      int (*compare)(const void *, const struct rb_node *))
{
	struct rb_node *node = tree->rb_node;
	int order;

	for (; node; node = order < 0 ? node->rb_left : node->rb_right) {
		order = compare(key, node);
		if (!order)
			break;
	}
	return node;
}

static inline void rb_add(struct rb_node *node, struct rb_root *tree,
			  bool (*is_before)(struct rb_node *, const struct rb_node *))
{
	struct rb_node **link, *above = NULL;

	for (link = &tree->rb_node; *link;
	     link = is_before(node, above) ? &above->rb_left : &above->rb_right)
		above = *link;
	rb_link_node(node, above, link);
	rb_insert_color(node, tree);
}
#endif

/* Each stands in for another reason of the same level of lockdown. */
#if !TAPVM_HAS(LOCKDOWN_READ_KERNEL)
#define LOCKDOWN_BPF_READ_KERNEL	LOCKDOWN_BPF_READ
#endif
#if !TAPVM_HAS(LOCKDOWN_WRITE_USER)
#define LOCKDOWN_BPF_WRITE_USER		LOCKDOWN_DEV_MEM
#endif
#if !TAPVM_HAS(LOCKDOWN_WRITE_KERNEL)
#define LOCKDOWN_DBG_WRITE_KERNEL	LOCKDOWN_DEV_MEM
#endif

/* The function that applies a task's seccomp filter, and whether its result is a refusal. */
#if TAPVM_HAS(SECCOMP_PERMIT)
#define TAPVM_SECCOMP_CHECK		"__seccomp_permit_syscall"
#define tapvm_seccomp_refuses(result)	(!(u8)(result))
#else
#define TAPVM_SECCOMP_CHECK		"__secure_computing"
#define tapvm_seccomp_refuses(result)	((int)(result) == -1)
#endif

/* Defines a callback for ARM's walk_stackframe(). `visit` takes its data, and is false to stop. */
#if TAPVM_HAS(ARM_WALK_BY_ADDRESS)
#define TAPVM_DEFINE_FRAME_VISITOR(name, visit) \
	static bool name(void *data, unsigned long pc) { return visit(data); }
#else
#define TAPVM_DEFINE_FRAME_VISITOR(name, visit) \
	static int name(struct stackframe *frame, void *data) { return !visit(data); }
#endif

#ifdef CONFIG_UPROBES
struct tapvm_uprobe {
	struct uprobe_consumer consumer;
	struct inode *inode;
	loff_t offset;
	struct uprobe *handle;
};

#if TAPVM_HAS(UPROBE_COOKIES)
#define TAPVM_UPROBE_HANDLER(name, self, regs) \
	int name(struct uprobe_consumer *self, struct pt_regs *regs, u64 *cookie)
#else
#define TAPVM_UPROBE_HANDLER(name, self, regs) \
	int name(struct uprobe_consumer *self, struct pt_regs *regs)
#endif

#if TAPVM_HAS(UPROBE_FILTER_CONTEXT)
#define TAPVM_UPROBE_FILTER(name, self, mm) \
	bool name(struct uprobe_consumer *self, enum uprobe_filter_ctx why, struct mm_struct *mm)
#else
#define TAPVM_UPROBE_FILTER(name, self, mm) \
	bool name(struct uprobe_consumer *self, struct mm_struct *mm)
#endif

/* A uprobe's handlers may run until tapvm_uprobes_sync() has followed its removal. */
#if TAPVM_HAS(UPROBE_HANDLES)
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
#else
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
#endif
#endif

/* With Clang's first kind of CFI, until Linux 6.0, a function's pointer leads into a jump table. */
#ifndef function_nocfi
#define function_nocfi(function) (function)
#endif

/* Where a function's code starts. A pointer to a Thumb function has its lowest bit set. */
#define tapvm_function_start(function) \
	((unsigned long)function_nocfi(function) & ~(unsigned long)IS_ENABLED(CONFIG_THUMB2_KERNEL))

#endif

// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/mm.h>
#include <linux/pid_namespace.h>
#include <linux/sched/mm.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>

#include "bytecode/platform/port.h"
#include "kvm-module/platform/arch.h"
#include "kvm-module/platform/compat.h"
#include "kvm-module/platform/mappings.h"
#include "kvm-module/platform/threads.h"

static bool is_on_cpu(const struct task_struct *task)
{
#ifdef CONFIG_SMP
	/* Pairs with the scheduler's release, once it has left the task's stack. */
	return smp_load_acquire(&task->on_cpu);
#else
	return task == current;
#endif
}

static bool can_be_picked(const struct task_struct *task)
{
#ifdef TAPVM_HAS_DELAYED_DEQUEUE
	/* The scheduler may leave a sleeper on its queue for a while, but will not run it. */
	if (READ_ONCE(task->se.sched_delayed))
		return false;
#endif
	return READ_ONCE(task->on_rq);
}

enum whereabouts { RUNNING_OR_GONE, QUEUED, ASLEEP };

/* A sleeping task cannot be woken while its pi_lock is held, so its stack stands still. */
static enum whereabouts whereabouts_of(struct task_struct *task)
{
	bool is_queued = tapvm_task_state(task) == TASK_RUNNING ||
			 tapvm_task_state(task) == TASK_WAKING;

	/* As in the kernel's get_wchan(): the state, then the queue, then the CPU. */
	smp_rmb();
	is_queued |= can_be_picked(task);
	/* Likewise. */
	smp_rmb();
	if (is_on_cpu(task) || task->exit_state)
		return RUNNING_OR_GONE;
	return is_queued ? QUEUED : ASLEEP;
}

static u32 walk_if_asleep(struct task_struct *task, unsigned long *frames, u32 room)
{
	u32 count = 0;

	/* The probed code may hold the lock. With one CPU, nothing else can run meanwhile. */
#ifdef CONFIG_SMP
	if (!raw_spin_trylock(&task->pi_lock))
		return 0;
#endif
	if (whereabouts_of(task) == ASLEEP)
		count = tapvm_walk_sleeper(task, frames, room);
#ifdef CONFIG_SMP
	raw_spin_unlock(&task->pi_lock);
#endif
	return count;
}

u32 tvm_port_sleeper_stack(s64 tid, unsigned long *frames, u32 room)
{
	struct task_struct *task;
	unsigned long flags;
	u32 count = 0;

	rcu_read_lock();
	local_irq_save(flags);
	task = tid == (int)tid ? pid_task(find_pid_ns(tid, &init_pid_ns), PIDTYPE_PID) : NULL;
	if (task)
		count = walk_if_asleep(task, frames, room);
	local_irq_restore(flags);
	rcu_read_unlock();
	return count;
}

static bool look_at(struct tvm_thread *thread, unsigned long *frames, u32 room, u32 *count)
{
	struct task_struct *task = thread->task;
	enum whereabouts whereabouts;

	raw_spin_lock_irq(&task->pi_lock);
	whereabouts = whereabouts_of(task);
	*count = 0;
	if (whereabouts == ASLEEP) {
		*count = tapvm_walk_sleeper(task, frames, room);
		thread->user_registers = *task_pt_regs(task);
	}
	raw_spin_unlock_irq(&task->pi_lock);
	if (*count && !(task->flags & PF_IO_WORKER))
		thread->mm = get_task_mm(task);
	return whereabouts != RUNNING_OR_GONE;
}

struct tvm_thread *tvm_port_hold_thread(s64 tid, unsigned long *frames, u32 room, u32 *count)
{
	struct tvm_thread *thread = kzalloc(sizeof(*thread), GFP_KERNEL | __GFP_NOFAIL);

	rcu_read_lock();
	if (tid == (int)tid)
		thread->task = get_pid_task(find_pid_ns(tid, &init_pid_ns), PIDTYPE_PID);
	rcu_read_unlock();
	if (thread->task && look_at(thread, frames, room, count))
		return thread;
	tvm_port_release_thread(thread);
	return NULL;
}

void tvm_port_release_thread(struct tvm_thread *thread)
{
	if (thread->mm)
		mmput(thread->mm);
	if (thread->task)
		put_task_struct(thread->task);
	kfree(thread);
}

static bool is_plain_memory(const struct tvm_thread *thread, unsigned long address)
{
	struct tapvm_mapping mapping;

	return tapvm_find_mapping_of(thread->mm, address, &mapping) &&
	       !(mapping.flags & (VM_IO | VM_PFNMAP));
}

static bool read_copy(const struct tapvm_stack_copy *copy, void *to, unsigned long address, u32 size)
{
	if (size > copy->size || address - copy->start > copy->size - size)
		return false;
	memcpy(to, copy->bytes + (address - copy->start), size);
	return true;
}

bool tvm_port_read_thread(const struct tvm_thread *thread, void *to, unsigned long address, u32 size)
{
	if (!thread)
		return tvm_port_read(to, address, size, true);
	if (thread->copy)
		return read_copy(thread->copy, to, address, size);
	/* A hung process may never let go of its lock. */
	if (!is_plain_memory(thread, address) || !is_plain_memory(thread, address + size - 1) ||
	    !mmap_read_trylock(thread->mm))
		return false;
	mmap_read_unlock(thread->mm);
	return access_process_vm(thread->task, address, to, size, 0) == size;
}

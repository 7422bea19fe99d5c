// SPDX-License-Identifier: GPL-2.0-or-later
/* A hit may be inside any of the locks that sending a signal takes, so an interrupt sends it. */
#include <linux/irq_work.h>
#include <linux/percpu.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>

#include "kvm-module/platform/compat.h"
#include "kvm-module/platform/signals.h"

#define SIGNALS_PER_CPU 4

struct deferred_signal {
	struct irq_work work;
	struct task_struct *task;
	int number;
};

static void send_deferred(struct irq_work *work)
{
	struct deferred_signal *signal = container_of(work, typeof(*signal), work);

	send_sig(signal->number, signal->task, 1);
	put_task_struct(signal->task);
}

/* Only one handler at a time runs on a CPU, so nothing else fills these. */
static DEFINE_PER_CPU(struct deferred_signal[SIGNALS_PER_CPU], deferred);

int tapvm_raise(int number)
{
	int i;

	if (current->flags & (PF_KTHREAD | PF_EXITING))
		return -EPERM;
	/* Only begin, end and error handlers run with interrupts on. */
	if (!irqs_disabled())
		return send_sig(number, current, 1);
	for (i = 0; i < SIGNALS_PER_CPU; i++) {
		struct deferred_signal *signal = this_cpu_ptr(&deferred[i]);

		if (irq_work_is_busy(&signal->work))
			continue;
		init_irq_work(&signal->work, send_deferred);
		signal->task = get_task_struct(current);
		signal->number = number;
		irq_work_queue(&signal->work);
		return 0;
	}
	return -EBUSY;
}

void tapvm_signals_exit(void)
{
	int cpu, i;

	/* On a real-time kernel each wait is a grace period, so those never used are passed over. */
	for_each_possible_cpu(cpu)
		for (i = 0; i < SIGNALS_PER_CPU; i++)
			if (per_cpu(deferred[i], cpu).work.func)
				irq_work_sync(&per_cpu(deferred[i], cpu).work);
}

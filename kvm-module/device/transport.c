// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/sched/signal.h>

#include "kvm-module/device/transport.h"
#include "kvm-module/platform/compat.h"

#define GATHERING_MS 10

static void wake_reader(struct tapvm_transport *transport, __poll_t others)
{
	WRITE_ONCE(transport->due, true);
	wake_up_interruptible_poll(&transport->waiters, EPOLLIN | EPOLLRDNORM | others);
}

static void gather(struct tapvm_transport *transport)
{
	timer_reduce(&transport->gathering, jiffies + msecs_to_jiffies(GATHERING_MS));
}

static void on_wake_now(struct irq_work *work)
{
	wake_reader(container_of(work, struct tapvm_transport, wake_now), EPOLLPRI);
}

static void on_wake_soon(struct irq_work *work)
{
	gather(container_of(work, struct tapvm_transport, wake_soon));
}

static void on_gathered(struct timer_list *timer)
{
	wake_reader(container_of(timer, struct tapvm_transport, gathering), 0);
}

static void watch(struct tapvm_transport *transport)
{
	if (IS_ENABLED(CONFIG_HOTPLUG_CPU))
		mod_timer(&transport->watch, jiffies + round_jiffies_up_relative(HZ));
}

static void on_watch(struct timer_list *timer)
{
	struct tapvm_transport *transport = container_of(timer, struct tapvm_transport, watch);

	if (xchg(&transport->stranded, 0))
		wake_reader(transport, EPOLLPRI);
	watch(transport);
}

static void wake(void *owner, bool urgent)
{
	struct tapvm_transport *transport = owner;

	/* Work that is queued on a CPU that is going would stay pending until it came back. */
	preempt_disable_notrace();
	if (likely(cpu_active(raw_smp_processor_id())))
		irq_work_queue(urgent ? &transport->wake_now : &transport->wake_soon);
	else
		xchg(&transport->stranded, 1);
	preempt_enable_notrace();
}

/* Returning early is harmless: the caller looks at the ring again. */
static bool wait_for_reader(void *owner)
{
	struct tapvm_transport *transport = owner;

	wake_reader(transport, 0);
	return !wait_for_completion_killable(&transport->read_done);
}

static bool breathe(void *owner)
{
	cond_resched();
	return !fatal_signal_pending(current);
}

void tapvm_transport_init(struct tapvm_transport *transport, struct tvm_host *host)
{
	init_waitqueue_head(&transport->waiters);
	init_irq_work(&transport->wake_now, on_wake_now);
	init_irq_work(&transport->wake_soon, on_wake_soon);
	timer_setup(&transport->gathering, on_gathered, 0);
	timer_setup(&transport->watch, on_watch, 0);
	watch(transport);
	mutex_init(&transport->read_lock);
	init_completion(&transport->read_done);
	host->owner = transport;
	host->wake = wake;
	host->wait_for_reader = wait_for_reader;
	host->breathe = breathe;
}

void tapvm_transport_release(struct tapvm_transport *transport)
{
	irq_work_sync(&transport->wake_now);
	irq_work_sync(&transport->wake_soon);
	timer_delete_sync(&transport->gathering);
	timer_delete_sync(&transport->watch);
}

ssize_t tapvm_transport_read(struct tapvm_transport *transport, struct tvm_machine *machine,
			     char __user *buffer, size_t room)
{
	long taken;

	if (mutex_lock_killable(&transport->read_lock))
		return -EINTR;
	WRITE_ONCE(transport->due, false);
	taken = tvm_machine_read(machine, (void __force *)buffer, room);
	/* What is left may have been announced before this read. */
	if (tvm_machine_has_output(machine)) {
		if (taken < 0 || taken > room / 2)
			WRITE_ONCE(transport->due, true);
		else
			gather(transport);
	}
	/* One count is enough to make a waiting handler look again. */
	if (taken > 0 && !completion_done(&transport->read_done))
		complete(&transport->read_done);
	mutex_unlock(&transport->read_lock);
	if (taken < 0)
		return taken == TVM_READ_TOO_SMALL ? -EMSGSIZE : -EFAULT;
	return taken;
}

__poll_t tapvm_transport_poll(struct tapvm_transport *transport, const struct tvm_machine *machine)
{
	__poll_t events = 0;

	/* Even if the last read took what was announced: until the next, hits announce nothing. */
	if (READ_ONCE(transport->due) ||
	    (tvm_machine_has_output(machine) && tvm_machine_is_filling(machine)))
		events |= EPOLLIN | EPOLLRDNORM;
	if (tvm_machine_has_error(machine) || tvm_machine_state(machine) == TVM_STATE_STOPPING)
		events |= EPOLLPRI;
	return events;
}

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Carries a session's output to its reader, and wakes whoever waits for it. */
#ifndef TAPVM_TRANSPORT_H
#define TAPVM_TRANSPORT_H

#include <linux/completion.h>
#include <linux/irq_work.h>
#include <linux/mutex.h>
#include <linux/poll.h>
#include <linux/timer.h>
#include <linux/wait.h>

#include "bytecode/runtime/machine.h"

struct tapvm_transport {
	wait_queue_head_t waiters;
	/* A hit cannot wake anyone or start a timer itself: it may be inside the scheduler. */
	struct irq_work wake_now;
	struct irq_work wake_soon;
	/* Lets a little output gather, so that the reader does not run for every line. */
	struct timer_list gathering;
	bool due;
	/* Looks for a wake-up that could not be asked for. */
	struct timer_list watch;
	u32 stranded;

	struct mutex read_lock;
	/* For a handler that waits for room. */
	struct completion read_done;
};

/* Also fills in the host's callbacks. */
void tapvm_transport_init(struct tapvm_transport *transport, struct tvm_host *host);
/* Once no handler can run. */
void tapvm_transport_release(struct tapvm_transport *transport);

ssize_t tapvm_transport_read(struct tapvm_transport *transport, struct tvm_machine *machine,
			     char __user *buffer, size_t room);
__poll_t tapvm_transport_poll(struct tapvm_transport *transport, const struct tvm_machine *machine);

#endif

// SPDX-License-Identifier: GPL-2.0-or-later
/* Tracepoints with known arguments, hit once as the module loads and once as it unloads. */
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/tracepoint.h>
#include <linux/workqueue.h>

struct known_pair {
	int left;
	int right;
};

struct known_big {
	int head;
	s64 middle;
	short tail[3];
};

/* Later kernels add a suffix to the name of one that DECLARE_TRACE() makes. */
#ifndef DECLARE_TRACE_EVENT
#define DECLARE_TRACE_EVENT DECLARE_TRACE
#endif

/* Bare tracepoints: a trace event cannot have a large structure as an argument. */
#define KNOWN_TRACE(name, proto, args) \
	DECLARE_TRACE_EVENT(name, PARAMS(proto), PARAMS(args)); \
	DEFINE_TRACE(name, PARAMS(proto), PARAMS(args))

KNOWN_TRACE(known_narrow,
	    TP_PROTO(signed char small, unsigned short medium, int negative, unsigned int large,
		     bool truth, const char *text),
	    TP_ARGS(small, medium, negative, large, truth, text));

/* On 32-bit ARM: r1, r2 and r3, a slot, padding, and two slots. */
KNOWN_TRACE(known_wide, TP_PROTO(int first, s64 second, int third, u64 fourth),
	    TP_ARGS(first, second, third, fourth));

/* On 32-bit ARM, r1 is padding. */
KNOWN_TRACE(known_padded, TP_PROTO(s64 only), TP_ARGS(only));

/* `pair` straddles ARM's registers and stack. On x86 `last` has a register, though `big` has not. */
KNOWN_TRACE(known_structures,
	    TP_PROTO(int a, int b, struct known_pair pair, struct known_big big,
		     const struct known_pair *last),
	    TP_ARGS(a, b, pair, big, last));

static void hit_all(void)
{
	const struct known_pair pair = { -5, 6 };
	const struct known_big big = { 7, -(1LL << 40), { 8, -9, 10 } };

	trace_known_narrow(-1, 65535, -3, 4000000000U, true, "text");
	trace_known_wide(1, -(1LL << 33), 3, 0x123456789abcdefULL);
	trace_known_padded(-2);
	trace_known_structures(1, 2, pair, big, &pair);
}

static void known_work(struct work_struct *work)
{
}

static int known_thread(void *started)
{
	complete(started);
	while (!kthread_should_stop())
		schedule_timeout_interruptible(1);
	return 42;
}

static int __init known_start(void)
{
	static DECLARE_WORK(work, known_work);
	static DECLARE_COMPLETION(started);
	struct task_struct *thread = kthread_run(known_thread, &started, "known");

	if (IS_ERR(thread))
		return PTR_ERR(thread);
	wait_for_completion(&started);
	kthread_stop(thread);
	schedule_work(&work);
	flush_work(&work);
	/* Only a timer's soft interrupt ends this. */
	schedule_timeout_uninterruptible(1);
	hit_all();
	return 0;
}
module_init(known_start);

static void __exit known_stop(void)
{
	hit_all();
}
module_exit(known_stop);

MODULE_DESCRIPTION("Known tracepoints, work and a thread for the tests of tapvm");
MODULE_LICENSE("GPL");

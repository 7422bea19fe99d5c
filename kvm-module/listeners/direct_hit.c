// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What the trampolines call. They are shared, so a hit finds its place by its return address. That
 * is done with interrupts off, and again at the return: nothing of a script's is held in between.
 */
#include <linux/rethook.h>

#include "kvm-module/listeners/calling.h"
#include "kvm-module/listeners/direct.h"
#include "kvm-module/listeners/trampolines.h"

#define BUCKETS 2048

static_assert(sizeof(struct pt_regs) == 21 * sizeof(long));
static_assert(offsetof(struct tapvm_wrap, body) == TAPVM_WRAP_SIZE);

/* Ends every chain, which saves a test for NULL. */
static struct tapvm_listener nobody;
static struct tapvm_listener *buckets[BUCKETS];

static __always_inline struct tapvm_listener **bucket_of(unsigned long body)
{
	return (void *)buckets + (body & (BUCKETS - 1) * sizeof(*buckets));
}

void tapvm_places_init(void)
{
	memset_p((void **)buckets, &nobody, BUCKETS);
}

void tapvm_places_add(struct tapvm_listener *first)
{
	struct tapvm_listener **bucket = bucket_of(first->place.body);

	first->place.next = *bucket;
	/* Hits on other functions may be walking the chain. */
	smp_store_release(bucket, first);
}

void tapvm_places_remove(struct tapvm_listener *first)
{
	struct tapvm_listener **link = bucket_of(first->place.body);

	while (*link != first)
		link = &(*link)->place.next;
	WRITE_ONCE(*link, first->place.next);
}

/* NULL if the script has ended, or another user of ftrace has sent the call elsewhere. */
static __always_inline const struct tapvm_listener *find_place(unsigned long body)
{
	const struct tapvm_listener *first = READ_ONCE(*bucket_of(body));

	for (; unlikely(first->place.body != body); first = READ_ONCE(first->place.next))
		if (first == &nobody)
			return NULL;
	return first;
}

/* Xen's paravirtual guests have no direct calls, so the hooks for them need not be passed. */
static __always_inline unsigned long mask_interrupts(void)
{
	unsigned long flags;

	if (IS_ENABLED(CONFIG_TRACE_IRQFLAGS)) {
		local_irq_save(flags);
	} else {
		flags = native_save_fl();
		native_irq_disable();
	}
	return flags;
}

static __always_inline void unmask_interrupts(unsigned long flags)
{
	if (IS_ENABLED(CONFIG_TRACE_IRQFLAGS))
		local_irq_restore(flags);
	else if (likely(flags & X86_EFLAGS_IF))
		native_irq_enable();
}

static noinline bool enter_any_place(struct tapvm_direct_frame *frame)
{
	const struct tapvm_listener *listener = find_place(frame->wrap.body);
	long cpu = tapvm_take_guard();
	bool wraps = false;

	if (unlikely(cpu < 0)) {
		tapvm_place_skip(listener);
		return false;
	}
	if (listener && listener->place.ticket) {
		frame->wrap.ticket = listener->place.ticket;
		wraps = tapvm_listener_enter(listener, cpu, &frame->regs, frame->wrap.slots);
		listener = listener->also;
	}
	for (; listener; listener = listener->also)
		tapvm_listener_call(listener, &frame->regs);
	tapvm_drop_guard();
	return wraps;
}
NOKPROBE_SYMBOL(enter_any_place);

/* Most places are plain, and first in their bucket. */
static __always_inline bool enter(struct tapvm_direct_frame *frame, bool may_wrap)
{
	unsigned long flags = mask_interrupts(), body = frame->wrap.body;
	const struct tapvm_listener *first = READ_ONCE(*bucket_of(body));
	const struct tvm_probe *handler = first->place.plain_handler;
	struct tvm_machine *machine = first->machine;
	bool wraps = false;
	long cpu = -1;

	if (likely(first->place.plain_body == body) && !tapvm_may_be_loader(machine))
		cpu = tapvm_take_guard();
	if (unlikely(cpu < 0)) {
		wraps = enter_any_place(frame);
	} else {
		if (may_wrap) {
			frame->wrap.ticket = first->place.ticket;
			wraps = first->returns;
		}
		if (may_wrap && first->place.plain_saver) {
			__builtin_memset(frame->wrap.slots, 0, sizeof(frame->wrap.slots));
			wraps = tvm_hit(machine, first->place.plain_saver, cpu, &frame->regs,
					frame->wrap.slots, NULL);
		}
		if (!may_wrap || handler)
			tvm_hit(machine, handler, cpu, &frame->regs, NULL, NULL);
		tapvm_drop_guard();
	}
	unmask_interrupts(flags);
	return wraps;
}

void tapvm_on_entry(struct tapvm_direct_frame *frame)
{
	enter(frame, false);
}
NOKPROBE_SYMBOL(tapvm_on_entry);

bool tapvm_on_call(struct tapvm_direct_frame *frame)
{
	return enter(frame, true);
}
NOKPROBE_SYMBOL(tapvm_on_call);

/* Where a call truly returns to, whatever waits for it on the way. */
static unsigned long true_caller(const struct tapvm_wrap *wrap)
{
	for (;;) {
		unsigned long caller = wrap->caller;
#ifdef CONFIG_RETHOOK
		const struct rethook_node *hook;

		/* Of the hooks on one call, only the earliest, listed last, saw the true address. */
		llist_for_each_entry(hook, current->rethooks.first, llist)
			if (hook->frame == (unsigned long)&wrap->caller)
				caller = hook->ret_addr;
#endif
		if (caller != (unsigned long)tapvm_wrap_return)
			return caller;
		/* A wrapped function has made a tail call to this one. */
		wrap++;
	}
}

/* As they will be once the function has returned. */
static noinline void describe_return(struct tapvm_direct_frame *frame)
{
	const struct tapvm_wrap *wrap = &frame->wrap;

	frame->regs.ip = true_caller(wrap);
	frame->regs.cs = __KERNEL_CS;
	for (; wrap->caller == (unsigned long)tapvm_wrap_return; wrap++)
		if (TAPVM_WRAP_RECORD)
			frame->regs.bp = *wrap[1].record;
	frame->regs.sp = (unsigned long)(wrap + 1);
}
NOKPROBE_SYMBOL(describe_return);

void tapvm_on_return(struct tapvm_direct_frame *frame)
{
	unsigned long flags = mask_interrupts();
	const struct tapvm_listener *first = find_place(frame->wrap.body);

	/* The script that wrapped the call may have ended, and another have come. */
	if (likely(first && first->place.ticket == frame->wrap.ticket)) {
		long cpu = tapvm_take_guard();

		if (likely(cpu >= 0)) {
			if (unlikely(first->wants_frame))
				describe_return(frame);
			tapvm_listener_leave(first, cpu, &frame->regs, frame->wrap.slots);
			tapvm_drop_guard();
		} else {
			tapvm_listener_skip(first, TVM_SKIP_REENTERED);
		}
	}
	unmask_interrupts(flags);
}
NOKPROBE_SYMBOL(tapvm_on_return);

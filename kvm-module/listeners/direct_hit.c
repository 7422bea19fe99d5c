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

bool tapvm_on_call(struct tapvm_direct_frame *frame)
{
	const struct tapvm_listener *first, *listener;
	unsigned long flags;
	bool wraps = false;

	local_irq_save(flags);
	first = find_place(frame->wrap.body);
	if (likely(first) && tapvm_take_guard()) {
		frame->wrap.ticket = first->place.ticket;
		listener = first;
		if (first->place.ticket) {
			wraps = tapvm_listener_enter(listener, &frame->regs, frame->wrap.slots);
			listener = listener->also;
		}
		for (; listener; listener = listener->also)
			tapvm_listener_call(listener, &frame->regs);
		tapvm_drop_guard();
	} else {
		tapvm_place_skip(first);
	}
	local_irq_restore(flags);
	return wraps;
}
NOKPROBE_SYMBOL(tapvm_on_call);

static noinline void enter_any_place(struct tapvm_direct_frame *frame)
{
	const struct tapvm_listener *first = find_place(frame->wrap.body), *listener;

	if (!tapvm_take_guard()) {
		tapvm_place_skip(first);
		return;
	}
	tapvm_for_each_listener(listener, first)
		tapvm_listener_call(listener, &frame->regs);
	tapvm_drop_guard();
}
NOKPROBE_SYMBOL(enter_any_place);

/* Most places are plain: they have one listener, which only runs a handler. */
void tapvm_on_entry(struct tapvm_direct_frame *frame)
{
	unsigned long body = frame->wrap.body, flags;
	const struct tapvm_listener *first;

	local_irq_save(flags);
	first = READ_ONCE(*bucket_of(body));
	if (likely(first->place.plain_body == body) && !tapvm_may_be_loader(first->at_entry->machine) &&
	    tapvm_take_guard()) {
		tapvm_run(first->at_entry, &frame->regs, NULL, NULL);
		tapvm_drop_guard();
	} else {
		enter_any_place(frame);
	}
	local_irq_restore(flags);
}
NOKPROBE_SYMBOL(tapvm_on_entry);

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
	const struct tapvm_listener *first;
	unsigned long flags;

	local_irq_save(flags);
	first = find_place(frame->wrap.body);
	/* The script that wrapped the call may have ended, and another have come. */
	if (likely(first && first->place.ticket == frame->wrap.ticket)) {
		if (tapvm_take_guard()) {
			if (unlikely(first->wants_frame))
				describe_return(frame);
			tapvm_listener_leave(first, &frame->regs, frame->wrap.slots);
			tapvm_drop_guard();
		} else {
			tapvm_listener_skip(first, TVM_SKIP_REENTERED);
		}
	}
	local_irq_restore(flags);
}
NOKPROBE_SYMBOL(tapvm_on_return);

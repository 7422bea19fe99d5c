// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What the trampolines call. They are shared, so a hit finds its place by its return address. That
 * is done with interrupts off, and again at the return: nothing of a script's is held in between.
 */
#include "kvm-module/listeners/calling.h"
#include "kvm-module/listeners/direct.h"
#include "kvm-module/listeners/ways.h"
#include "kvm-module/platform/arch/x86_trampolines.h"
#include "kvm-module/platform/arch/x86_unwind.h"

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

static __always_inline unsigned long mask_interrupts(void)
{
	unsigned long flags = 0;

	if (IS_ENABLED(CONFIG_TRACE_IRQFLAGS))
		local_irq_save(flags);
	return flags;
}

static __always_inline void unmask_interrupts(unsigned long flags)
{
	if (IS_ENABLED(CONFIG_TRACE_IRQFLAGS))
		local_irq_restore(flags);
}

/* Negative if the hit needs the general path. */
static __always_inline long take_guard_for(const struct tvm_machine *machine)
{
	return tapvm_may_be_loader(machine) ? -1 : tapvm_take_guard();
}

static noinline void enter_any_place(struct tapvm_direct_frame *frame)
{
	const struct tapvm_listener *listener = find_place(frame->wrap.body);
	long cpu = tapvm_take_guard();

	frame->wrap.ticket = 0;
	if (unlikely(cpu < 0)) {
		tapvm_place_skip(listener);
		return;
	}
	if (listener && listener->place.ticket) {
		if (tapvm_listener_enter(listener, cpu, &frame->regs, frame->wrap.slots))
			frame->wrap.ticket = listener->place.ticket;
		listener = listener->also;
	}
	for (; listener; listener = listener->also)
		tapvm_listener_call(listener, &frame->regs);
	tapvm_drop_guard();
}
NOKPROBE_SYMBOL(enter_any_place);

static noinline void save_for_return(struct tapvm_direct_frame *frame,
				     const struct tapvm_listener *first, long cpu)
{
	__builtin_memset(frame->wrap.slots, 0, sizeof(frame->wrap.slots));
	if (!tvm_hit(first->machine, first->place.plain_saver, cpu, &frame->regs, frame->wrap.slots,
		     NULL))
		frame->wrap.ticket = 0;
	if (first->place.plain_handler)
		tapvm_run(first->place.plain_handler, &frame->regs, NULL, NULL);
}
NOKPROBE_SYMBOL(save_for_return);

/* Most places are first in their bucket, and are plain or have `ops`. False for the others. */
static __always_inline bool enter_quickly(struct tapvm_direct_frame *frame, bool may_wrap)
{
	const struct tapvm_listener *first = READ_ONCE(*bucket_of(frame->wrap.body));
	const struct tapvm_place *place = &first->place;
	struct tvm_machine *machine = first->machine;
	long cpu;

	if (may_wrap)
		frame->wrap.ticket = place->ticket;
	if (likely(place->plain_body == frame->wrap.body)) {
		if (may_wrap && !place->plain_handler && !place->plain_saver)
			return true;
		cpu = take_guard_for(machine);
		if (unlikely(cpu < 0))
			return false;
		if (may_wrap && place->plain_saver)
			save_for_return(frame, first, cpu);
		else
			tvm_hit(machine, place->plain_handler, cpu, &frame->regs, NULL, NULL);
	} else if (likely(place->ops_body == frame->wrap.body && take_guard_for(machine) >= 0)) {
		if (!first->ops->enter(first, frame->wrap.slots) && may_wrap)
			frame->wrap.ticket = 0;
	} else {
		return false;
	}
	tapvm_drop_guard();
	return true;
}

static __always_inline void enter(struct tapvm_direct_frame *frame, bool may_wrap)
{
	unsigned long flags = mask_interrupts();

	if (!enter_quickly(frame, may_wrap))
		enter_any_place(frame);
	unmask_interrupts(flags);
}

void __noendbr tapvm_on_entry(struct tapvm_direct_frame *frame)
{
	enter(frame, false);
}
NOKPROBE_SYMBOL(tapvm_on_entry);

void __noendbr tapvm_on_call(struct tapvm_direct_frame *frame)
{
	enter(frame, true);
}
NOKPROBE_SYMBOL(tapvm_on_call);

static unsigned long true_caller(const struct tapvm_wrap *wrap)
{
	return tapvm_true_return((unsigned long)&wrap->caller, wrap->caller);
}

void tapvm_see_past_wraps(struct pt_regs *regs)
{
	while (regs->ip == (unsigned long)tapvm_wrap_return) {
		const struct tapvm_wrap *wrap = (const struct tapvm_wrap *)regs->sp;

		regs->ip = true_caller(wrap);
		regs->sp = (unsigned long)(wrap + 1);
		if (TAPVM_WRAP_RECORD)
			regs->bp = *wrap->record;
	}
}
NOKPROBE_SYMBOL(tapvm_see_past_wraps);

/* As they will be once the function has returned. */
static void describe_return(struct tapvm_direct_frame *frame)
{
	frame->regs.ip = true_caller(&frame->wrap);
	frame->regs.cs = __KERNEL_CS;
	frame->regs.sp = (unsigned long)(&frame->wrap + 1);
	tapvm_see_past_wraps(&frame->regs);
}
NOKPROBE_SYMBOL(describe_return);

static noinline void leave_any_place(struct tapvm_direct_frame *frame)
{
	const struct tapvm_listener *first = find_place(frame->wrap.body);
	long cpu;

	/* The script that wrapped the call may have ended, and another have come. */
	if (!first || first->place.ticket != frame->wrap.ticket)
		return;
	cpu = tapvm_take_guard();
	if (unlikely(cpu < 0)) {
		tapvm_listener_skip(first, TVM_SKIP_REENTERED);
		return;
	}
	if (first->wants_frame)
		describe_return(frame);
	tapvm_listener_leave(first, cpu, &frame->regs, frame->wrap.slots);
	tapvm_drop_guard();
}
NOKPROBE_SYMBOL(leave_any_place);

/* No two places have the same ticket. */
static __always_inline bool leave_quickly(struct tapvm_direct_frame *frame)
{
	const struct tapvm_listener *first = READ_ONCE(*bucket_of(frame->wrap.body));
	struct tvm_machine *machine = first->machine;
	long cpu;

	if (likely(first->place.plain_ticket == frame->wrap.ticket)) {
		cpu = take_guard_for(machine);
		if (unlikely(cpu < 0))
			return false;
		tvm_hit(machine, first->at_return, cpu, &frame->regs, frame->wrap.slots, NULL);
	} else if (likely(first->place.ops_ticket == frame->wrap.ticket &&
			  take_guard_for(machine) >= 0)) {
		first->ops->leave(first, &frame->regs, frame->wrap.slots);
	} else {
		return false;
	}
	tapvm_drop_guard();
	return true;
}

void __noendbr tapvm_on_return(struct tapvm_direct_frame *frame)
{
	unsigned long flags = mask_interrupts();

	if (!leave_quickly(frame))
		leave_any_place(frame);
	unmask_interrupts(flags);
}
NOKPROBE_SYMBOL(tapvm_on_return);

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A kretprobe has a fixed number of instances for calls in flight. So unless a site asks for such a
 * bound, it borrows from pools that the whole script shares and that grow. A pool's tiers are
 * kretprobes that are never enabled: only their handlers for the entry are called.
 */
#include <linux/slab.h>

#include "kvm-module/hits/growth.h"
#include "kvm-module/listeners/calling.h"
#include "kvm-module/listeners/ways.h"
#include "kvm-module/platform/arch.h"
#include "kvm-module/platform/compat.h"

/* Sites that save no more than this have a pool apart from those that save strings. */
#define SMALL_SLOTS 32

struct tapvm_return_pool {
	struct tapvm_growth growth;
	u32 slots_size;
	struct kretprobe *tiers[TAPVM_MOST_TIERS];
};

/* An instance's data. */
struct call {
	const struct tapvm_listener *listener;
	char slots[];
};

/* The listener that is looking for an instance, until it has one. */
static DEFINE_PER_CPU(const struct tapvm_listener *, seeker);

static __always_inline struct call *call_in(struct kretprobe_instance *instance)
{
	return (struct call *)instance->data;
}

static __always_inline char *slots_of(struct call *call)
{
	return PTR_ALIGN(&call->slots[0], sizeof(s64));
}

static noinline int enter(struct call *call, struct pt_regs *regs)
{
	return !tapvm_listener_enter(call->listener, raw_smp_processor_id(), regs, slots_of(call));
}
NOKPROBE_SYMBOL(enter);

static int on_entry(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct call *call = call_in(instance);

	call->listener = raw_cpu_read(seeker);
	raw_cpu_write(seeker, NULL);
	return call->listener->only_waits ? 0 : enter(call, regs);
}
NOKPROBE_SYMBOL(on_entry);

static __always_inline void leave(struct call *call, long cpu, struct pt_regs *regs)
{
#if TAPVM_HAS_DIRECT_CALLS
	unsigned long ip = regs->ip, sp = regs->sp, bp = regs->bp;
	bool is_under_wrap;

	tapvm_see_past_wraps(regs);
	is_under_wrap = regs->sp != sp;
#endif
	tapvm_listener_leave(call->listener, cpu, regs, slots_of(call));
#if TAPVM_HAS_DIRECT_CALLS
	if (is_under_wrap) {
		regs->ip = ip;
		regs->sp = sp;
		regs->bp = bp;
	}
#endif
}

static __always_inline void finish_call(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct tapvm_listener *listener = call_in(instance)->listener;
	unsigned long flags;
	long cpu;

	if (unlikely(!READ_ONCE(listener->is_live)))
		return;
	tapvm_mend_return_registers(regs);
	local_irq_save(flags);
	cpu = tapvm_take_guard();
	if (likely(cpu >= 0)) {
		leave(call_in(instance), cpu, regs);
		tapvm_drop_guard();
	} else {
		tapvm_listener_skip(listener, TVM_SKIP_REENTERED);
	}
	local_irq_restore(flags);
}

static int on_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
#if TAPVM_HAS(RETURN_FRAMES)
	finish_call(instance, regs);
#elif defined(CONFIG_ARM)
	/* The trampoline has room for only r0 to r11, and the caller's frame follows them. */
	struct pt_regs whole = { .ARM_pc = (unsigned long)instance->ret_addr };

	memcpy(&whole, regs, offsetof(struct pt_regs, ARM_ip));
	whole.ARM_sp = (unsigned long)&regs->ARM_ip;
	finish_call(instance, &whole);
	memcpy(regs, &whole, offsetof(struct pt_regs, ARM_ip));
#else
	/* The kernel has left its trampoline's address there. */
	instruction_pointer_set(regs, (unsigned long)instance->ret_addr);
	finish_call(instance, regs);
#endif
	return 0;
}
NOKPROBE_SYMBOL(on_return);

static __always_inline bool borrow(const struct tapvm_listener *listener,
				   const struct kretprobe *lender, struct pt_regs *regs)
{
	raw_cpu_write(seeker, listener);
	listener->hook((struct kprobe *)&lender->kp, regs);
	return !raw_cpu_read(seeker);
}

static noinline bool borrow_from_later_tier(const struct tapvm_listener *listener,
					    struct tapvm_return_pool *pool, struct pt_regs *regs)
{
	u32 tier;

	for (tier = 1; tier < tapvm_tiers_ready(&pool->growth); tier++) {
		tapvm_growth_note(&pool->growth, tier);
		if (borrow(listener, pool->tiers[tier], regs))
			return true;
	}
	return false;
}

/* A listener with `ops` has other sites to serve at the entry. */
static noinline void miss_return(const struct tapvm_listener *listener, struct pt_regs *regs)
{
	u64 slots[SMALL_SLOTS / sizeof(u64)];

	if (!listener->ops || tapvm_listener_enter(listener, raw_smp_processor_id(), regs, (char *)slots))
		tapvm_listener_skip(listener, TVM_SKIP_RETURN);
}
NOKPROBE_SYMBOL(miss_return);

void tapvm_await_return(const struct tapvm_listener *listener, struct pt_regs *regs)
{
	struct tapvm_return_pool *pool = listener->pool;

	/* Only RCU keeps a return probe alive while the kernel uses it, at the entry and the return. */
	if (unlikely(tapvm_probed_without_rcu()) ||
	    unlikely(!borrow(listener, pool ? pool->tiers[0] : &listener->kretprobe, regs) &&
		     !(pool && borrow_from_later_tier(listener, pool, regs))))
		miss_return(listener, regs);
}
NOKPROBE_SYMBOL(tapvm_await_return);

int tapvm_only_await_return(struct kprobe *kprobe, struct pt_regs *regs)
{
	const struct tapvm_listener *listener = container_of(kprobe, typeof(*listener), kprobe);

	if (unlikely(tapvm_probed_without_rcu() || !borrow(listener, listener->pool->tiers[0], regs)))
		tapvm_await_return(listener, regs);
	return 0;
}
NOKPROBE_SYMBOL(tapvm_only_await_return);

static u32 data_size(u32 slots_size)
{
	return sizeof(struct call) + (slots_size ? slots_size + sizeof(s64) - 1 : 0);
}

static u32 instance_size(u32 slots_size)
{
	return roundup_pow_of_two(sizeof(struct kretprobe_instance) + data_size(slots_size)) +
	       TAPVM_INSTANCE_OVERHEAD;
}

static int register_with(struct kretprobe *kretprobe, u32 instances, u32 slots_size)
{
	kretprobe->entry_handler = on_entry;
	kretprobe->handler = on_return;
	kretprobe->data_size = data_size(slots_size);
	kretprobe->maxactive = instances;
	return register_kretprobe(kretprobe);
}

static u64 own_memory(const struct tapvm_listener *listener)
{
	return (u64)max(listener->most_calls, 1U) * instance_size(listener->slots_size);
}

int tapvm_returns_register(struct tapvm_listener *listener)
{
	int error;

	if (!tapvm_claim_memory(listener->room, own_memory(listener)))
		return -ENOMEM;
	error = register_with(&listener->kretprobe, max(listener->most_calls, 1U),
			      listener->slots_size);
	if (error)
		tapvm_returns_retire(listener);
	listener->hook = listener->kprobe.pre_handler;
	/* The loader's own calls must not use up a bound, so then each entry is looked at. */
	listener->only_waits = listener->ops ? !listener->ops->enter :
		!listener->at_entry && !listener->slots_size && !listener->most_calls;
	return error;
}

void tapvm_returns_retire(struct tapvm_listener *listener)
{
	tapvm_return_memory(listener->room, own_memory(listener));
}

static noinline void tapvm_never_called(void)
{
	barrier();
}

kprobe_opcode_t *tapvm_never_called_address(void)
{
	return (kprobe_opcode_t *)tapvm_function_start(tapvm_never_called);
}

static int add_tier(struct tapvm_growth *growth, u32 instances)
{
	struct tapvm_return_pool *pool = container_of(growth, typeof(*pool), growth);
	struct kretprobe *tier = tvm_port_alloc(sizeof(*tier));
	int error;

	if (!tier)
		return -ENOMEM;
	tier->kp.addr = tapvm_never_called_address();
	tier->kp.flags = KPROBE_FLAG_DISABLED;
	error = register_with(tier, instances, pool->slots_size);
	if (error)
		tvm_port_free(tier);
	else
		pool->tiers[growth->tiers] = tier;
	return error;
}

static void destroy_pool(struct tapvm_return_pool *pool)
{
	u32 tier;

	if (!pool)
		return;
	tapvm_growth_end(&pool->growth);
	unregister_kretprobes(pool->tiers, pool->growth.tiers);
	for (tier = 0; tier < pool->growth.tiers; tier++)
		tvm_port_free(pool->tiers[tier]);
	tvm_port_free(pool);
}

/* The most that any listener saves which shares a pool with this one. */
static u32 largest_like(const struct tapvm_listener *listener)
{
	const struct tvm_machine *machine = listener->machine;
	u32 largest = max_t(u32, listener->slots_size, sizeof(s64)), site;

	for (site = 0; site < machine->image.site_count; site++) {
		u32 size = tvm_entry_slots_size(machine, site);

		if (machine->image.sites[site].kind == TVM_PROBE_KRETPROBE &&
		    size <= KRETPROBE_MAX_DATA_SIZE - data_size(1) &&
		    (size > SMALL_SLOTS) == (listener->slots_size > SMALL_SLOTS))
			largest = max(largest, size);
	}
	return largest;
}

int tapvm_returns_prepare(struct tapvm_listener *listener)
{
	struct tapvm_return_pool **shared =
		&listener->room->return_pools[listener->slots_size > SMALL_SLOTS];
	struct tapvm_return_pool *pool = *shared;
	int error;

	if (!listener->returns || listener->most_calls)
		return 0;
	if (!pool) {
		pool = tvm_port_alloc(sizeof(*pool));
		if (!pool)
			return -ENOMEM;
		pool->slots_size = largest_like(listener);
		error = tapvm_growth_start(&pool->growth, listener->room,
					   instance_size(pool->slots_size), add_tier);
		if (error) {
			destroy_pool(pool);
			return error;
		}
		*shared = pool;
	}
	listener->pool = pool;
	return 0;
}

void tapvm_returns_release(struct tapvm_call_room *room)
{
	u32 i;

	for (i = 0; i < ARRAY_SIZE(room->return_pools); i++) {
		destroy_pool(room->return_pools[i]);
		room->return_pools[i] = NULL;
	}
}

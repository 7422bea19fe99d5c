// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Has functions call a trampoline directly. A function can have only one such call, so a script
 * takes it only where the function is not traced yet, and gives it up when BPF or a live patch
 * wants the function.
 */
#include <linux/bpf.h>
#include <linux/ftrace.h>
#include <linux/module.h>
#include <linux/random.h>
#include <asm/text-patching.h>

#include "kvm-module/listeners/direct.h"
#include "kvm-module/listeners/ftrace_compat.h"
#include "kvm-module/listeners/returns.h"
#include "kvm-module/listeners/saving.h"
#include "kvm-module/listeners/ways.h"
#include "kvm-module/platform/symbols.h"

/*
 * The kernel leaks memory if its table of direct calls has to double twice for one set. So each set
 * is at most this large, or as large as those before it. Each takes a pass over all functions.
 */
#define SMALLEST_SET	64
#define MOST_PLACES	512

/* The places that share a trampoline. They are all in one module, or in the kernel. */
struct tapvm_direct_set {
	struct ftrace_ops ops;
	struct list_head link;
	/* 0 while it is not registered. */
	unsigned long trampoline;
	u32 count;
	struct tapvm_listener *places[];
};

unsigned long tapvm_seen_mark;
static LIST_HEAD(sets);
static u64 tickets_given;
static bool was_used;
/* Is called before BPF takes a function, while there is any set. */
static struct tapvm_direct_set *bpf_watch;
static const struct module *patch_coming;

/* A kprobe that changes the instruction pointer may share the function. */
static TAPVM_SHARING_CALLBACK(allow_sharing)
{
	return 0;
}

static bool is_traced(unsigned long address)
{
	u8 opcode = CALL_INSN_OPCODE;

	copy_from_kernel_nofault(&opcode, (const void *)address, sizeof(opcode));
	/* Later kernels jump to some of BPF's trampolines. */
	return opcode == CALL_INSN_OPCODE || opcode == JMP32_INSN_OPCODE;
}

static void stop(struct tapvm_direct_set *set)
{
	if (!set->trampoline)
		return;
	/* This fails only if ftrace has shut itself down, and the calls may then still be made. */
	if (tapvm_unregister_direct(&set->ops, set->trampoline))
		__module_get(THIS_MODULE);
	else
		set->trampoline = 0;
}

static void destroy(struct tapvm_direct_set *set)
{
	if (set->trampoline)
		return;
	tapvm_free_filter(&set->ops);
	tvm_port_free(set);
}

static bool start(struct tapvm_direct_set *set, unsigned long *addresses, u32 count,
		  unsigned long trampoline)
{
	was_used = true;
	set->ops.ops_func = allow_sharing;
	if (tapvm_set_filter(&set->ops, addresses, count) ||
	    tapvm_register_direct(&set->ops, trampoline))
		return false;
	set->trampoline = trampoline;
	/* Keeps ftrace from being switched off. If it is off already, nothing has been patched. */
	set->ops.flags |= FTRACE_OPS_FL_PERMANENT;
	if (is_traced(addresses[0]))
		return true;
	stop(set);
	return false;
}

/* Moves the places to ftrace. Calls that are wrapped by now still find them when they return. */
static void give_up(struct tapvm_direct_set *set)
{
	unsigned long leaving = (unsigned long)tapvm_leaving_trampoline;

	if (!set->trampoline)
		return;
	/* For a moment a call takes both ways, and must count once. */
	WRITE_ONCE(tapvm_seen_mark, get_random_long() | 1);
	if (tapvm_modify_direct(&set->ops, leaving))
		return;
	set->trampoline = leaving;
	synchronize_rcu_tasks();
	if (tapvm_ftrace_arm(set->places, set->count, tapvm_seen_mark))
		return;
	stop(set);
	tapvm_ftrace_stop_marking(set->places[0]);
}

static bool holds(const struct tapvm_direct_set *set, unsigned long function)
{
	u32 i;

	/* The call may follow the mark that an indirect call needs. */
	for (i = 0; i < set->count; i++)
		if (tapvm_address_of(set->places[i]) - function <= ENDBR_INSN_SIZE)
			return true;
	return false;
}

static unsigned long bpf_link_function(void)
{
	static unsigned long known;

	return tapvm_find_symbol("bpf_trampoline_link_prog", &known);
}

/* That by which BPF takes many functions at once, or 0. */
static unsigned long bpf_multi_link_function(void)
{
	static unsigned long known;

	return TAPVM_HAS(BPF_MULTI_LINKS) ? tapvm_find_symbol("bpf_trampoline_multi_attach", &known) : 0;
}

/* At either of those, which may sleep. Only the first is given a trampoline, as its second argument. */
void tapvm_on_bpf_link(struct tapvm_direct_frame *frame)
{
	const struct bpf_trampoline *wanted = (const struct bpf_trampoline *)frame->regs.si;
	bool wants_one = frame->wrap.body == bpf_link_function() + CALL_INSN_SIZE;
	struct tapvm_direct_set *set;

	if (!try_module_get(THIS_MODULE))
		return;
	mutex_lock(&tapvm_ways_lock);
	list_for_each_entry(set, &sets, link)
		if (!wants_one || holds(set, (unsigned long)wanted->func.addr))
			give_up(set);
	mutex_unlock(&tapvm_ways_lock);
	module_put(THIS_MODULE);
}

static bool watch_bpf(void)
{
	unsigned long addresses[2];

	if (bpf_watch || !IS_ENABLED(CONFIG_BPF_JIT) || !IS_ENABLED(CONFIG_BPF_SYSCALL))
		return true;
	addresses[0] = bpf_link_function();
	addresses[1] = bpf_multi_link_function();
	bpf_watch = addresses[0] ? tvm_port_alloc(sizeof(*bpf_watch)) : NULL;
	if (bpf_watch &&
	    !start(bpf_watch, addresses, addresses[1] ? 2 : 1, (unsigned long)tapvm_bpf_trampoline)) {
		destroy(bpf_watch);
		bpf_watch = NULL;
	}
	return bpf_watch;
}

static void unwatch_bpf(struct work_struct *work)
{
	mutex_lock(&tapvm_ways_lock);
	if (bpf_watch && list_empty(&sets)) {
		stop(bpf_watch);
		destroy(bpf_watch);
		bpf_watch = NULL;
	}
	mutex_unlock(&tapvm_ways_lock);
}

/* It takes a grace period, which a script that is ending need not wait for. */
static DECLARE_WORK(unwatching, unwatch_bpf);

static int module_changed(struct notifier_block *block, unsigned long state, void *module)
{
	struct tapvm_direct_set *set;

	if (!is_livepatch_module(module))
		return NOTIFY_DONE;
	mutex_lock(&tapvm_ways_lock);
	if (state == MODULE_STATE_COMING) {
		patch_coming = module;
		list_for_each_entry(set, &sets, link)
			give_up(set);
	} else if (module == patch_coming) {
		patch_coming = NULL;
	}
	mutex_unlock(&tapvm_ways_lock);
	return NOTIFY_DONE;
}

static struct notifier_block patches = { .notifier_call = module_changed };

/* BPF takes these for a cgroup without passing the function that is watched. */
static bool is_security_hook(struct tvm_bytes name)
{
	return name.size > strlen("bpf_lsm_") && str_has_prefix(name.data, "bpf_lsm_");
}

static bool can_be_direct(const struct tapvm_listener *first)
{
	unsigned long address = tapvm_address_of(first);
	const struct tapvm_listener *listener;

	tapvm_for_each_listener(listener, first)
		if (tapvm_saved_at_entry(listener) == TAPVM_SAVE_ALL)
			return false;
	/* The kernel drops a module's init code without a word to direct calls. */
	if (first->module ? !within_module_core(address, first->module) : address >= MODULES_VADDR)
		return false;
	return !is_traced(address) && address != bpf_link_function() &&
	       address != bpf_multi_link_function() && !is_security_hook(first->name);
}

/* Only these stay on the stack of an idle task, which unwrap.c cannot reach. */
static bool is_idle_loop(struct tvm_bytes name)
{
	return tapvm_bytes_are(name, "do_idle") || tapvm_bytes_are(name, "schedule_idle");
}

/* The trampoline calls the body with a frame in between, where arguments on the stack would be. */
static bool can_wrap(const struct tapvm_listener *first)
{
	return first->returns && !first->most_calls && first->slots_size <= TAPVM_WRAP_SLOTS &&
	       first->arguments != TAPVM_UNKNOWN_ARGUMENTS && !is_idle_loop(first->name) &&
	       tapvm_saved_at_return(first) != TAPVM_SAVE_ALL &&
	       /* Returns run in the reverse order of the entries, and a wrap's comes first. */
	       !(first->also && first->also->returns);
}

static void note_if_plain(struct tapvm_listener *first)
{
	struct tapvm_place *place = &first->place;
	const struct tapvm_listener *other = place->ticket ? first->also : first;

	if (first->ops) {
		place->ops_ticket = place->ticket;
		if (first->also || first->returns != !!place->ticket)
			return;
		if (first->ops->enter)
			place->ops_body = place->body;
		else
			place->plain_body = place->body;
		return;
	}
	if (!first->wants_frame)
		place->plain_ticket = place->ticket;
	if ((first->slots_size && !first->at_entry) || (other && (other->returns || other->also)))
		return;
	place->plain_body = place->body;
	place->plain_saver = place->ticket ? first->at_entry : NULL;
	place->plain_handler = other ? other->at_entry : NULL;
}

/* Returns what its trampoline must save. */
static u8 plan(struct tapvm_listener *first)
{
	u8 saved = min_t(u8, first->arguments, TAPVM_SAVE_FRAME);
	struct tapvm_place *place = &first->place;
	struct tapvm_listener *listener;

	place->body = tapvm_address_of(first) + CALL_INSN_SIZE;
	if (can_wrap(first)) {
		place->ticket = (u64)TAPVM_TICKET_MARK << TAPVM_TICKET_SHIFT | ++tickets_given;
		first->wants_frame = tapvm_saved_at_return(first);
	}
	note_if_plain(first);
	tapvm_for_each_listener(listener, first) {
		saved = max(saved, tapvm_saved_at_entry(listener));
		if (listener->returns && !place->ticket) {
			listener->error = tapvm_returns_prepare(listener);
			saved = TAPVM_SAVE_FRAME;
		}
	}
	return saved;
}

static void forget_places(struct tapvm_direct_set *set)
{
	u32 i;

	for (i = 0; i < set->count; i++) {
		tapvm_places_remove(set->places[i]);
		set->places[i]->place.direct = NULL;
	}
	kick_all_cpus_sync();
	destroy(set);
}

static void arm_set(struct tapvm_listener **places, u32 count, unsigned long *addresses)
{
	const unsigned long *trampolines = tapvm_entry_trampolines;
	struct tapvm_direct_set *set = tvm_port_alloc(struct_size(set, places, count));
	u8 saved = 0;

	if (!set)
		return;
	for (; set->count < count; set->count++) {
		struct tapvm_listener *first = places[set->count];

		saved = max(saved, plan(first));
		if (first->place.ticket)
			trampolines = tapvm_wrap_trampolines;
		first->place.direct = set;
		tapvm_places_add(first);
		set->places[set->count] = first;
		addresses[set->count] = tapvm_address_of(first);
	}
	if (start(set, addresses, count, trampolines[saved]))
		list_add(&set->link, &sets);
	else
		forget_places(set);
}

struct candidates {
	struct tapvm_listener *places[MOST_PLACES];
	unsigned long addresses[MOST_PLACES];
};

static void arm_candidates(struct candidates *candidates, u32 count)
{
	struct tapvm_listener **places = candidates->places;
	u32 done = 0, end, part;

	while (done < count) {
		for (end = done; end < count && places[end]->module == places[done]->module;)
			end++;
		tapvm_find_prototypes(places + done, end - done);
		for (; done < end; done += part) {
			part = min(end - done, max_t(u32, done, SMALLEST_SET));
			arm_set(places + done, part, candidates->addresses);
		}
	}
}

u32 tapvm_direct_arm(struct tapvm_listener **places, u32 count)
{
	struct candidates *candidates;
	u32 chosen = 0, left = 0, i;

	if (count > MOST_PLACES || patch_coming || cpu_feature_enabled(X86_FEATURE_XENPV))
		return count;
	candidates = tvm_port_alloc(sizeof(*candidates));
	for (i = 0; candidates && i < count; i++)
		if (can_be_direct(places[i]))
			candidates->places[chosen++] = places[i];
	if (chosen && watch_bpf())
		arm_candidates(candidates, chosen);
	tvm_port_free(candidates);
	if (bpf_watch && list_empty(&sets))
		schedule_work(&unwatching);
	for (i = 0; i < count; i++)
		if (!places[i]->place.direct)
			places[left++] = places[i];
	return left;
}

void tapvm_direct_disarm(struct tapvm_listener *place)
{
	struct tapvm_direct_set *set = place->place.direct;

	if (!set)
		return;
	list_del(&set->link);
	stop(set);
	forget_places(set);
	if (list_empty(&sets))
		schedule_work(&unwatching);
}

void tapvm_direct_init(void)
{
	tapvm_places_init();
	register_module_notifier(&patches);
}

void tapvm_direct_exit(void)
{
	unregister_module_notifier(&patches);
	flush_work(&unwatching);
	if (was_used)
		tapvm_unwrap_all();
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "kvm-module/platform/user_call_sites.h"
#include "kvm-module/probes/user_callers.h"
#include "kvm-module/probes/user_calls.h"
#include "kvm-module/probes/user_returns.h"
#include "kvm-module/probes/user_sites.h"

/* One hit, with the calls of its frame. */
struct visit {
	struct tapvm_calls *calls;
	struct pt_regs *regs;
	unsigned long address;
	struct tapvm_frame frame;
	struct tapvm_call *list;
	/* Where a call that begins goes: after those of earlier sites. NULL before the first. */
	struct tapvm_call **next_begun;
};

#define IN_TAIL_CALL	(BIT(TAPVM_CALL_JUMPED) | BIT(TAPVM_CALL_BEHIND))
#define IN_FLIGHT	(BIT(TAPVM_CALL_INSIDE) | BIT(TAPVM_CALL_FORGOTTEN) | IN_TAIL_CALL)

static bool is_active(const struct tapvm_call *call)
{
	return call && call->state != TAPVM_CALL_BURIED;
}

static bool is_in(const struct tapvm_call *call, unsigned long states)
{
	return states & BIT(call->state);
}

static void open_visit(struct visit *visit, const struct tapvm_user_site *site,
		       struct pt_regs *regs, unsigned long stack)
{
	*visit = (struct visit){
		.calls = site->attachment.probes->calls,
		.regs = regs,
		.address = instruction_pointer(regs),
		.frame = tapvm_frame_at(regs, site->goroutine, stack),
	};
	visit->list = tapvm_calls_take(visit->calls, &visit->frame);
}

/* Drops the site's calls that are in one of the states. Returns how many they stood for. */
static u32 drop_calls(struct visit *visit, const struct tapvm_user_site *site, unsigned long states)
{
	struct tapvm_call **link = &visit->list;
	u32 count = 0;

	while (is_active(*link)) {
		if ((*link)->site == site && is_in(*link, states)) {
			count += 1 + (*link)->earlier;
			tapvm_call_drop(visit->calls, link);
		} else {
			link = &(*link)->next;
		}
	}
	return count;
}

/* Go keeps no register for its caller. */
static unsigned long kept_registers(const struct tapvm_user_site *site, struct pt_regs *regs)
{
	return site->goroutine ? 0 : tapvm_kept_registers(regs);
}

static void drop_the_rest(struct visit *visit, struct tapvm_call **link, bool are_missed)
{
	while (*link) {
		(*link)->is_out_of_sight |= are_missed && is_in(*link, IN_TAIL_CALL | BIT(TAPVM_CALL_BURIED));
		tapvm_call_drop(visit->calls, link);
		cond_resched();
	}
}

/* A function begins in this frame, so only a call that has just jumped can still be going on. */
static void settle_tail_calls(struct visit *visit)
{
	struct tapvm_call **link = &visit->list;
	bool any_goes_on = false;

	if (visit->next_begun)
		return;
	while (is_active(*link)) {
		if ((*link)->state == TAPVM_CALL_BEHIND || (*link)->is_out_of_sight) {
			tapvm_call_drop(visit->calls, link);
			continue;
		}
		if ((*link)->state == TAPVM_CALL_JUMPED) {
			(*link)->state = TAPVM_CALL_BEHIND;
			any_goes_on = true;
		}
		link = &(*link)->next;
	}
	if (!any_goes_on)
		drop_the_rest(visit, link, false);
	visit->next_begun = &visit->list;
}

/*
 * The function begins again while its last call is in a tail call. Either that has come round to it,
 * or an exception has abandoned the call. In the first case no register changes on the way, unless
 * the way leads through code that is not probed.
 */
static void settle_own_tail_call(struct visit *visit, const struct tapvm_user_site *site,
				 unsigned long return_address)
{
	struct tapvm_call **link = visit->next_begun, *last = *link;

	while (is_active(last) && (last->site != site || last->state != TAPVM_CALL_BEHIND))
		last = last->next;
	if (!is_active(last) || last->return_address != return_address)
		return;
	if (last->registers_at_jump != tapvm_passed_registers(visit->regs)) {
		drop_the_rest(visit, link, last->kept_registers == kept_registers(site, visit->regs));
		return;
	}
	while (is_active(*link)) {
		if ((*link)->state == TAPVM_CALL_BEHIND) {
			(*link)->state = TAPVM_CALL_BURIED;
			link = &(*link)->next;
		} else {
			tapvm_call_drop(visit->calls, link);
		}
	}
}

/* Only the function that the instruction led to can tell it. */
static u8 proven_call_size(const struct visit *visit)
{
	const struct tapvm_call *call;
	u8 size = 0;

	for (call = visit->list; is_active(call); call = call->next)
		size = size ?: call->call_size;
	return size;
}

static void begin_call(struct visit *visit, const struct tapvm_user_site *site)
{
	struct tvm_machine *machine = site->attachment.machine;
	const struct tvm_probe *saver = &machine->sites[site->attachment.index].entry_handler;
	bool is_thumb;
	unsigned long return_address = tapvm_return_address(visit->regs, &is_thumb);
	struct tapvm_call *call;
	u32 earlier;

	settle_tail_calls(visit);
	settle_own_tail_call(visit, site, return_address);
	earlier = drop_calls(visit, site, IN_FLIGHT);
	call = tapvm_call_add(visit->calls, visit->next_begun, site, TAPVM_CALL_INSIDE);
	if (!call) {
		tapvm_count_missed(site);
		return;
	}
	call->earlier = earlier;
	call->function = visit->address;
	call->return_address = return_address;
	call->has_thumb_caller = is_thumb;
	call->kept_registers = kept_registers(site, visit->regs);
	if (site->may_leave)
		call->call_size = tapvm_proven_call_size(visit->regs, return_address);
	/* The first time this is slow, and the script may be timing the call. */
	if (!site->exits.size)
		tapvm_watch_caller(call, proven_call_size(visit));
	tvm_clear_entry_slots(machine, site->attachment.index, call->slots);
	if (saver->code && !tapvm_site_run(site, saver, visit->regs, visit->address, call->slots))
		tapvm_call_drop(visit->calls, visit->next_begun);
	else
		visit->next_begun = &call->next;
}

/* Out of the site's own function, or with NULL out of another. */
static void jump(struct visit *visit, const struct tapvm_user_site *site)
{
	/* Without a table this is the entry, where two calls may well have the same registers. */
	unsigned long registers = site && !site->exits.size ? 0 : tapvm_passed_registers(visit->regs);
	struct tapvm_call *call;

	for (call = visit->list; is_active(call); call = call->next) {
		if (call->site == site)
			call->is_out_of_sight = false;
		if (is_in(call, IN_TAIL_CALL) || (call->state == TAPVM_CALL_INSIDE && call->site == site)) {
			call->state = TAPVM_CALL_JUMPED;
			call->registers_at_jump = registers;
		}
	}
}

static void leave(struct visit *visit)
{
	u8 call_size = proven_call_size(visit);
	struct tapvm_call *call;

	for (call = visit->list; is_active(call); call = call->next)
		if (is_in(call, IN_TAIL_CALL))
			call->is_out_of_sight = !tapvm_watch_caller(call, call_size);
}

static bool is_own_return(const struct tapvm_role *role, const struct tapvm_call *call)
{
	for (; role; role = role->next)
		if (role->site == call->site && role->exit.role == TVM_EXIT_RETURNS)
			return true;
	return false;
}

/* Whether the frame has been used by no other call since this one began. */
static bool is_as_it_began(const struct tapvm_call *call, struct pt_regs *regs)
{
	return call->state != TAPVM_CALL_FORGOTTEN &&
	       call->return_address == instruction_pointer(regs) &&
	       call->kept_registers == kept_registers(call->site, regs);
}

static void report_return(struct tapvm_call *call, struct pt_regs *regs, bool is_sure)
{
	const struct tapvm_user_site *site = call->site;

	call->is_out_of_sight = false;
	/* The call may be a copy, made by a fork. */
	if (!tapvm_site_wants_current(site))
		return;
	if (is_sure)
		tapvm_site_run(site, site->attachment.handler, regs, call->function, call->slots);
	else
		tapvm_count_missed(site);
}

/* The function has surely returned, but its entry slots may be another call's. */
static void report_own_return(struct tapvm_call *call, struct pt_regs *regs)
{
	const struct tapvm_attachment *attachment = &call->site->attachment;
	bool is_alone = !call->earlier && call->state != TAPVM_CALL_FORGOTTEN;

	report_return(call, regs, is_alone || is_as_it_began(call, regs) ||
				  !tvm_entry_slots_size(attachment->machine, attachment->index));
}

/* The registers are the caller's. Without roles, the task is in the caller already. */
static void end_calls(struct visit *visit, const struct tapvm_role *roles)
{
	struct tapvm_call **link = &visit->list, *call;

	while ((call = *link)) {
		if (is_in(call, IN_FLIGHT) && is_own_return(roles, call)) {
			report_own_return(call, visit->regs);
		} else if (!is_in(call, IN_TAIL_CALL | BIT(TAPVM_CALL_BURIED))) {
			link = &call->next;
			continue;
		} else if (call->return_address == instruction_pointer(visit->regs)) {
			report_return(call, visit->regs, !call->is_overtaken &&
				      is_as_it_began(call, visit->regs) &&
				      (roles || !tapvm_may_come_from_longjmp(visit->regs)));
		}
		if (call->earlier) {
			call->earlier--;
			call->state = TAPVM_CALL_FORGOTTEN;
			link = &call->next;
		} else {
			tapvm_call_drop(visit->calls, link);
		}
		if (*link)
			cond_resched();
	}
}

static noinline void pass_return(struct visit *visit, const struct tapvm_role *roles)
{
	struct pt_regs before = *visit->regs;

	tapvm_pretend_return(visit->regs, &roles->exit);
	end_calls(visit, roles);
	tapvm_unpretend_return(visit->regs, &roles->exit, &before);
}

static bool is_wanted(const struct tapvm_user_site *site)
{
	return READ_ONCE(site->is_armed) && tapvm_site_wants_current(site);
}

static void play(struct visit *visit, const struct tapvm_user_site *site, u32 role)
{
	switch (role) {
	case TVM_EXIT_STAYS:
		drop_calls(visit, site, BIT(TAPVM_CALL_LOOPING));
		break;
	case TVM_EXIT_ENTERS:
		settle_tail_calls(visit);
		break;
	case TAPVM_ROLE_BEGINS:
	case TAPVM_ROLE_FIRES:
		if (drop_calls(visit, site, BIT(TAPVM_CALL_LOOPING)) || !is_wanted(site))
			break;
		if (role == TAPVM_ROLE_BEGINS)
			begin_call(visit, site);
		else
			tapvm_site_run(site, site->attachment.handler, visit->regs, visit->address, NULL);
		break;
	case TVM_EXIT_LOOPS:
		if (is_wanted(site))
			tapvm_call_add(visit->calls, &visit->list, site, TAPVM_CALL_LOOPING);
		break;
	case TVM_EXIT_JUMPS:
		jump(visit, site);
		break;
	case TVM_EXIT_PASSES:
		jump(visit, NULL);
		break;
	case TVM_EXIT_LEAVES:
		leave(visit);
	}
}

void tapvm_follow_calls(const struct tapvm_role *roles, const struct tapvm_role *leading,
			struct pt_regs *regs)
{
	struct visit visit;

	open_visit(&visit, leading->site, regs, tapvm_entry_stack(regs, &leading->exit));
	for (; roles && roles->exit.role != TVM_EXIT_RETURNS && roles->exit.role != TVM_EXIT_ENDS;
	     roles = roles->next)
		play(&visit, roles->site, roles->exit.role);
	if (roles && visit.list)
		pass_return(&visit, roles);
	tapvm_calls_put(visit.calls, &visit.frame, visit.list);
}

void tapvm_leave_caller(const struct tapvm_user_site *site, struct pt_regs *regs)
{
	struct visit visit;

	open_visit(&visit, site, regs, tapvm_callees_stack(regs));
	tapvm_calls_overtake(visit.list, visit.address);
	tapvm_calls_put(visit.calls, &visit.frame, visit.list);
}

void tapvm_arrive_in_caller(const struct tapvm_user_site *site, struct pt_regs *regs)
{
	unsigned long stack = tapvm_stack_returned_from(regs, site->goroutine);
	struct visit visit;

	if (!stack)
		return;
	open_visit(&visit, site, regs, stack);
	end_calls(&visit, NULL);
	tapvm_calls_put(visit.calls, &visit.frame, visit.list);
}

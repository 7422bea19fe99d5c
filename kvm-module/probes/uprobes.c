// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/fs.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "kvm-module/hits/growth.h"
#include "kvm-module/platform/compat.h"
#include "kvm-module/probes/files.h"
#include "kvm-module/probes/trial.h"
#include "kvm-module/probes/uprobes.h"
#include "kvm-module/probes/user_callers.h"
#include "kvm-module/probes/user_calls.h"
#include "kvm-module/probes/user_returns.h"
#include "kvm-module/probes/user_sites.h"

/* A hit looks through them all. */
#define MOST_ROLES 8192

struct place {
	struct rb_node node;
	struct tapvm_uprobe uprobe;
	struct tapvm_trial trial;
	struct tapvm_role *roles;
	/* The first role of a site that keeps track of calls, or of a return if there is one; or NULL. */
	const struct tapvm_role *leading;
	loff_t semaphore;
	u32 role_count;
	int error;
	bool is_registered;
	bool was_wanted;
};

static struct place *place_behind(struct uprobe_consumer *consumer)
{
	return container_of(consumer, struct place, uprobe.consumer);
}

static TAPVM_UPROBE_HANDLER(on_breakpoint, consumer, regs)
{
	const struct place *place = place_behind(consumer);
	unsigned long address = instruction_pointer(regs);
	const struct tapvm_role *role;

	if (place->leading) {
		tapvm_follow_calls(place->roles, place->leading, regs);
		return 0;
	}
	for (role = place->roles; role; role = role->next)
		if (tapvm_site_wants_current(role->site))
			tapvm_site_run(role->site, role->site->attachment.handler, regs, address, NULL);
	return 0;
}

static TAPVM_UPROBE_FILTER(wants_breakpoint, consumer, mm)
{
	struct place *place = place_behind(consumer);
	const struct tapvm_role *role;
	bool is_wanted = false;

	/* Each is asked, since it notes whether it has met a target. */
	for (role = place->roles; role; role = role->next)
		is_wanted |= tapvm_wants_breakpoint(&role->site->selector, mm);
	if (is_wanted)
		WRITE_ONCE(place->was_wanted, true);
	return is_wanted;
}

static int compare_places(const void *key, const struct rb_node *node)
{
	const struct tapvm_uprobe *one = key, *other = &rb_entry(node, struct place, node)->uprobe;

	if (one->inode != other->inode)
		return one->inode < other->inode ? -1 : 1;
	return one->offset < other->offset ? -1 : one->offset > other->offset;
}

static bool is_before(struct rb_node *node, const struct rb_node *other)
{
	return compare_places(&rb_entry(node, struct place, node)->uprobe, other) < 0;
}

static struct place *find_place(const struct tapvm_user_site *site, loff_t offset)
{
	const struct tapvm_uprobe key = { .inode = site->inode, .offset = offset };

	return rb_entry_safe(rb_find(&key, &site->attachment.probes->user_places, compare_places),
			     struct place, node);
}

static struct place *add_place(const struct tapvm_user_site *site, loff_t offset)
{
	struct place *place = tapvm_allocate_claimed(&site->attachment.probes->room, sizeof(*place));

	if (!place)
		return NULL;
	place->uprobe.inode = site->inode;
	place->uprobe.offset = offset;
	place->uprobe.consumer.handler = on_breakpoint;
	place->uprobe.consumer.filter = wants_breakpoint;
	rb_add(&place->node, &site->attachment.probes->user_places, is_before);
	return place;
}

/* A site's own instruction comes after what only says how the task came here. */
static u32 rank_of(u32 role)
{
	return role <= TVM_EXIT_ENTERS || role >= TVM_EXIT_ROLES ? role : role + TAPVM_ROLE_FIRES;
}

/* Many functions end in a call of the same one, and these roles are for all of them at once. */
static bool is_covered(const struct tapvm_role *role, const struct tapvm_user_site *site, u32 wanted)
{
	const unsigned long shared = BIT(TVM_EXIT_ENTERS) | BIT(TVM_EXIT_PASSES) |
				     BIT(TVM_EXIT_LEAVES) | BIT(TVM_EXIT_ENDS);

	return shared & BIT(wanted) && role->exit.role == wanted &&
	       tapvm_sites_select_alike(role->site, site);
}

static int add_role(const struct tapvm_user_site *site, loff_t offset, struct tvm_exit exit)
{
	struct place *place = find_place(site, offset) ?: add_place(site, offset);
	struct tapvm_role *role, **link;

	if (!place)
		return -ENOMEM;
	for (link = &place->roles; *link && rank_of((*link)->exit.role) <= rank_of(exit.role);
	     link = &(*link)->next)
		if (is_covered(*link, site, exit.role))
			return 0;
	if (++place->role_count > MOST_ROLES)
		return -E2BIG;
	role = tapvm_allocate_claimed(&site->attachment.probes->room, sizeof(*role));
	if (!role)
		return -ENOMEM;
	*role = (struct tapvm_role){ *link, site, exit };
	*link = role;
	if (exit.role == TVM_EXIT_RETURNS || exit.role == TVM_EXIT_ENDS ||
	    (!place->leading && (exit.role != TAPVM_ROLE_FIRES || site->exits.size)))
		place->leading = role;
	return 0;
}

static u32 count_exits(const struct tapvm_user_site *site)
{
	return site->exits.size ? tvm_exit_count(site->exits) : 0;
}

static int add_roles(struct tapvm_user_site *site)
{
	const struct tvm_site *record = site->attachment.site;
	bool returns = record->kind == TVM_PROBE_URETPROBE;
	struct tvm_exit exit = { .role = returns ? TAPVM_ROLE_BEGINS : TAPVM_ROLE_FIRES };
	int error = add_role(site, record->offset, exit);
	u32 i;

	/* A function whose exits are not known is taken for one tail call. */
	site->may_leave = returns && !site->exits.size;
	if (site->may_leave)
		error = error ?:
			add_role(site, record->offset, (struct tvm_exit){ .role = TVM_EXIT_JUMPS }) ?:
			add_role(site, record->offset, (struct tvm_exit){ .role = TVM_EXIT_LEAVES });
	for (i = 0; !error && i < count_exits(site); i++) {
		exit = tvm_exit_at(site->exits, i);
		site->may_leave |= exit.role == TVM_EXIT_LEAVES;
		error = fatal_signal_pending(current) ? -EINTR : add_role(site, exit.offset, exit);
		cond_resched();
	}
	return error;
}

static int attach_site(struct tapvm_attachment *attachment)
{
	struct tapvm_user_site *site = container_of(attachment, typeof(*site), attachment);
	const struct tvm_site *record = attachment->site;
	const struct tapvm_file *file = tapvm_get_file(attachment->probes, record->symbol);
	bool has_exits = record->flags & TVM_SITE_EXITS;
	loff_t semaphore = has_exits ? 0 : record->amount;
	int error = IS_ERR(file) ? PTR_ERR(file) : tapvm_select(attachment, &site->selector);

	if (!error && tapvm_repeats_a_site(attachment, file))
		return 0;
	if (!error && (has_exits || record->kind == TVM_PROBE_URETPROBE))
		error = tapvm_calls_prepare(attachment->probes) ?:
			tapvm_callers_prepare(attachment->probes);
	if (error)
		return error;
	if (record->offset >= i_size_read(file->inode) || semaphore >= i_size_read(file->inode))
		return -EINVAL;
	site->inode = file->inode;
	if (has_exits) {
		site->exits = attachment->machine->image.tables[record->amount].bytes;
		site->goroutine = tvm_exits_goroutine(site->exits);
	}
	error = add_roles(site);
	if (!error && semaphore)
		find_place(site, record->offset)->semaphore = semaphore;
	return error ?: TAPVM_ARMED_LATER;
}

static int register_place(struct place *place)
{
	if (!place->is_registered && !place->error) {
		place->error = tapvm_uprobe_add(&place->uprobe, place->semaphore);
		place->is_registered = !place->error;
		if (place->is_registered && !READ_ONCE(place->was_wanted))
			place->error = tapvm_try_breakpoint(&place->trial, &place->uprobe, place->semaphore);
		cond_resched();
	}
	return place->error;
}

static void arm_site(struct tapvm_user_site *site)
{
	int error = 0;
	u32 i;

	/* It only repeats another. */
	if (!site->inode)
		return;
	for (i = 0; !error && i < count_exits(site); i++)
		error = register_place(find_place(site, tvm_exit_at(site->exits, i).offset));
	error = error ?: register_place(find_place(site, site->attachment.site->offset));
	WRITE_ONCE(site->is_armed, !error);
	tapvm_attachment_report(&site->attachment, error);
}

/* Sites of both kinds share places, whose roles cannot change once they are registered. */
static int arm_sites(struct tapvm_probes *probes)
{
	const struct tvm_machine *machine = probes->machine;
	u32 i;

	for (i = 0; i < machine->image.site_count; i++) {
		u32 kind = machine->image.sites[i].kind;

		if ((kind != TVM_PROBE_UPROBE && kind != TVM_PROBE_URETPROBE) ||
		    !probes->attachments[i]->attached)
			continue;
		if (tvm_machine_state(machine) != TVM_STATE_RUNNING)
			break;
		if (signal_pending(current))
			return -EINTR;
		arm_site(container_of(probes->attachments[i], struct tapvm_user_site, attachment));
	}
	return 0;
}

void tapvm_uprobes_release(struct tapvm_probes *probes)
{
	struct place *place, *next;

	if (!RB_EMPTY_ROOT(&probes->user_places)) {
		rbtree_postorder_for_each_entry_safe(place, next, &probes->user_places, node) {
			if (place->is_registered)
				tapvm_uprobe_remove(&place->uprobe);
			cond_resched();
		}
		tapvm_uprobes_sync();
	}
	rbtree_postorder_for_each_entry_safe(place, next, &probes->user_places, node) {
		while (place->roles) {
			struct tapvm_role *role = place->roles;

			place->roles = role->next;
			tapvm_free_claimed(&probes->room, role, sizeof(*role));
		}
		tapvm_free_claimed(&probes->room, place, sizeof(*place));
	}
	probes->user_places = RB_ROOT;
	tapvm_callers_release(probes);
	tapvm_calls_release(probes);
}

static void detach_sites(struct tapvm_attachment **attachments, u32 count)
{
	tapvm_uprobes_release(attachments[0]->probes);
}

const struct tapvm_probe_kind tapvm_uprobe_kind = {
	.size = sizeof(struct tapvm_user_site),
	.attach = attach_site,
	.detach = detach_sites,
};

const struct tapvm_probe_kind tapvm_uretprobe_kind = {
	.size = sizeof(struct tapvm_user_site),
	.attach = attach_site,
	.arm = arm_sites,
	.detach = detach_sites,
};

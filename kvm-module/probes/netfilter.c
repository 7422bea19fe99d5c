// SPDX-License-Identifier: GPL-2.0-or-later
/* Probes on the packet filter's hooks, in every network namespace. */
#include <linux/netdevice.h>
#include <linux/netfilter.h>
#include <linux/netfilter_arp.h>
#include <net/netns/generic.h>

#include "bytecode/isa/packet.h"
#include "kvm-module/hits/hit.h"
#include "kvm-module/probes/probes.h"

struct netfilter_probe {
	struct tapvm_attachment attachment;
	struct nf_hook_ops hook;
	struct list_head link;
	struct list_head placements;
	/* A string's worth of bytes for each CPU, if the handler reads the packet's data. */
	char *copies;
};

/* A probe's hook in one namespace. */
struct placement {
	struct list_head link;
	struct net *net;
};

struct known_namespace {
	struct list_head link;
	struct net *net;
};

/* Guards the two lists, and each probe's placements. */
static DEFINE_MUTEX(lists_lock);
static LIST_HEAD(all_probes);
static LIST_HEAD(namespaces);
static unsigned int namespace_id;

/* Namespaces are watched only while there are probes. The kernel calls back with its own lock held. */
static DEFINE_MUTEX(watch_lock);
static u32 watchers;

/* A script can follow neither pages nor chained packets, so it gets a copy. Needs interrupts off. */
static void copy_rest(const struct netfilter_probe *probe, const struct sk_buff *packet,
		      unsigned long *piece)
{
	u32 room = probe->attachment.machine->parameters.string_size;
	char *copy = probe->copies + (size_t)smp_processor_id() * room;
	u32 size = min(packet->data_len, room);

	/* Reading the address 0 is an error. */
	piece[0] = skb_copy_bits(packet, skb_headlen(packet), copy, size) ? 0 : (ulong)copy;
	piece[1] = size;
}

static unsigned int on_packet(void *data, struct sk_buff *packet, const struct nf_hook_state *state)
{
	const struct netfilter_probe *probe = data;
	bool has_rest = probe->copies && packet->data_len;
	u32 verdict = NF_ACCEPT;
	unsigned long flags;

	TAPVM_WORDS(event, TVM_PACKET_WORDS);

	event.words[TVM_PACKET_BUFFER] = (ulong)packet;
	event.words[TVM_PACKET_DEVICE_IN] = (ulong)state->in;
	event.words[TVM_PACKET_DEVICE_OUT] = (ulong)state->out;
	event.words[TVM_PACKET_VERDICT] = (ulong)&verdict;
	event.words[TVM_PACKET_PIECE_COUNT] = has_rest;
	event.count = has_rest ? TVM_PACKET_WORDS : TVM_PACKET_PIECES;
	local_irq_save(flags);
	if (has_rest)
		copy_rest(probe, packet, &event.words[TVM_PACKET_PIECES]);
	tapvm_hit(probe->attachment.handler, NULL, NULL, &event);
	local_irq_restore(flags);

	/* The kernel would take any later verdict to mean that the packet is ours to free. */
	if (verdict > NF_QUEUE)
		return NF_ACCEPT;
	if (verdict == NF_STOLEN)
		consume_skb(packet);
	return verdict;
}

/* The kernel warns when asked for a hook that it does not have. */
static u32 count_hooks(s64 family)
{
	if (family == NFPROTO_IPV4 || family == NFPROTO_IPV6 ||
	    (family == NFPROTO_BRIDGE && IS_ENABLED(CONFIG_NETFILTER_FAMILY_BRIDGE)))
		return NF_INET_NUMHOOKS;
	if (family == NFPROTO_ARP && IS_ENABLED(CONFIG_NETFILTER_FAMILY_ARP))
		return NF_ARP_NUMHOOKS;
	return 0;
}

static int place(struct netfilter_probe *probe, struct net *net)
{
	struct placement *placement = kmalloc(sizeof(*placement), GFP_KERNEL);
	int error = placement ? nf_register_net_hook(net, &probe->hook) : -ENOMEM;

	if (error) {
		kfree(placement);
		return error;
	}
	placement->net = net;
	list_add(&placement->link, &probe->placements);
	return 0;
}

/* From one namespace, or with NULL from all. */
static void withdraw(struct netfilter_probe *probe, const struct net *net)
{
	struct placement *placement, *next;

	list_for_each_entry_safe(placement, next, &probe->placements, link) {
		if (net && placement->net != net)
			continue;
		nf_unregister_net_hook(placement->net, &probe->hook);
		list_del(&placement->link);
		kfree(placement);
	}
}

static int enter_namespace(struct net *net)
{
	struct known_namespace *known = net_generic(net, namespace_id);
	struct netfilter_probe *probe;

	mutex_lock(&lists_lock);
	known->net = net;
	list_add(&known->link, &namespaces);
	list_for_each_entry(probe, &all_probes, link) {
		int error = place(probe, net);

		/* Returning it would keep the namespace from being made. */
		if (error)
			tapvm_attachment_report(&probe->attachment, error);
	}
	mutex_unlock(&lists_lock);
	return 0;
}

static void leave_namespace(struct net *net)
{
	struct known_namespace *known = net_generic(net, namespace_id);
	struct netfilter_probe *probe;

	mutex_lock(&lists_lock);
	list_del(&known->link);
	list_for_each_entry(probe, &all_probes, link)
		withdraw(probe, net);
	mutex_unlock(&lists_lock);
}

static struct pernet_operations namespace_watch = {
	.init = enter_namespace,
	.exit = leave_namespace,
	.id = &namespace_id,
	.size = sizeof(struct known_namespace),
};

static int watch_namespaces(void)
{
	int error;

	mutex_lock(&watch_lock);
	error = watchers ? 0 : register_pernet_subsys(&namespace_watch);
	if (!error)
		watchers++;
	mutex_unlock(&watch_lock);
	return error;
}

static void detach_netfilter(struct tapvm_attachment **attachments, u32 count)
{
	u32 i;

	mutex_lock(&lists_lock);
	for (i = 0; i < count; i++) {
		struct netfilter_probe *probe = container_of(attachments[i], typeof(*probe), attachment);

		withdraw(probe, NULL);
		list_del(&probe->link);
	}
	mutex_unlock(&lists_lock);
	mutex_lock(&watch_lock);
	watchers -= count;
	if (!watchers)
		unregister_pernet_subsys(&namespace_watch);
	mutex_unlock(&watch_lock);
	synchronize_net();
}

static int place_everywhere(struct netfilter_probe *probe)
{
	struct known_namespace *known;
	int error = 0;

	INIT_LIST_HEAD(&probe->placements);
	mutex_lock(&lists_lock);
	list_add_tail(&probe->link, &all_probes);
	list_for_each_entry(known, &namespaces, link)
		error = error ?: place(probe, known->net);
	mutex_unlock(&lists_lock);
	return error;
}

static int attach_netfilter(struct tapvm_attachment *attachment)
{
	struct netfilter_probe *probe = container_of(attachment, typeof(*probe), attachment);
	struct tvm_machine *machine = attachment->machine;
	const struct tvm_site *site = attachment->site;
	struct tvm_refusal refusal;
	int error;

	if (site->amount >= count_hooks(site->offset))
		return -EPROTONOSUPPORT;
	if (attachment->handler->uses.event_words & BIT(TVM_PACKET_PIECE_COUNT)) {
		probe->copies = tvm_allocate(machine, (u64)nr_cpu_ids * machine->parameters.string_size,
					     "probes", &refusal);
		if (!probe->copies)
			return -ENOMEM;
	}
	probe->hook = (struct nf_hook_ops){
		.hook = on_packet,
		.priv = probe,
		.pf = site->offset,
		.hooknum = site->amount,
		.priority = site->spread,
	};
	error = watch_namespaces();
	if (error)
		return error;
	error = place_everywhere(probe);
	if (error)
		detach_netfilter(&attachment, 1);
	return error;
}

const struct tapvm_probe_kind tapvm_netfilter_kind = {
	.size = sizeof(struct netfilter_probe),
	.attach = attach_netfilter,
	.detach = detach_netfilter,
};

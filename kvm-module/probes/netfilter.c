// SPDX-License-Identifier: GPL-2.0-or-later
/* Probes on the packet filter's hooks, in the initial network namespace. */
#include <linux/netdevice.h>
#include <linux/netfilter.h>
#include <linux/netfilter_arp.h>

#include "bytecode/isa/packet.h"
#include "kvm-module/probes/hit.h"
#include "kvm-module/probes/probes.h"

struct netfilter_probe {
	struct tapvm_attachment attachment;
	struct nf_hook_ops hook;
};

/* A script cannot turn a page into an address. Returns how many pieces there are. */
static unsigned int find_pieces(const struct sk_buff *packet, unsigned long *words)
{
	const struct skb_shared_info *shared = skb_shinfo(packet);
	unsigned int count;

	for (count = 0; count < min_t(u32, shared->nr_frags, TVM_PACKET_MAX_PIECES); count++) {
		const skb_frag_t *piece = &shared->frags[count];

		if (!skb_frag_page(piece) || PageHighMem(skb_frag_page(piece)))
			break;
		*words++ = (ulong)skb_frag_address(piece);
		*words++ = skb_frag_size(piece);
	}
	return count;
}

static unsigned int on_packet(void *data, struct sk_buff *packet, const struct nf_hook_state *state)
{
	const struct tapvm_attachment *attachment = data;
	u32 verdict = NF_ACCEPT;

	TAPVM_WORDS(event, TVM_PACKET_WORDS);

	event.words[TVM_PACKET_BUFFER] = (ulong)packet;
	event.words[TVM_PACKET_DEVICE_IN] = (ulong)state->in;
	event.words[TVM_PACKET_DEVICE_OUT] = (ulong)state->out;
	event.words[TVM_PACKET_VERDICT] = (ulong)&verdict;
	event.words[TVM_PACKET_PIECE_COUNT] = find_pieces(packet, &event.words[TVM_PACKET_PIECES]);
	event.count = TVM_PACKET_PIECES + 2 * event.words[TVM_PACKET_PIECE_COUNT];
	tapvm_hit(attachment->handler, NULL, NULL, &event);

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

static int attach_netfilter(struct tapvm_attachment *attachment)
{
	struct netfilter_probe *probe = container_of(attachment, typeof(*probe), attachment);
	const struct tvm_site *site = attachment->site;

	if (site->amount >= count_hooks(site->offset))
		return -EPROTONOSUPPORT;
	probe->hook = (struct nf_hook_ops){
		.hook = on_packet,
		.priv = attachment,
		.pf = site->offset,
		.hooknum = site->amount,
		.priority = site->spread,
	};
	return nf_register_net_hook(&init_net, &probe->hook);
}

static void detach_netfilter(struct tapvm_attachment **attachments, u32 count)
{
	while (count--)
		nf_unregister_net_hook(&init_net, &container_of(attachments[count], struct netfilter_probe,
								attachment)->hook);
	synchronize_net();
}

const struct tapvm_probe_kind tapvm_netfilter_kind = {
	.size = sizeof(struct netfilter_probe),
	.attach = attach_netfilter,
	.detach = detach_netfilter,
};

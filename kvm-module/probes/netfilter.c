// SPDX-License-Identifier: GPL-2.0-or-later
/* Probes on the packet filter's hooks, in the initial network namespace. They accept every packet. */
#include <linux/netdevice.h>
#include <linux/netfilter.h>
#include <linux/netfilter_arp.h>

#include "kvm-module/probes/hit.h"
#include "kvm-module/probes/probes.h"

struct netfilter_probe {
	struct tapvm_attachment attachment;
	struct nf_hook_ops hook;
};

static unsigned int on_packet(void *data, struct sk_buff *packet, const struct nf_hook_state *state)
{
	const struct tapvm_attachment *attachment = data;

	TAPVM_WORDS(event, 3) = { 3, { (ulong)packet, (ulong)state->in, (ulong)state->out } };

	tapvm_hit(attachment->handler, NULL, NULL, &event);
	return NF_ACCEPT;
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

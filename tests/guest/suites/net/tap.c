// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Makes the device tap0, 10.9.0.1, and plays its neighbour 10.9.0.2 by writing frames to it.
 * The kernel has dealt with each frame when the write returns.
 * Usage: tap manage|greet|misdeliver|overhear|bridge|scatter
 */
#include <arpa/inet.h>
#include <linux/if_tun.h>
#include <linux/sockios.h>
#include <linux/virtio_net.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <netinet/ip.h>
#include <netinet/ip_icmp.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <sys/uio.h>

#include "check.h"

#define OUR_MAC "\x02\x00\x00\x00\x00\x01"
#define THEIR_MAC "\x02\x00\x00\x00\x00\xb2"
#define FORWARDING "/proc/sys/net/ipv4/conf/tap0/forwarding"
#define FRAGMENT_TIME "/proc/sys/net/ipv4/ipfrag_time"
#define EXPERIMENTAL_PROTOCOL 253
#define MTU 1400

static int tap, control;

#define CONFIGURE(name, request, ...) \
	CHECK(ioctl(control, request, &(struct ifreq){ .ifr_name = name, __VA_ARGS__ }))

static struct sockaddr ipv4(const char *text, int port)
{
	struct sockaddr_in address = { AF_INET, htons(port), { inet_addr(text) }, {} };
	struct sockaddr generic;

	memcpy(&generic, &address, sizeof(generic));
	return generic;
}

static void create(int flags)
{
	const char *no_ipv6 = "/proc/sys/net/ipv6/conf/tap0/disable_ipv6";

	control = CHECK(socket(AF_INET, SOCK_DGRAM, 0));
	tap = CHECK(open("/dev/net/tun", O_RDWR));
	CHECK(ioctl(tap, TUNSETIFF, &(struct ifreq){ .ifr_name = "tap0", .ifr_flags = IFF_TAP | IFF_NO_PI | flags }));
	if (access(no_ipv6, F_OK) == 0)
		write_file(no_ipv6, "1");
	CONFIGURE("tap0", SIOCSIFHWADDR, .ifr_hwaddr = { ARPHRD_ETHER, OUR_MAC });
	CONFIGURE("tap0", SIOCSIFMTU, .ifr_mtu = MTU);
	CONFIGURE("tap0", SIOCSIFFLAGS, .ifr_flags = IFF_UP);
}

static void manage(void)
{
	char text[4096];

	CONFIGURE("tap0", SIOCSIFHWADDR, .ifr_hwaddr = { ARPHRD_ETHER, THEIR_MAC });
	CONFIGURE("tap0", SIOCSIFFLAGS, .ifr_flags = IFF_UP | IFF_PROMISC);
	CONFIGURE("tap0", SIOCSIFFLAGS, .ifr_flags = IFF_UP);
	CHECK(read(CHECK(open("/proc/net/dev", O_RDONLY)), text, sizeof(text)));
	CONFIGURE("tap0", SIOCSIFFLAGS, .ifr_flags = 0);
}

#define INJECT(frame) CHECK(write(tap, frame, sizeof(frame) - 1))

static void take_address(void)
{
	CONFIGURE("tap0", SIOCSIFADDR, .ifr_addr = ipv4("10.9.0.1", 0));
	CONFIGURE("tap0", SIOCSIFNETMASK, .ifr_netmask = ipv4("255.255.255.0", 0));
}

static void introduce(void)
{
	take_address();
	INJECT(OUR_MAC THEIR_MAC "\x08\x06"
	       "\x00\x01\x08\x00\x06\x04\x00\x01" THEIR_MAC "\x0a\x09\x00\x02"
	       "\x00\x00\x00\x00\x00\x00\x0a\x09\x00\x01");
}

static unsigned short checksum(const void *bytes, size_t size)
{
	unsigned short word;
	unsigned int sum = 0;

	for (size_t at = 0; at < size; at += sizeof(word)) {
		memcpy(&word, (const char *)bytes + at, sizeof(word));
		sum += word;
	}
	sum = (sum & 0xffff) + (sum >> 16);
	return ~(sum + (sum >> 16));
}

/* Whatever its protocol, the packet reads as UDP from port 4001 to 4000. It has IP options. */
static void inject_ip(const char *to, int protocol, int fragment, size_t size)
{
	unsigned short packet[MTU] = {};
	struct iphdr header = { .version = 4, .ihl = 6, .tot_len = htons(size), .id = htons(size),
				.frag_off = htons(fragment), .ttl = 9, .protocol = protocol,
				.saddr = inet_addr("10.9.0.2"), .daddr = inet_addr(to) };
	char frame[ETH_HLEN + sizeof(packet)] = OUR_MAC THEIR_MAC "\x08\x00";

	memcpy(packet, &header, sizeof(header));
	packet[5] = checksum(packet, 24);
	packet[12] = htons(4001);
	packet[13] = htons(4000);
	packet[14] = htons(size - 24);
	memcpy(frame + ETH_HLEN, packet, size);
	CHECK(write(tap, frame, ETH_HLEN + size));
}

static void inject_tcp(int flags, unsigned int sequence)
{
	struct {
		struct iphdr ip;
		struct tcphdr tcp;
	} packet = {
		/* At first, the header holds just what TCP's checksum covers. */
		.ip = { .tot_len = htons(sizeof(packet.tcp)), .protocol = IPPROTO_TCP,
			.saddr = inet_addr("10.9.0.2"), .daddr = inet_addr("10.9.0.1") },
		.tcp = { .th_sport = htons(4001), .th_dport = htons(4000), .th_seq = htonl(sequence),
			 .th_off = 5, .th_flags = flags, .th_win = htons(1000) },
	};
	char frame[ETH_HLEN + sizeof(packet)] = OUR_MAC THEIR_MAC "\x08\x00";

	packet.tcp.th_sum = checksum(&packet, sizeof(packet));
	packet.ip.version = 4;
	packet.ip.ihl = 5;
	packet.ip.ttl = 9;
	packet.ip.tot_len = htons(sizeof(packet));
	packet.ip.check = checksum(&packet.ip, sizeof(packet.ip));
	memcpy(frame + ETH_HLEN, &packet, sizeof(packet));
	CHECK(write(tap, frame, sizeof(frame)));
}

/* Two handshakes fail. A repeated SYN, and a reset outside the window, end neither. */
static void break_handshakes(void)
{
	struct sockaddr here = ipv4("10.9.0.1", 4000);
	int listener = CHECK(socket(AF_INET, SOCK_STREAM, 0));

	CHECK(bind(listener, &here, sizeof(here)));
	CHECK(listen(listener, 4));
	inject_tcp(TH_SYN, 100);
	inject_tcp(TH_RST, 1 << 30);
	inject_tcp(TH_RST, 101);
	inject_tcp(TH_SYN, 200);
	inject_tcp(TH_SYN, 200);
	inject_tcp(TH_SYN, 210);
	close(listener);
}

/* A packet socket shares the packet, so IP must copy it to parse its options. */
static void overhear(void)
{
	introduce();
	CHECK(socket(AF_PACKET, SOCK_RAW, htons(ETH_P_ALL)));
	inject_ip("10.9.0.1", IPPROTO_UDP, 0, 40);
}

/* One packet for this machine, and one to pass on. */
static void greet(void)
{
	struct sockaddr here = ipv4("10.9.0.1", 4000);

	introduce();
	CHECK(bind(control, &here, sizeof(here)));
	inject_ip("10.9.0.1", IPPROTO_UDP, 0, 40);
	write_file(FORWARDING, "1");
	write_file("/proc/sys/net/ipv4/conf/tap0/send_redirects", "0");
	write_file("/proc/sys/net/ipv4/conf/all/send_redirects", "0");
	inject_ip("10.9.0.2", IPPROTO_UDP, 0, 48);
}

static void await_time_exceeded(void)
{
	unsigned char frame[2 * MTU];

	do
		CHECK(read(tap, frame, sizeof(frame)));
	while (frame[ETH_HLEN + 9] != IPPROTO_ICMP || frame[ETH_HLEN + 20] != ICMP_TIME_EXCEEDED);
}

/* One of each mishap that IP counts, and some of TCP's. */
static void misdeliver(void)
{
	struct sockaddr neighbour = ipv4("10.9.0.2", 4000);
	char large[2 * MTU] = "";

	introduce();
	write_file(FRAGMENT_TIME, "1");
	inject_ip("10.9.0.1", IPPROTO_UDP, IP_MF, 64);
	write_file(FRAGMENT_TIME, "30");
	await_time_exceeded();
	break_handshakes();
	inject_ip("10.9.0.1", EXPERIMENTAL_PROTOCOL, 0, 40);
	inject_ip("10.9.0.3", IPPROTO_UDP, 0, 40);
	write_file(FORWARDING, "1");
	inject_ip("10.200.0.1", IPPROTO_UDP, 0, 40);
	inject_ip("10.9.0.2", IPPROTO_UDP, 0, 40);
	inject_ip("10.9.0.2", IPPROTO_UDP, IP_DF, MTU + 100);
	CHECK(sendto(control, large, sizeof(large), 0, &neighbour, sizeof(neighbour)));
}

/* A spanning tree message, and an ordinary frame, arrive at a bridge. */
static void bridge(void)
{
	CHECK(ioctl(control, SIOCBRADDBR, "br0"));
	write_file("/proc/sys/net/ipv6/conf/br0/disable_ipv6", "1");
	write_file("/sys/class/net/br0/bridge/multicast_snooping", "0");
	CONFIGURE("br0", SIOCBRADDIF, .ifr_ifindex = if_nametoindex("tap0"));
	CONFIGURE("br0", SIOCSIFFLAGS, .ifr_flags = IFF_UP);
	INJECT("\x01\x80\xc2\x00\x00\x00" THEIR_MAC "\x00\x26" "\x42\x42\x03"
	       "\x00\x00\x00\x00\x81" "\x10\x00\x02\x00\x00\x00\x00\xaa" "\x00\x00\x01\x02"
	       "\x80\x00" THEIR_MAC "\x80\x03" "\x01\x00\x14\x00\x02\x00\x0f\x00");
	inject_ip("10.9.0.1", IPPROTO_UDP, 0, 40);
	CONFIGURE("br0", SIOCSIFFLAGS, .ifr_flags = 0);
	CHECK(ioctl(control, SIOCBRDELBR, "br0"));
}

/* The kernel keeps the first `contiguous` bytes of so large a packet together, and the rest in pages. */
static void inject_scattered(int protocol, size_t contiguous)
{
	struct virtio_net_hdr layout = { .hdr_len = ETH_HLEN + contiguous };
	struct {
		struct iphdr ip;
		struct tcphdr tcp;
		char options_and_data[6000];
	} packet = {
		.ip = { .version = 4, .ihl = 5, .tot_len = htons(sizeof(packet)), .ttl = 9,
			.protocol = protocol, .saddr = inet_addr("10.9.0.2"),
			.daddr = inet_addr("10.9.0.1") },
		.tcp = { .th_sport = htons(4001), .th_dport = htons(4000), .th_off = 6,
			 .th_flags = TH_SYN | TH_PUSH },
		.options_and_data = { TCPOPT_MAXSEG, TCPOLEN_MAXSEG, 0, 77 },
	};
	struct iovec parts[] = { { &layout, sizeof(layout) }, { OUR_MAC THEIR_MAC "\x08\x00", ETH_HLEN },
				 { &packet, sizeof(packet) } };

	packet.ip.check = checksum(&packet.ip, sizeof(packet.ip));
	CHECK(writev(tap, parts, 3));
}

/* The pages begin at the IP header, amid the ports, and at TCP's options. The checksums are bad. */
static void scatter(void)
{
	/* That would gather TCP's header before TCP sees it. */
	const char *early_demux = "/proc/sys/net/ipv4/ip_early_demux";

	take_address();
	write_file(early_demux, "0");
	inject_scattered(IPPROTO_UDP, 0);
	inject_scattered(IPPROTO_TCP, 0);
	inject_scattered(IPPROTO_TCP, 23);
	inject_scattered(IPPROTO_TCP, 40);
	write_file(early_demux, "1");
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} uses[] = { { "manage", manage }, { "greet", greet }, { "misdeliver", misdeliver },
		     { "overhear", overhear }, { "bridge", bridge }, { "scatter", scatter } };

	for (size_t i = 0; i < sizeof(uses) / sizeof(*uses); i++) {
		if (argc == 2 && !strcmp(argv[1], uses[i].name)) {
			create(uses[i].run == scatter ? IFF_VNET_HDR : 0);
			uses[i].run();
			return close(tap);
		}
	}
	errx(2, "unknown arguments");
}

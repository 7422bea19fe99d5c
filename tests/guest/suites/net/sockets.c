// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Known traffic over the loopback device. The server's port is 4000 and the client's 4001.
 * Usage: sockets tcp|udp CLIENT SERVER, or sockets local|virtual|trouble|pressure|pieces|strays
 */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <errno.h>
#include <linux/netlink.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include "check.h"

static char buffer[1 << 16] = "hello";
static const struct sockaddr nowhere = { .sa_family = AF_UNSPEC };

static struct addrinfo *address(const char *host, const char *port)
{
	struct addrinfo *found = calloc(1, sizeof(*found));
	struct sockaddr_in6 *six = calloc(1, sizeof(*six));
	struct sockaddr_in *four = (void *)six;

	found->ai_family = six->sin6_family = strchr(host, ':') ? AF_INET6 : AF_INET;
	six->sin6_port = htons(atoi(port));
	inet_pton(found->ai_family, host,
		  found->ai_family == AF_INET ? (void *)&four->sin_addr : (void *)&six->sin6_addr);
	found->ai_addr = (void *)six;
	found->ai_addrlen = sizeof(*six);
	return found;
}

static void set_option(int socket, int level, int name, int value)
{
	CHECK(setsockopt(socket, level, name, &value, sizeof(value)));
}

static int bound(const struct addrinfo *at, int type)
{
	int result = CHECK(socket(at->ai_family, type, 0));

	set_option(result, SOL_SOCKET, SO_REUSEADDR, 1);
	CHECK(bind(result, at->ai_addr, at->ai_addrlen));
	return result;
}

struct connection {
	int listener, client, server;
};

static struct connection connect_tcp(const struct addrinfo *from, const struct addrinfo *to)
{
	struct connection ends = { bound(to, SOCK_STREAM), bound(from, SOCK_STREAM), -1 };

	/* With a backlog of 0, Linux 5.10 accepts a connection only by a SYN cookie. */
	CHECK(listen(ends.listener, 1));
	CHECK(connect(ends.client, to->ai_addr, to->ai_addrlen));
	ends.server = CHECK(accept(ends.listener, NULL, NULL));
	return ends;
}

/* A reset leaves nothing behind that would send packets later. */
static void reset(struct connection ends)
{
	CHECK(connect(ends.client, &nowhere, sizeof(nowhere)));
	/* The kernel may leave its delivery to ksoftirqd, until after this program has ended. */
	CHECK(poll(&(struct pollfd){ .fd = ends.server }, 1, 5000));
	close(ends.client);
	close(ends.server);
	close(ends.listener);
}

static void use_tcp(const struct addrinfo *from, const struct addrinfo *to)
{
	struct connection ends = connect_tcp(from, to);

	set_option(ends.client, IPPROTO_TCP, TCP_NODELAY, 1);
	CHECK(send(ends.client, buffer, 100, 0));
	CHECK(read(ends.server, buffer, 300));
	reset(ends);
}

static void use_udp(const struct addrinfo *from, const struct addrinfo *to)
{
	int server = bound(to, SOCK_DGRAM), client = bound(from, SOCK_DGRAM);
	struct sockaddr_in6 sender;

	CHECK(sendto(client, buffer, 5, 0, to->ai_addr, to->ai_addrlen));
	CHECK(connect(client, to->ai_addr, to->ai_addrlen));
	CHECK(write(client, buffer, 6));
	CHECK(recvfrom(server, buffer, 50, 0, &sender, &(socklen_t){ sizeof(sender) }));
	CHECK(connect(server, from->ai_addr, from->ai_addrlen));
	CHECK(recv(server, buffer, 60, 0));
	CHECK(connect(client, &nowhere, sizeof(nowhere)));
	close(client);
	close(server);
}

/* Neither succeeds, but each gets as far as the family's own code. */
static void use_virtual(void)
{
	int unconnected = socket(AF_VSOCK, SOCK_STREAM, 0);
	char byte = 0;

	send(unconnected, &byte, 1, MSG_NOSIGNAL);
	recv(unconnected, &byte, 1, MSG_DONTWAIT);
}

static void use_local(void)
{
	static const int types[] = { SOCK_STREAM, SOCK_DGRAM, SOCK_SEQPACKET };
	struct iovec vector = { buffer, 9 };
	struct mmsghdr messages[2] = { { .msg_hdr = { .msg_iov = &vector, .msg_iovlen = 1 } } };
	int ends[2], link;

	messages[1] = messages[0];
	for (int i = 0; i < 3; i++) {
		CHECK(socketpair(AF_UNIX, types[i], 0, ends));
		CHECK(sendmmsg(ends[0], messages, 2, 0));
		CHECK(recvmmsg(ends[1], messages, 2, 0, NULL));
		close(ends[0]);
		close(ends[1]);
	}
	link = CHECK(socket(AF_NETLINK, SOCK_RAW, NETLINK_GENERIC));
	recv(link, buffer, 8, MSG_DONTWAIT);
	close(link);
	socket(AF_INET, SOCK_STREAM, IPPROTO_UDP);
}

static struct tcp_info state_of(int socket)
{
	struct tcp_info info;

	usleep(10000);
	CHECK(getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){ sizeof(info) }));
	return info;
}

/* Delays an acknowledgement, then fills the window until the sender blocks and probes it. */
static void stall(struct connection ends)
{
	struct timeval patience = { 0, 10000 };

	set_option(ends.server, IPPROTO_TCP, TCP_QUICKACK, 0);
	CHECK(write(ends.client, buffer, 1));
	while (state_of(ends.client).tcpi_unacked)
		;
	CHECK(setsockopt(ends.client, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience)));
	set_option(ends.client, SOL_SOCKET, SO_SNDBUF, 4096);
	do
		while (write(ends.client, buffer, sizeof(buffer)) > 0)
			;
	while (!state_of(ends.client).tcpi_backoff);
}

/* A refused connection, and one that finds the listener's queue full and has to try again. */
static void make_trouble(const struct addrinfo *any, const struct addrinfo *to)
{
	int refused = bound(any, SOCK_STREAM), surplus = bound(any, SOCK_STREAM | SOCK_NONBLOCK);
	struct connection ends;

	if (connect(refused, to->ai_addr, to->ai_addrlen) == 0 || errno != ECONNREFUSED)
		errx(1, "the connection was not refused");
	ends = connect_tcp(any, to);
	set_option(ends.server, SOL_SOCKET, SO_KEEPALIVE, 1);
	set_option(ends.server, IPPROTO_TCP, TCP_KEEPIDLE, 1);
	for (int waiting = 0; waiting < 2; waiting++)
		CHECK(connect(bound(any, SOCK_STREAM), to->ai_addr, to->ai_addrlen));
	connect(surplus, to->ai_addr, to->ai_addrlen);
	stall(ends);
	while (!state_of(surplus).tcpi_retransmits)
		;
	close(surplus);
	reset(ends);
}

static void cause_memory_pressure(const struct addrinfo *any, const struct addrinfo *to)
{
	struct connection ends = connect_tcp(any, to);
	const char *limits = "/proc/sys/net/ipv4/tcp_mem";
	char usual[64] = "";
	/* A CPU tells of the memory that it has taken only a megabyte at a time. */
	int room = 2 << 20;

	CHECK(setsockopt(ends.client, SOL_SOCKET, SO_SNDBUFFORCE, &room, sizeof(room)));
	CHECK(read(CHECK(open(limits, O_RDONLY)), usual, sizeof(usual) - 1));
	write_file(limits, "1 1 100000");
	while (send(ends.client, buffer, sizeof(buffer), MSG_DONTWAIT) > 0)
		;
	write_file(limits, usual);
	reset(ends);
}

/* Sends one datagram that is reassembled from a chain of packets. Byte i of it is i % 251. */
static void send_in_pieces(const struct addrinfo *to)
{
	int own = CHECK(socket(AF_INET, SOCK_DGRAM, 0));
	struct ifreq device = { .ifr_name = "lo" }, small = { .ifr_name = "lo", .ifr_mtu = 1280 };

	for (int i = 0; i < 3000; i++)
		buffer[i] = i % 251;
	CHECK(bind(own, to->ai_addr, to->ai_addrlen));
	CHECK(ioctl(own, SIOCGIFMTU, &device));
	CHECK(ioctl(own, SIOCSIFMTU, &small));
	CHECK(sendto(own, buffer, 3000, 0, to->ai_addr, to->ai_addrlen));
	CHECK(recv(own, buffer, sizeof(buffer), 0));
	CHECK(ioctl(own, SIOCSIFMTU, &device));
}

/* Has IPv6 answer without a socket: with a reset, one that has no route, and a last acknowledgement. */
static void send_strays(const struct addrinfo *any, const struct addrinfo *to)
{
	const struct addrinfo *unrouted = address("2001:db8::1", "0");
	int lost = CHECK(socket(AF_INET6, SOCK_STREAM | SOCK_NONBLOCK, 0));
	struct connection ends;

	if (connect(bound(any, SOCK_STREAM), to->ai_addr, to->ai_addrlen) == 0)
		errx(1, "the connection was not refused");
	set_option(lost, IPPROTO_IP, IP_FREEBIND, 1);
	CHECK(bind(lost, unrouted->ai_addr, unrouted->ai_addrlen));
	connect(lost, to->ai_addr, to->ai_addrlen);
	usleep(50000);
	close(lost);
	ends = connect_tcp(any, to);
	close(ends.client);
	usleep(300000);
	close(ends.server);
	usleep(50000);
}

int main(int argc, char **argv)
{
	const char *what = argc > 1 ? argv[1] : "";

	if (argc == 4 && !strcmp(what, "tcp"))
		use_tcp(address(argv[2], "4001"), address(argv[3], "4000"));
	else if (argc == 4 && !strcmp(what, "udp"))
		use_udp(address(argv[2], "4001"), address(argv[3], "4000"));
	else if (!strcmp(what, "local"))
		use_local();
	else if (!strcmp(what, "virtual"))
		use_virtual();
	else if (!strcmp(what, "trouble"))
		make_trouble(address("127.0.0.1", "0"), address("127.0.0.1", "4000"));
	else if (!strcmp(what, "pressure"))
		cause_memory_pressure(address("127.0.0.1", "0"), address("127.0.0.1", "4000"));
	else if (!strcmp(what, "pieces"))
		send_in_pieces(address("127.0.0.1", "4000"));
	else if (!strcmp(what, "strays"))
		send_strays(address("::1", "0"), address("::1", "4002"));
	else
		errx(2, "unknown arguments");
	return 0;
}

# SPDX-License-Identifier: GPL-2.0-or-later
"""The options and ends of sockets, and their timers."""

from .base import FamilyCase


class SocketFacts(FamilyCase):
    needs = ("CONFIG_TRACEPOINTS", "CONFIG_IPV6")

    def test_each_option_is_of_one_family(self):
        self.expect("""
            probe tcp.{ipv4,ipv6}.setsockopt {
              if (@known) printdln(" ", name, family == AF_INET6(), level, optstr, optlen,
                                   timer_pending(&@cast(sock, "sock")->sk_timer))
            }
            probe tcp.{ipv4,ipv6}.setsockopt.return { if (@known) printdln(" ", pn(), ret) }
            """, "./known options",
                    "tcp.ipv6.setsockopt 1 41 IPV6_V6ONLY 4 0", "tcp.ipv6.setsockopt.return 0",
                    "tcp.ipv4.setsockopt 1 6 TCP_CORK 4 0", "tcp.ipv4.setsockopt.return 0")

    def test_a_connection_has_two_ends_and_a_timer(self):
        self.expect("""
            probe kernel.function("tcp_connect") {
              if (@known) printdln(" ", inet_get_ip_source($sk), inet_get_dest_port($sk),
                                   inet_get_ip_dest($sk))
            }
            probe kernel.function("sk_reset_timer").return {
              if (@known && inet_get_dest_port($sk) == 77) println(timer_pending($timer))
            }""", "./known refused", "127.0.0.9 77 127.0.0.1", "1")

# SPDX-License-Identifier: GPL-2.0-or-later
"""The tcp, udp and socket aliases, against the traffic of sockets.c."""

from tests.guest.harness.suite import needing
from tests.guest.suites.families.lacks import lacks

from .base import CLIENT, LOOPBACK6, SERVER, TCP, UDP, NetworkCase

ENDS = """
    @define ends %( sprintf("%s %d %s:%d %s:%d", pn(), family, saddr, sport, daddr, dport) %)
    probe tcp.sendmsg, tcp.sendmsg.return, tcp.recvmsg, tcp.recvmsg.return,
          udp.sendmsg, udp.sendmsg.return, udp.recvmsg, udp.recvmsg.return {
        println(@ends, " size=", size, isinstr(pn(), name) ? "" : " misnamed")
    }
    probe tcp.disconnect, udp.disconnect { println(@ends, FLAGS) }
    probe tcp.disconnect.return, udp.disconnect.return, tcp.setsockopt.return {
        println(pn(), " ret=", ret)
    }
    probe tcp.setsockopt { printdln(" ", @ends, level, optname, optstr, optlen) }
    probe tcp.receive { println(@ends, " ", protocol, " ", urg, ack, psh, rst, syn, fin) }
"""


def ends(family: int, client: str, server: str, nobody: str) -> str:
    out, back = f"{family} {client}:4001 {server}:4000", f"{family} {server}:4000 {client}:4001"
    return f"""
        tcp.receive {out} 6 000010
        tcp.receive {back} 6 010010
        tcp.receive {out} 6 010000
        tcp.setsockopt {out} 6 1 TCP_NODELAY 4
        tcp.setsockopt.return ret=0
        tcp.sendmsg {out} size=100
        tcp.receive {out} 6 011000
        tcp.receive {back} 6 010000
        tcp.sendmsg.return {out} size=100
        tcp.recvmsg {back} size=300
        tcp.recvmsg.return {back} size=100
        tcp.disconnect {out} flags=2
        tcp.receive {out} 6 010100
        tcp.disconnect.return ret=0
        udp.sendmsg {out} size=5
        udp.sendmsg.return {out} size=5
        udp.sendmsg {out} size=6
        udp.sendmsg.return {out} size=6
        udp.recvmsg {family} {server}:4000 {nobody}:0 size=50
        udp.recvmsg.return {back} size=5
        udp.recvmsg {back} size=60
        udp.recvmsg.return {back} size=6
        udp.disconnect {out} flags=2
        udp.disconnect.return ret=0
    """


class TransportCase(NetworkCase):
    def assert_ends(self, command: str, expected: str) -> None:
        """A busy machine may put off a segment's arrival, so those are in an order of their own."""
        def arrivals_last(lines: list[str]) -> list[str]:
            return sorted(lines, key=lambda line: line.startswith("tcp.receive"))

        flags = '" flags=", flags'
        if lacks(self.guest.target, "tcp.disconnect:flags"):
            flags, expected = '""', expected.replace(" flags=2", "")
        self.assert_lines(arrivals_last(self.trace(ENDS.replace("FLAGS", flags), command)),
                          "\n".join(arrivals_last([line.strip() for line in
                                                   expected.strip().splitlines()])))


class Transport(TransportCase):
    def test_tcp_and_udp(self):
        self.assert_ends(f"{TCP}; {UDP}", ends(2, CLIENT, SERVER, "0.0.0.0"))

    @needing("CONFIG_SECURITY_NETWORK", "CONFIG_X86", "CONFIG_VSOCKETS")
    def test_messages_of_another_family_are_not_missed_in_silence(self):
        self.guest.check("modprobe vsock")
        for alias in "sendmsg", "receive":
            result = self.tapvm(f"probe socket.{alias} {{ if (family == 40) println(name) }}",
                                "-c", "./sockets virtual")
            self.assertEqual(result.out, "")
            self.assertRegex(result.err, r"\AWARNING: socket probes do not see .* VSOCK\n\Z")

    def test_sockets(self):
        script = """
            @define about %(
                sprintf("%s %s %s %d", name, sock_fam_num2str(family), sock_type_num2str(type),
                        protocol)
            %)
            probe socket.create.return { printdln(" ", @about, requester, success, err) }
            probe socket.create { if (family == 16) printdln(" ", @about, requester) }
            probe socket.send, socket.receive, socket.read_iter.return, socket.write_iter.return {
                printdln(" ", @about, size, success)
            }
            probe socket.sendmsg, socket.recvmsg, socket.read_iter, socket.write_iter {
                if (family != 1) printdln(" ", @about, size, sock_state_num2str(state))
            }
            probe socket.close { if (family != 1) println(@about) }
            global closed
            probe socket.close.return { closed++ }
        """
        local = "".join(2 * f"socket.create.return LOCAL {kind} 0 0 1 0\n"
                        + 2 * f"socket.send LOCAL {kind} 0 9 1\n"
                        + 2 * f"socket.receive LOCAL {kind} 0 9 1\n"
                        for kind in ("STREAM", "DGRAM", "SEQPACKET"))
        self.assert_lines(self.trace(script, f"./sockets local; {TCP}; {UDP}"), f"""
            {local.strip()}
            socket.create NETLINK RAW 16 0
            socket.create.return NETLINK RAW 16 0 1 0
            socket.recvmsg NETLINK RAW 16 8 UNCONNECTED
            socket.receive NETLINK RAW 16 -11 0
            socket.close NETLINK RAW 16
            socket.create.return INET STREAM 17 0 0 -93
            socket.create.return INET STREAM 0 0 1 0
            socket.create.return INET STREAM 0 0 1 0
            socket.sendmsg INET STREAM 6 100 CONNECTED
            socket.send INET STREAM 6 100 1
            socket.read_iter INET STREAM 6 300 CONNECTED
            socket.recvmsg INET STREAM 6 300 CONNECTED
            socket.receive INET STREAM 6 100 1
            socket.read_iter.return INET STREAM 6 100 1
            socket.close INET STREAM 6
            socket.close INET STREAM 6
            socket.close INET STREAM 6
            socket.create.return INET DGRAM 0 0 1 0
            socket.create.return INET DGRAM 0 0 1 0
            socket.sendmsg INET DGRAM 17 5 UNCONNECTED
            socket.send INET DGRAM 17 5 1
            socket.write_iter INET DGRAM 17 6 UNCONNECTED
            socket.sendmsg INET DGRAM 17 6 UNCONNECTED
            socket.send INET DGRAM 17 6 1
            socket.write_iter.return INET DGRAM 17 6 1
            socket.recvmsg INET DGRAM 17 50 UNCONNECTED
            socket.receive INET DGRAM 17 5 1
            socket.recvmsg INET DGRAM 17 60 UNCONNECTED
            socket.receive INET DGRAM 17 6 1
            socket.close INET DGRAM 17
            socket.close INET DGRAM 17
            closed=12
        """)

    def test_socket_functions(self):
        script = """
            probe kernel.function("inet_csk_accept").return {
                sk = $return
                printdln(" ", inet_get_local_port(sk), inet_get_ip_source(sk),
                         tcp_sockstate_str(tcp_ts_get_info_state(sk)), tcp_get_info_snd_cwnd(sk),
                         tcp_ts_get_info_snd_ssthresh(sk), tcp_ts_get_info_rcv_mss(sk),
                         tcp_get_info_rto(sk) >= 200000 && tcp_get_info_rto(sk) <= 3000000)
                printf("%x:%d %x:%d\\n", tcpmib_local_addr(sk), tcpmib_local_port(sk),
                       tcpmib_remote_addr(sk), tcpmib_remote_port(sk))
            }
        """
        self.assert_lines(self.trace(script, TCP), f"""
            4000 {CLIENT} TCP_ESTABLISHED 10 2147483647 536 1
            7f000002:4000 7f000003:4001
        """)


class Transport6(TransportCase):
    needs = ("CONFIG_IPV6",)

    def test_tcp_and_udp(self):
        self.assert_ends("./sockets tcp ::1 ::1; ./sockets udp ::1 ::1",
                         ends(10, LOOPBACK6, LOOPBACK6, "0000:" * 7 + "0000"))

# SPDX-License-Identifier: GPL-2.0-or-later
"""The MIB families, against the kernel's own counters."""

from tests.guest.harness.suite import needing
from tests.guest.suites.families.lacks import lacks
from tools.common.targets import USUAL_TARGETS

from .base import TCP, NetworkCase

COUNTERS = {
    "Ip": "InReceives InAddrErrors InUnknownProtos InDiscards ForwDatagrams OutRequests "
          "ReasmTimeout ReasmReqds FragOKs FragFails",
    "IpExt": "InNoRoutes",
    "Tcp": "ActiveOpens PassiveOpens AttemptFails CurrEstab EstabResets InSegs OutSegs OutRsts "
           "RetransSegs",
    "TcpExt": "DelayedACKs ListenOverflows ListenDrops TCPMemoryPressures",
}
SNAPSHOT = "cat /proc/net/snmp /proc/net/netstat"


class Mib(NetworkCase):
    def counters(self, file: str) -> dict[str, int]:
        rows = [line.split() for line in self.guest.read(file).decode().splitlines()]
        return {name: int(value) for names, values in zip(rows[::2], rows[1::2])
                for name, value in zip(names[1:], values[1:])
                if name in COUNTERS.get(names[0].rstrip(":"), "").split()}

    def test_agrees_with_the_kernel(self):
        families = {"Ip": "ipmib", "IpExt": "ipmib", "Tcp": "tcpmib", "TcpExt": "linuxmib"}
        aliases = [f"{families[group]}.{name}" for group, names in COUNTERS.items()
                   for name in names.split()]
        aliases = [alias for alias in aliases if not lacks(self.guest.target, alias)]
        names = [alias.partition(".")[2] for alias in aliases]
        report = "".join(f'println("{name} ", {name}[1]);' for name in names)
        load = f"./tap misdeliver && ./sockets pressure && ./sockets trouble && {TCP}"
        if self.kernel.has("CONFIG_IPV6"):
            load += " && ./sockets tcp ::1 ::1 && ./sockets strays"
        # A wildcard would also reach what another kernel lacks.
        is_usual = self.guest.target.name in USUAL_TARGETS
        points = "ipmib.*, tcpmib.*, linuxmib.*" if is_usual else "?, ".join(aliases) + "?"
        lines = self.trace_from_host(
            f"probe {points} {{}} probe end {{ {report} }}",
            f"{SNAPSHOT} >before && {load} && {SNAPSHOT} >after")
        counted = {name: int(count) for name, count in map(str.split, lines)}
        before, after = self.counters("before"), self.counters("after")
        self.assertEqual(counted, {name: after[name] - before[name] for name in names})
        self.assertEqual([name for name in names if not counted[name]], ["InDiscards", "CurrEstab"])

    def test_a_packet_with_no_memory_for_its_options(self):
        script = """
            probe kernel.function("pskb_expand_head").call {
                if (@cast(pointer_arg(1), "sk_buff")->len == 40) set_int_arg(3, 1 << 28)
            }
            probe ipmib.InDiscards { println(@cast(skb, "sk_buff")->len) }
        """
        load = f"{SNAPSHOT} >before && ./tap overhear && {SNAPSHOT} >after"
        self.assertEqual(self.trace(script, load, "-g"), ["40"])
        self.assertEqual(self.counters("after")["InDiscards"],
                         self.counters("before")["InDiscards"] + 1)

    @needing("CONFIG_IPV6")
    def test_ipv6_goes_through_the_filters_with_ports_and_no_address(self):
        script = """
            function ipmib_filter_key:long(skb:long, op:long, local:long) {
                return ipmib_get_proto(skb) == 6 && !ipmib_local_addr(skb, local) ?
                       ipmib_tcp_local_port(skb, local) : 0
            }
            function tcpmib_filter_key:long(sk:long, op:long) {
                return tcpmib_local_addr(sk) || tcpmib_remote_addr(sk) ? 2 : 1
            }
            probe tcpmib.InSegs, tcpmib.OutRsts, tcpmib.OutSegs {}
            probe end { printdln(" ", InSegs[4002], OutRsts[4002], OutSegs[1] > 0, OutSegs[2]) }
        """
        # The server's port gets three SYNs, a FIN and two acknowledgements.
        self.assertEqual(self.trace(script, "./sockets strays"), ["6 1 1 0"])

    def test_a_script_replaces_the_filters(self):
        script = """
            function ipmib_filter_key:long(skb:long, op:long, local:long) {
                if (ipmib_get_proto(skb) != 6 || ipmib_local_addr(skb, local) != 0x7f000002 ||
                    ipmib_remote_addr(skb, local) != 0x7f000003) return 0
                return ipmib_tcp_local_port(skb, local) * 10000 + ipmib_tcp_remote_port(skb, local)
            }
            function tcpmib_filter_key:long(sk:long, op:long) { return tcpmib_local_port(sk) }
            probe ipmib.InReceives, ipmib.OutRequests, tcpmib.OutSegs {}
            probe tcpmib.CurrEstab { printdln(" ", key, op, oldstate, state) }
            probe end {
                foreach (k in InReceives) println("in ", k, " ", InReceives[k])
                foreach (k in OutRequests) println("out ", k, " ", OutRequests[k])
                foreach (k+ in OutSegs) println("segments ", k, " ", OutSegs[k])
            }
        """
        self.assertCountEqual(self.trace(script, TCP), [
            "4001 1 2 1", "4000 1 3 1", "4001 -1 1 7", "4000 -1 1 7",
            "in 40004001 4", "out 40004001 2", "segments 4000 2", "segments 4001 4"])

# SPDX-License-Identifier: GPL-2.0-or-later
"""The netfilter probes and their aliases."""

from .base import CLIENT, LOOPBACK6, SERVER, TCP, UDP, NetworkCase

OURS, THEIRS = "02:00:00:00:00:01", "02:00:00:00:00:b2"


class Netfilter(NetworkCase):
    def test_each_ip_hook(self):
        script = """
            probe netfilter.ip.* {
                if (protocol == ipproto_udp && length != 34)
                    printf("%s %s %d %s:%d %s:%d %d [%s %s] [%s %d]\\n", pn(), pf, family, saddr,
                           sport, daddr, dport, length, indev_name, in_mac, outdev_name,
                           outdev_mac_len)
            }
            probe netfilter.ipv4.local_in {
                if (length == 33) println(substr(data_hex, 24, 24), substr(data_hex, 56, 99), " ",
                                          data_str =~ "hello\\"$", udphdr - iphdr, tcphdr)
                if (protocol == ipproto_tcp && sport == 4001) println(urg, ack, psh, rst, syn, fin)
                if (length == 152) println(strlen(data_hex), " ", substr(data_hex, 104, 12), " ",
                                           data_str =~ "hello(.0){95}\\"$")
            }
        """
        here, there = "2 10.9.0.2:4001 10.9.0.1:4000 40", "2 10.9.0.2:4001 10.9.0.2:4000 48"
        looped = f"2 {CLIENT}:4001 {SERVER}:4000 33"
        lines = self.trace(script, f"./tap greet; {UDP}; {TCP}", "-DMAXSTRINGLEN=512")
        self.assert_lines(lines, f"""
            netfilter.ip.pre_routing ipv4 {here} [tap0 {OURS}] [ 0]
            netfilter.ip.local_in ipv4 {here} [tap0 {OURS}] [ 0]
            netfilter.ip.pre_routing ipv4 {there} [tap0 {OURS}] [ 0]
            netfilter.ip.forward ipv4 {there} [tap0 {OURS}] [tap0 6]
            netfilter.ip.post_routing ipv4 {there} [tap0 {OURS}] [tap0 6]
            netfilter.ip.local_out ipv4 {looped} [ ] [lo 6]
            netfilter.ip.post_routing ipv4 {looped} [ ] [lo 6]
            netfilter.ip.pre_routing ipv4 {looped} [lo 00:00:00:00:00:00] [ 0]
            7f0000037f0000020fa10fa068656c6c6f 1200
            netfilter.ip.local_in ipv4 {looped} [lo 00:00:00:00:00:00] [ 0]
            000010
            010000
            011000
            304 68656c6c6f00 1
            010100
        """)

    def test_a_large_packet_fills_the_string(self):
        script = """
            probe netfilter.ipv4.local_in {
                if (length > 4096) println(strlen(data_hex), " ", strlen(data_str) > 8000)
            }
        """
        result = self.tapvm(script, "-w", "-DMAXSTRINGLEN=8192", "-DMAXACTION=100000",
                            "-c", "./sockets pressure")
        self.assertEqual(self.output(result).splitlines()[0], "8191 1")

    def test_the_data_of_a_chain_of_packets(self):
        script = "probe netfilter.ipv4.local_in { if (dport == 4000) println(data_hex) }"
        [data] = self.trace(script, "./sockets pieces", "-DMAXSTRINGLEN=8192")
        self.assertEqual(bytes.fromhex(data)[28:], bytes(i % 251 for i in range(3000)))

    def test_headers_that_lie_in_pages(self):
        script = """
            function ipmib_filter_key:long(skb:long, op:long, local:long) {
                printf("counted %d %d %x %d\\n", @cast(skb, "sk_buff")->data_len,
                       ipmib_get_proto(skb), ipmib_remote_addr(skb, local),
                       ipmib_tcp_local_port(skb, local))
            }
            probe ipmib.InReceives {}
            probe netfilter.ipv4.pre_routing {
                printdln(" ", "hook", sport, dport, syn, psh, ack,
                         kernel_char(tcphdr ? tcphdr + 23 : udphdr + 1) & 0xff)
            }
            probe tcp.receive { printdln(" ", "tcp", sport, dport, syn, kernel_char(tcphdr + 23)) }
        """
        expected = ["counted 6040 17 a090002 4000", f"hook 4001 4000 0 0 0 {4001 & 0xff}"]
        for in_pages in (6040, 6017, 6000):
            expected += [f"counted {in_pages} 6 a090002 4000", "hook 4001 4000 1 1 0 77",
                         "tcp 4001 4000 1 77"]
        self.assertEqual(self.trace(script, "./tap scatter"), expected)

    def test_a_copy_from_a_chain_of_packets_or_from_none(self):
        script = """
            probe netfilter.ipv4.local_in {
                for (at = 0; at < 3000; at += 60)
                    printf("%.*M", 60, __tvm_copy_packet($skb, 28 + at, 60, 0))
                try { print(__tvm_copy_packet($skb, 3000, 29, 0)) } catch { printf(" past") }
                try { print(__tvm_copy_packet(8, 0, 1, 0)) } catch { println(" none") }
            }
        """
        self.assertEqual(self.trace(script, "./sockets pieces"),
                         [bytes(i % 251 for i in range(3000)).hex() + " past none"])

    def test_priorities_and_context_variables(self):
        script = "".join(f"""
            probe netfilter.hook("NF_IP_LOCAL_OUT").pf("NFPROTO_IPV4").priority("{priority}") {{
                if ($skb->len == 33)
                    printdln(" ", "{priority}", $hooknum, $in, $out->name$, $verdict)
            }}""" for priority in ("7", "NF_IP_PRI_LAST", "NF_IP_PRI_RAW", "-5"))
        self.assertEqual(self.trace(script, UDP),
                         [f'{priority} 3 0 "lo" 1'
                          for priority in ("NF_IP_PRI_RAW", "-5", "7", "NF_IP_PRI_LAST")])

    def test_verdicts(self):
        """The first datagram is dropped and the second stolen, so that no later hook sees them."""
        script = """
            probe netfilter.ipv4.pre_routing {
                if (dport == 4000) println($verdict = length == 40 ? nf_drop : nf_stolen, $verdict)
            }
            probe netfilter.ipv4.local_in, netfilter.ipv4.forward { if (dport == 4000) log(pn()) }
        """
        self.assertEqual(self.trace(script, "./tap greet", "-g"), ["00", "22"])
        refused = self.tapvm(script)
        self.assertEqual(refused.status, 1)
        self.assertIn("guru", refused.err)
        unknown = self.tapvm("probe netfilter.ipv4.local_in { $verdict = nf_stop }", "-g",
                             "-c", "./tap greet")
        self.assertEqual(unknown.status, 1)
        self.assertIn("$verdict cannot be 5", unknown.err)

    def test_bad_points_are_explained(self):
        result = self.tapvm("""
            probe netfilter.pf("NFPROTO_IPX").hook("NF_INET_FORWARD") { println(1) }
            probe netfilter.pf("NFPROTO_IPV4").hook("NF_ARP_IN") { println(2) }
            probe netfilter.pf("2").hook("5") { println(3) }
            probe netfilter.pf("2").hook("0").priority("2147483648") { println(4) }
            probe netfilter.pf("2").hook("0") { println($packet) }
        """)
        self.assertEqual(result.status, 1)
        for words in ('"NFPROTO_IPX" is not a protocol family', "use NFPROTO_IPV4, NFPROTO_ARP",
                      '"NF_ARP_IN" is not a hook of NFPROTO_IPV4', '"5" is not a hook',
                      '"2147483648" is not a priority', "a netfilter probe has no $packet"):
            self.assertIn(words, result.err)


class Namespaces(NetworkCase):
    targets = ("workstation",)
    needs = ("CONFIG_NETFILTER", "CONFIG_NET_NS")

    def test_one_that_is_older_than_the_script_and_one_that_is_newer(self):
        self.guest.check("touch older && unshare --net=older true")
        self.addCleanup(self.guest.check, "umount older && rm older")
        script = "probe netfilter.ipv4.local_in { if (length == 33) println(saddr) }"
        greet = "sh -c 'ip link set lo up && ./sockets udp 127.0.0.{} 127.0.0.2'".format
        load = f"nsenter --net=older {greet(7)} && unshare --net {greet(8)} && {UDP}"
        self.assertEqual(self.trace(script, load), ["127.0.0.7", "127.0.0.8", CLIENT])


class MissingFamily(NetworkCase):
    needs = ("CONFIG_NETFILTER", "!CONFIG_NETFILTER_FAMILY_BRIDGE")

    def test_names_the_option(self):
        result = self.tapvm("probe netfilter.bridge.forward { println(length) }")
        self.assertEqual(result.status, 1)
        self.assertIn("CONFIG_NETFILTER_FAMILY_BRIDGE", result.err)


class OtherFamilies(NetworkCase):
    targets = ("workstation",)
    needs = ("CONFIG_BRIDGE",)

    def test_ipv6_arp_and_bridge(self):
        script = """
            probe netfilter.ipv6.local_out {
                if (dport == 4000) printdln(" ", pf, family, saddr, sport, daddr, protocol, length)
            }
            probe netfilter.arp.* {
                printdln(" ", pn(), pf, ar_hrd, ar_pro, ar_hln, ar_pln, ar_op, ar_sha, ar_sip,
                         ar_tha, ar_tip)
            }
            probe netfilter.bridge.pre_routing {
                printf("%s %s %x %d", pf, indev_name, protocol, length)
                if (protocol == llcproto_stp)
                    printf(" %x %x %x %x %x %s %x %x %s %x %d %d %d %d", br_prid, br_vid, br_type,
                           br_flags, br_rid, br_rmac, br_cost, br_bid, br_mac, br_poid,
                           br_msg / 256, br_max / 256, br_htime / 256, br_fd / 256)
                println("")
            }
        """
        stp = ("0 0 0 81 aa00000000020010 02:00:00:00:00:aa 102 "
               f"b200000000020080 {THEIRS} 8003 1 20 2 15")
        load = "./sockets udp ::1 ::1; ./tap greet; ./tap bridge"
        self.assert_lines(self.trace(script, load), f"""
            ipv6 10 {LOOPBACK6} 4001 {LOOPBACK6} 17 53
            ipv6 10 {LOOPBACK6} 4001 {LOOPBACK6} 17 54
            netfilter.arp.in arp 1 2048 6 4 1 {THEIRS} 10.9.0.2 00:00:00:00:00:00 10.9.0.1
            netfilter.arp.out arp 1 2048 6 4 2 {OURS} 10.9.0.1 {THEIRS} 10.9.0.2
            bridge tap0 42 38 {stp}
            bridge tap0 800 40
        """)

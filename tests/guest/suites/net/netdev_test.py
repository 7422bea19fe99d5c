# SPDX-License-Identifier: GPL-2.0-or-later
"""The netdev aliases, against a tap device and the loopback device."""

from .base import UDP, NetworkCase


class Netdev(NetworkCase):
    def test_devices_and_packets(self):
        script = """
            global asked
            probe netdev.register, netdev.unregister, netdev.open, netdev.close {
                println(pn(), " ", dev_name)
            }
            probe netdev.get_stats { if (dev_name == "lo") asked++ }
            probe netdev.change_mtu { printdln(" ", pn(), dev_name, old_mtu, new_mtu) }
            probe netdev.change_mac {
                printdln(" ", pn(), dev_name, mac_len, new_mac =~ "b2$" ? old_mac : "-", new_mac)
            }
            probe netdev.set_promiscuity { printdln(" ", pn(), dev_name, inc, enable, disable) }
            probe netdev.change_rx_flag { printdln(" ", pn(), dev_name, flags) }
            probe netdev.ioctl { if (cmd == 0x8922) println(pn(), " ", arg) }
            probe netdev.transmit, netdev.hard_transmit, netdev.rx, netdev.receive {
                if (length % 2) printdln(" ", pn(), dev_name, protocol, length, truesize > length)
            }
        """
        # Five bytes, with the headers of UDP, IP and, on the way out, Ethernet.
        self.assert_lines(self.trace_from_host(script, f"./tap manage; {UDP}"), """
            netdev.register tap0
            netdev.change_mac tap0 6 - 02:00:00:00:00:01
            netdev.ioctl tap0
            netdev.change_mtu tap0 1500 1400
            netdev.change_rx_flag tap0 4096
            netdev.open tap0
            netdev.change_mac tap0 6 02:00:00:00:00:01 02:00:00:00:00:b2
            netdev.set_promiscuity tap0 1 1 0
            netdev.change_rx_flag tap0 256
            netdev.set_promiscuity tap0 -1 0 1
            netdev.change_rx_flag tap0 256
            netdev.close tap0
            netdev.unregister tap0
            netdev.transmit lo 8 47 1
            netdev.hard_transmit lo 8 47 1
            netdev.rx lo 8 33 1
            netdev.receive lo 8 33 1
            asked=1
        """)

# SPDX-License-Identifier: GPL-2.0-or-later
"""Return probes deep in the idle loop, where RCU is off and so cannot keep a kretprobe alive."""

from dataclasses import replace

from tests.guest.harness.suite import GuestCase
from tests.guest.suites.safety.base import skipped
from tools.guests.guest import Guest

from .base import BUSY


class IdleLoop(GuestCase):
    targets = ("x86",)
    full_only = True

    def count_returns(self, function, bound=""):
        script = f"""global n probe kprobe.function("{function}").return{bound} {{ n++ }}
                     probe end {{ println(n) }}"""
        return self.tapvm(script, *BUSY, "-c", "sleep 1")

    def test_only_a_direct_call_sees_returns_and_the_others_count_them_as_missed(self):
        target = self.guest.target
        # Otherwise the CPU's model decides whether default_idle() is called.
        options = target.kernel_options + " idle=halt"
        with Guest(replace(target, kernel_options=options)) as self.guest:
            if self.kernel.version > (6, 1):  # These keep every probe out of that code.
                for function in ("arch_cpu_idle", "default_idle"):
                    self.assertIn("kprobe blacklist", self.count_returns(function).err)
                return
            if self.kernel.version >= (6, 0):
                self.assertGreater(int(self.output(self.count_returns("arch_cpu_idle"))), 0)
            for function, jumps in ("arch_cpu_idle", 0), ("default_idle", 1), ("default_idle", 0):
                with self.subTest(function=function, jumps=jumps):
                    self.guest.check(f"echo {jumps} > /proc/sys/debug/kprobes-optimization")
                    result = self.count_returns(function, ".maxactive(8)")
                    self.assertEqual((result.status, result.out), (0, "0\n"), result.err)
                    self.assertGreater(skipped(result), 0)

# SPDX-License-Identifier: GPL-2.0-or-later
"""The limits on time hold where the kernel distrusts its CPUs' clocks, as on many virtual machines.

There, local_clock() stands still once interrupts have been off for a tick.
"""

from dataclasses import replace

from tests.guest.harness.suite import GuestCase
from tools.guests.guest import Guest


class UnstableClock(GuestCase):
    targets = ("x86",)
    full_only = True

    def test_a_long_hit_and_a_greedy_script_are_stopped(self):
        target = self.guest.target
        options = target.kernel_options.replace("tsc=reliable", "tsc=unstable")
        with Guest(replace(target, kernel_options=options)) as self.guest:
            self.guest.check("dmesg | grep 'Unstable clock detected'")
            result = self.tapvm("probe timer.ms(1) { mdelay(10000); exit() }", "-g")
            self.assertIn("would keep its CPU for too long", result.err)
            # A fifth of a CPU, of which a tick in each hit would be under a tenth.
            result = self.tapvm("probe timer.ms(200) { mdelay(40) }", "-g", "-t", "-T", "30",
                                "-DSTP_OVERLOAD_THRESHOLD=100000000")
            self.assertIn("handlers took over 10% of a CPU", result.err)

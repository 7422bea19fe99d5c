# SPDX-License-Identifier: GPL-2.0-or-later
"""What the stress leaves behind. Tests run by name, so this comes after the others here."""

from tests.guest.harness.suite import GuestCase
from tools.guests import image


class Unload(GuestCase):
    targets = ("x86-debug",)
    full_only = True

    def test_nothing_has_leaked_and_lockdep_was_watching(self):
        self.guest.check("rmmod tapvm")
        self.addCleanup(self.guest.check, f"insmod {image.MODULE}")
        # An object is reported once it is five seconds old, and unchanged between two scans.
        result = self.guest.run("""cd /sys/kernel/debug && sleep 6 &&
                                   echo scan > kmemleak && echo scan > kmemleak && cat kmemleak""")
        self.assertEqual(self.output(result), "")
        self.assertRegex(self.guest.read("/proc/lockdep_stats").decode(), r"debug_locks: +1\n")

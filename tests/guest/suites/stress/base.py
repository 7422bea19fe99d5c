# SPDX-License-Identifier: GPL-2.0-or-later
"""Stress on two CPUs. In x86-debug, any report of the kernel's own checks fails the test."""

from tests.guest.suites.native.base import HIT
from tests.guest.suites.safety.base import SafetyCase

BUSY = ("-DSTP_NO_OVERLOAD", "-DMAXSKIPPED=100000000")
# Hit once by each of calls.c's calls.
CALL = HIT
ONLINE = "/sys/devices/system/cpu/cpu1/online"
EVERY_KIND = f"""
    global counts, times
    probe {CALL}, kernel.trace("sched_switch"), syscall.gettimeofday, timer.ms(5), timer.profile,
          perf.sw.cpu_clock.hz(100), netfilter.ipv4.local_out {{ counts[pn()]++ }}
    probe {CALL}.return, kprobe.function("hrtimer_nanosleep").return, syscall.gettimeofday.return {{
      times[@entry(cpu())] <<< gettimeofday_ns() - @entry(gettimeofday_ns())
    }}
    probe procfs("counts").read {{ foreach (name in counts) $value .= name }}
    probe timer.ms(50) {{
      foreach (c in times) printf("%d %d\\n", c, @count(times[c]))
      delete times
    }}"""


class StressCase(SafetyCase):
    targets = ("x86", "arm64")
    full_only = True

    @property
    def is_debug(self) -> bool:
        return self.guest.target.name == "x86-debug"

    def tearDown(self) -> None:
        self.assert_nothing_left()
        self.assert_still_counts()

    def under_load(self, commands: str) -> str:
        """Shell lines that run the commands while both CPUs make calls."""
        return f"""touch loaded
                   while [ -e loaded ]; do ./calls together 100; sleep 0.05; done & load=$!
                   ({commands}
                   ); status=$?; rm loaded; wait $load; exit $status"""

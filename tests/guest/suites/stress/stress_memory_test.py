# SPDX-License-Identifier: GPL-2.0-or-later
"""Scripts load and start while memory cannot be had."""

import collections
import re
from pathlib import Path

from tests.guest.suites.safety.base import CGROUP
from tools.building.fixtures import build_program
from tools.common.host import ROOT, say
from tools.guests.channel import KERNEL_FAULT

from .base import BUSY, CALL, EVERY_KIND, StressCase

# starve.c causes a hit of each of these, and of none of the others for sure.
CAUSED = (CALL, f"{CALL}.return", "syscall.gettimeofday", "syscall.gettimeofday.return",
          'kernel.trace("sys_enter")', 'procfs("file").read',
          'process("./starve").function("cause_events")',
          'process("./starve").function("cause_events").return')
OTHERS = ("timer.s(100)", "timer.profile", "perf.sw.page_faults", "netfilter.ipv4.local_out",
          'process("./starve").end')


class Shortage(StressCase):
    def test_a_load_runs_out_of_memory_at_every_stage(self):
        """As the limit rises, the arrays, then each CPU's ring, and at last all of it fits."""
        self.make_cgroup()
        self.compile(EVERY_KIND + " probe timer.ms(1) { exit() }", "-DMAXMAPENTRIES=40000", *BUSY)
        refused = set()
        for megabytes in range(16, 400, 6):
            result = self.in_cgroup(megabytes, "tapvm-run -b 8 program.tvm")
            if result.status == 0:
                break
            self.assertEqual(result.status, 1, result.err)
            refused.add(re.search(r"not enough memory for (.*) \(", result.err)[1])
        self.assertEqual(result.status, 0)
        self.assertGreater(len(refused), 1, refused)
        self.assertIn("oom_kill 0\n", self.guest.read(f"{CGROUP}/memory.events").decode())


class FailedAllocations(StressCase):
    needs = ("CONFIG_FAILSLAB", "CONFIG_FAIL_PAGE_ALLOC")

    def setUp(self):
        self.guest.put(build_program(self.guest.target, Path(__file__).parent / "starve.c",
                                     ("-O0", "-g", f"-I{ROOT}")))
        # These only widen what a task can ask to have failed.
        self.guest.check("""cd /sys/kernel/debug && echo 0 > fail_page_alloc/min-order &&
                            for each in fail_page_alloc/ignore-gfp-* failslab/ignore-gfp-wait
                            do echo N > $each; done &&
                            for each in fail*/verbose; do echo 2 > $each; done""")
        # Most of each try is spent waiting for grace periods.
        self.guest.check("echo 1 > /sys/kernel/rcu_expedited")
        self.addCleanup(self.guest.check, "echo 0 > /sys/kernel/rcu_expedited")
        # The kernel prints a call trace for each failure of its own, so the test reads the log.
        level = self.guest.read("/proc/sys/kernel/printk").split()[0].decode()
        self.addCleanup(self.guest.check, f"dmesg -n {level}")
        self.guest.check("dmesg -c && dmesg -n 1")

    def caused_sites(self, script):
        """As a mask. A system call has a second site, for 32-bit programs, which is not hit."""
        listing = self.output(self.tapvm(script, "-p3")).partition("site timer")[0]
        sites = re.findall(r"^site .*", listing, re.MULTILINE)
        numbers = [number for number, site in enumerate(sites) if " spread 1 " not in site]
        self.assertEqual(len(numbers), len(CAUSED), sites)
        return sum(1 << number for number in numbers)

    def test_each_allocation_of_a_load_and_a_start_fails_in_turn(self):
        handler = "{ counts[cpu()]++; sizes <<< strlen(execname()) }"
        script = f"""global counts, sizes
                     probe {", ".join(CAUSED + OTHERS)} {handler}
                     probe end {{ foreach (c in counts) println(@count(sizes)) }}"""
        caused = self.caused_sites(script)
        # The reserve of an array that grows would be thousands more pages to fail.
        self.compile(script, "-DMAXMAPENTRIES=2048")
        lines = self.output(self.guest.run("./starve program.tvm", timeout=3600)).splitlines()
        log = self.guest.read("kernel.log")
        self.assertNotRegex(log.replace(b"Call Trace", b""), KERNEL_FAULT)
        outcomes = collections.Counter()
        for line in lines:
            if sites := re.fullmatch(r"ran (\w+) (\w+)", line):
                hit, refused = (int(mask, 16) for mask in sites.groups())
                self.assertEqual((hit | refused) & caused, caused, f"lost in silence: {line}")
                outcomes["refused a site" if refused else "ran"] += 1
            else:
                self.assertRegex(line, "memory|Bad address")
                outcomes["refused the script"] += 1
        say(f"{len(lines) - 1} allocations failed: {dict(outcomes)}")
        self.assertRegex(lines[-1], r"^ran \w+ 0$")
        self.assertEqual(len(outcomes), 3, outcomes)

# SPDX-License-Identifier: GPL-2.0-or-later
"""Locks, rings, per-CPU globals and growth, on CPUs that run at the same instant."""

import re

from tests.guest.harness.suite import GuestCase
from tests.guest.suites.arrays.growth_test import BURST
from tests.threads.check import SCRIPTS, records_of, text_of
from tools.building.fixtures import build_program

HITS = 100000
SECOND_CPU = "/sys/devices/system/cpu/cpu1/online"


class ParallelCpus(GuestCase):
    """QEMU can run stale code on one CPU after another has patched it, so only one arms probes."""

    targets = ("x86", "arm64")
    needs = ("CONFIG_HOTPLUG_CPU", "CONFIG_TRACEPOINTS")
    parallel = True
    full_only = True

    @classmethod
    def prepare(cls, guest):
        guest.put(build_program(guest.target, BURST))
        guest.check(f"echo 0 > {SECOND_CPU}")

    def run_scripts(self, engine):
        command = f"sh -c 'echo 1 > {SECOND_CPU} && ./burst {HITS} && echo 0 > {SECOND_CPU}'"
        for script in SCRIPTS:
            with self.subTest(script.name):
                text = text_of(script, "syscall.getpgid", "timer.ms(1)").replace("$1", str(HITS))
                result = self.tapvm(text, f"--engine={engine}", "-DSTP_NO_OVERLOAD", "-s", "64",
                                    "-c", command)
                lines = self.output(result).splitlines()
                self.assertEqual(len(lines), records_of(script, HITS))
                self.assertTrue(all(re.fullmatch(f"a line .* {HITS}", line) for line in set(lines)))

    def test_the_interpreter(self):
        self.run_scripts("interpreter")

    def test_the_jit(self):
        self.run_scripts("jit")

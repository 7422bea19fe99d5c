# SPDX-License-Identifier: GPL-2.0-or-later
"""What the tests of the whole path, from script to kernel to output, have in common."""

import shlex
from pathlib import Path

from tests.guest.harness.suite import GuestCase
from tools.building.fixtures import build_program
from tools.guests.guest import Guest

HERE = Path(__file__).parent
# Called once by each of calls.c's gettimeofday calls. Later schedulers call the first too.
CALLED, CALLED_LATER = "ktime_get_real_ts64", "__x64_sys_gettimeofday"
EITHER_CALLED = f"({CALLED}|{CALLED_LATER})"
HIT = f'kernel.function(%( kernel_v >= "7" %? "{CALLED_LATER}" %: "{CALLED}" %))'
COUNT = f"global n; probe {HIT} {{ if (pid() == target()) n++ }} probe end {{ println(n) }}"


def in_background(name: str, script: str, *options: str) -> str:
    """Shell lines that start tapvm and wait until its probes are armed.

    Its process id is left in $NAME, and its output goes to NAME.out and NAME.err.
    """
    return f"""
        : > {name}.err
        tapvm -v {shlex.join(options)} -e {shlex.quote(script)} > {name}.out 2> {name}.err &
        {name}=$!
        until grep -q 'starting run' {name}.err; do
            kill -0 ${name} || {{ cat {name}.err >&2; exit 99; }}
            sleep 0.1
        done
    """


class SystemCase(GuestCase):
    @classmethod
    def prepare(cls, guest: Guest) -> None:
        guest.put(build_program(guest.target, HERE / "calls.c"))

    def assert_nothing_left(self) -> None:
        """No probe is attached, and nothing keeps the module from unloading."""
        left = self.guest.run("cat /sys/kernel/debug/kprobes/list /sys/module/tapvm/refcnt")
        self.assertEqual(self.output(left), "0\n")

    def assert_still_counts(self) -> None:
        self.assertEqual(self.output(self.tapvm(COUNT, "-c", "./calls alone 7")), "7\n")

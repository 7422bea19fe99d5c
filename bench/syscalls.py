# SPDX-License-Identifier: GPL-2.0-or-later
"""What it costs the N800 to compile and arm a script that probes every system call."""

import shlex

from bench.startup import N800, USAGE
from bench.table import print_table, verdict
from tests.guest.harness import fixtures
from tests.guest.harness.guest import Guest

GOAL = 300
# Only the first has the goal. None prints, so the command's own calls cost next to nothing.
SCRIPTS = {
    "syscall.*": "global n probe syscall.* { n++ }",
    "syscall.*, by name": "global n probe syscall.* { n[name]++ }",
    "syscall.*, with argstr and retstr": "global last probe syscall.* { last = name . argstr } "
                                         "probe syscall.*.return { last = retstr }",
    "syscall_any, by name": "global n probe syscall_any { n[name]++ }",
    "syscall.openat, with argstr": "global last probe syscall.openat { last = argstr }",
}


def report_device() -> None:
    rows: list[list[str]] = []
    program = fixtures.build_program(N800, USAGE)
    with Guest(N800.name, icount=True, bare=True, put=[program]) as guest:
        for name, script in SCRIPTS.items():
            printed = guest.check(f"./usage tapvm -c /bin/true -e {shlex.quote(script)}").out
            seconds, peak_kb = map(float, printed.split()[-2:])
            judged = ["", ""] if rows else [str(GOAL), verdict(seconds * 1000, GOAL)]
            rows.append([name, f"{peak_kb / 1024:.1f}", f"{seconds * 1000:.1f}", *judged])
    print("n800: system call probes, compiled on the device without an index, from start to exit.")
    print_table(["", "peak MB", "million instructions", "goal", ""], rows)

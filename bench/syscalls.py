# SPDX-License-Identifier: GPL-2.0-or-later
"""What it costs the N800 to compile and arm a script that probes every system call."""

import shlex

from bench.results import Figure, Table
from bench.workload import USAGE, usage_in
from tools.building import fixtures
from tools.common.targets import TARGETS
from tools.guests.guest import Guest

GOAL = 300
# Only the first has the goal. None prints, so the command's own calls cost next to nothing.
SCRIPTS = {
    "`syscall.*`": "global n probe syscall.* { n++ }",
    "`syscall.*`, by name": "global n probe syscall.* { n[name]++ }",
    "`syscall.*`, with argstr and retstr": "global last probe syscall.* { last = name . argstr } "
                                           "probe syscall.*.return { last = retstr }",
    "`syscall_any`, by name": "global n probe syscall_any { n[name]++ }",
    "`syscall.openat`, with argstr": "global last probe syscall.openat { last = argstr }",
}


def on_device() -> Table:
    table = Table("syscalls-n800", "System call probes on the N800, from start to exit", "",
                  "Probes", note="They are compiled on the device, without an index.")
    program = fixtures.build_program(TARGETS["n800"], USAGE)
    with Guest("n800", icount=True, bare=True, put=[program]) as guest:
        for name, script in SCRIPTS.items():
            printed = guest.check(f"./usage tapvm -c /bin/true -e {shlex.quote(script)}").out
            seconds, peak_kb = usage_in(printed)
            goal = None if table.rows else GOAL
            table.add(name, "Million instructions", Figure(seconds * 1000).at_most(goal))
            table.add(name, "Peak MB", Figure(peak_kb / 1024))
    return table

# SPDX-License-Identifier: GPL-2.0-or-later
"""The bound on the memory that unwind tables take in the kernel."""

import shlex

from tests.guest.suites.safety.base import SafetyCase

from .base import build, names

SCRIPT = """probe syscall.getppid {
    if (execname() == "roomy") { print_ubacktrace_brief(); println() } }"""
COPIES = 40


class Room(SafetyCase):
    targets = ("x86",)
    needs = ("CONFIG_MEMCG", "CONFIG_TRACEPOINTS", "!CONFIG_KASAN")
    full_only = True

    def test_tables_that_are_out_of_use_make_way_for_new_ones(self):
        self.make_cgroup()
        build(self.guest, "roomy", "-O2", "-static")
        self.guest.check(f"for n in $(seq {COPIES}); do mkdir copy$n; cp roomy copy$n; done")
        self.addCleanup(self.guest.check, "rm -r copy[0-9]*")
        self.guest.write("each.sh", "for n in copy[0-9]* copy1; do $n/roomy; sleep 0.5; done")
        self.compile(SCRIPT, "-s", "1")
        command = f"tapvm-run -v program.tvm -c {shlex.quote('sh each.sh')}"
        self.guest.check(command)  # The guest's cache is in memory, and must not fill the cgroup.
        # The cgroup leaves about 1 MB for tables, and each copy's takes over 50 KB.
        result = self.in_cgroup(12, command)
        stacks = result.out.strip().split("\n\n")
        self.assertEqual([names(stack)[-1] for stack in stacks], ["_start"] * (COPIES + 1),
                         result.err)
        self.assertEqual(result.err.count("Read the tables of /work/copy1/roomy."), 2, result.err)

# SPDX-License-Identifier: GPL-2.0-or-later
"""kernel.data"""

from .base import EventCase, KnownCase


class Watchpoints(KnownCase):
    """No two watches overlap, since QEMU reports only the first that an access meets."""

    targets = ("x86",)

    def address(self):
        return int(self.guest.check("grep -w known_words /proc/kallsyms").out.split()[0], 16)

    def count(self, points):
        return self.during(f"global n probe {points} {{ n++ }} probe end {{ println(n) }}",
                           "echo t > /proc/known")

    def test_a_write_is_seen_with_its_place_and_value(self):
        at = hex(self.address())
        script = f'probe kernel.data({at}).write {{ printdln(" ", probefunc(), kernel_int({at})) }}'
        self.assertEqual(self.output(self.during(script, "echo t > /proc/known")).splitlines(),
                         ["known_touch 11", "known_touch 12", "known_touch 13"])

    def test_reads_and_lengths(self):
        point = f"kernel.data({self.address():#x})"
        self.assertEqual(self.output(self.count(f"{point}.rw")), "5\n")
        self.assertEqual(self.output(self.count(f"{point}.length(7).write")), "4\n")

    def test_a_variable_by_name(self):
        script = 'probe kernel.data("vm_swappiness").write { println(@var("vm_swappiness")) }'
        result = self.during(script, "for n in 17 60; do echo $n > /proc/sys/vm/swappiness; done")
        self.assertEqual(self.output(result), "17\n60\n")

    def test_one_watch_too_many_is_reported_and_the_rest_work(self):
        at = self.address()
        result = self.count(", ".join(f"kernel.data({at + 4 * i:#x}).write" for i in range(5)))
        self.assertEqual(result.out, "4\n")
        self.assertEqual(result.err.count("debug registers are all in use"), 1, result.err)


class NoWatchpoints(EventCase):
    targets = ("arm", "arm64", "riscv")

    def test_the_compiler_says_so(self):
        result = self.tapvm('probe kernel.data("jiffies").write { exit() }')
        self.assertEqual(result.status, 1)
        self.assertRegex(result.err, "kernel.data probes are not supported on (arm|riscv)")

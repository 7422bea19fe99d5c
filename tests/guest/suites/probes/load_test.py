# SPDX-License-Identifier: GPL-2.0-or-later
"""What is missed, skipped or cut under load is accounted for."""

import re
import shlex

from .fixture import FixtureCase, play
from tests.guest.suites.system.base import in_background


class Load(FixtureCase):
    NAPS = """global a, b
              probe FIX.function("nap").call { a++ }
              probe FIX.function("nap").return%s { b++ }
              probe end { printf("%%d %%d\\n", a, b) }"""

    def test_missed_returns_are_reported(self):
        result = self.trace("symbols", self.NAPS % ".maxactive(50)", play("naps"))
        self.assertEqual(result.out, "200 50\n")
        self.assertRegex(result.err, r"\b150\b")
        self.assertIn("nap", result.err)

    def test_two_hundred_sleepers_all_return(self):
        result = self.trace("symbols", self.NAPS % ".maxactive(200)", play("naps"))
        self.assertEqual(self.output(result), "200 200\n")

    def test_the_default_misses_no_return(self):
        self.assertEqual(self.output(self.trace("symbols", self.NAPS % "", play("naps"))),
                         "200 200\n")

    def test_long_strings_are_whole_or_reported_as_cut(self):
        script = 'probe FIX.function("path") { println(strlen(kernel_string($s))) }'
        result = self.trace("btf", script, play("string"), "-DMAXSTRINGLEN=1024")
        self.assertEqual(self.output(result), "900\n")
        result = self.trace("btf", script, play("string"), "-DMAXSTRINGLEN=256")
        self.assertEqual((result.status, result.out), (0, "255\n"))
        self.assertIn("MAXSTRINGLEN", result.err)


class HeavyLoad(FixtureCase):
    full_only = True
    MANY = 'global n probe FIX.function("f_*") { n++ } probe end { println(n) }'

    def probes_left(self):
        return self.guest.check("cat /sys/kernel/debug/kprobes/list").out

    def test_hits_and_skips_add_up(self):
        script = 'global n probe FIX.function("tick") { n++ } probe end { println(n) }'
        result = self.trace("symbols", script, play("ticks"), "-DSTP_NO_OVERLOAD")
        skipped = re.search(r"skipped probes: (\d+)", result.err)
        self.assertEqual(int(result.out) + (int(skipped[1]) if skipped else 0), 1000000, result.err)

    def test_two_thousand_probes_come_and_go(self):
        """Each call that is watched costs a grace period, or a pass over every function."""
        watched = """probe kprobe.function("unregister_kprobes"),
                           kprobe.function("unregister_kretprobes") { println(int_arg(2)) }
                     probe kprobe.function("ftrace_set_filter_ip")? { println("one by one") }"""
        # The pool of calls in flight starts with two kretprobes of its own.
        for suffix, pool in (("", []), (".return", ["2"])):
            with self.subTest(suffix=suffix):
                script = self.MANY.replace(") { n++", f"){suffix} {{ n++")
                self.assertEqual(self.install("symbols", script), "")
                result = self.guest.run(in_background("watcher", watched) + f"""
                    tapvm-run -c {shlex.quote(f"sh -c {shlex.quote(play('many'))}")} trace.tvm
                    kill $watcher; wait; cat watcher.out""", timeout=1200)
                self.assertEqual(self.output(result).split(), ["2000", "2000", *pool],
                                 "hits, then each batch")
                self.assertEqual(self.probes_left(), "")

    def test_an_interrupt_while_attaching_leaves_no_probe(self):
        self.install("symbols", self.MANY)
        result = self.guest.run("""tapvm-run trace.tvm & loader=$!
                                   until grep -q . /sys/kernel/debug/kprobes/list; do :; done
                                   kill -TERM $loader; wait $loader""")
        self.assertIn("interrupted before all probes", result.err)
        self.assertEqual(self.probes_left(), "")

    def test_probing_lock_functions_never_hangs(self):
        self.install("symbols", """
            global a, b
            probe kernel.function("*spin_lock*")?, kernel.function("*mutex_lock*") {
              a[cpu()]++; b[cpu()]++
            }
            probe timer.ms(1) { b[cpu()]++; a[cpu()]++ }
            probe timer.s(2) { exit() }
            probe end {
              foreach (c in a) { n += a[c]; if (a[c] != b[c]) torn++ }
              println(n > 0, torn)
            }
            """, "-DSTP_NO_OVERLOAD", "-DMAXSKIPPED=100000000")
        result = self.run_installed("while [ -d /proc/$PPID ]; do ls /proc > /dev/null; done")
        self.assertEqual(result.out, "10\n", result.err)

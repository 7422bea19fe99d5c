# SPDX-License-Identifier: GPL-2.0-or-later
"""The benchmark kit, where there is only busybox and tapvm, and the budgets that are not timed."""

from bench import scripts, startup
from bench.device.kit import Subjects
from bench.results import Failure
from tests.guest.harness.suite import GuestCase
from tools.common.host import DevError


class Kit(GuestCase):
    targets = ("n800",)
    bare = True
    icount = True

    def rows(self, subjects, *options, **plan):
        table = scripts.run_in(self.guest, scripts.Plan(subjects, **plan),
                               ["-n", "2000", "-r", "1", *options])
        return table.rows

    def one(self, snippet, *options):
        rows = self.rows(Subjects(snippets=[snippet]), *options, threads="1", transports="stream",
                         sinks="null")
        return rows["snippet-1: stream to /dev/null"]["1 thread"]

    def test_more_work_counts_more_instructions(self):
        rows = self.rows(Subjects(snippets=["println(tid())"], raw=[""]))
        raw = rows.pop("raw-1: raw kprobe")
        self.assertEqual(list(rows), [f"snippet-1: {mode} to {place}" for mode in ("stream", "bulk")
                                      for place in ("a file", "/dev/null")])
        for column in ("1 thread", "2 threads"):
            self.assertGreater(raw[column].value, 50)
            for cells in rows.values():
                self.assertGreater(cells[column].value, raw[column].value + 100)
        self.assertEqual(self.guest.run("grep raw_probe /proc/modules").out, "")

    def test_a_run_that_would_seem_cheap_has_no_figure(self):
        self.assertEqual(self.one("exit()"), Failure("the script ended before the calls did"))
        self.assertIn("ERROR: oops", self.one('error("oops")').reason)
        too_much = 'for (i = 0; i < 6000; i++) print(sprintf("%200d", i))'
        self.assertIn("dropped the output of 1 hit",
                      self.one(too_much, "-a", "-s 1 -DMAXACTION=1000000", "-n", "1").reason)

    def test_a_script_that_outruns_the_reader_is_paced(self):
        # These fields cost far more to draw than to record, and one burst of them fits the buffer.
        snippet = 'for (i = 1; i < 100; i++) printf("%#o", -i)'
        plan = scripts.Plan(Subjects(snippets=[snippet]), "1", "stream", "null")
        table = scripts.run_in(self.guest, plan, ["-n", "4000", "-r", "1", "-a", "-s 1"])
        self.assertFalse(table.failed, table)
        self.assertIn("calls: snippet-1: stream to /dev/null", table.note)

    def test_a_bad_script_is_located(self):
        with self.assertRaisesRegex(DevError, r"snippet-1\.st:1:"):
            self.one("x = = 1")


class Sizes(GuestCase):
    targets = ("n800",)
    bare = True
    icount = True  # To share the guest of Kit

    def test_what_is_put_on_the_device_fits_its_budget(self):
        for what, size, budget in startup.sizes_on_device():
            with self.subTest(what):
                self.assertLessEqual(size, budget)

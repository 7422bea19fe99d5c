# SPDX-License-Identifier: GPL-2.0-or-later
"""The programs of the N800 study do their work, and the four-tapset script sees it."""

from bench.study import micro, screen
from bench.study.tracing import Benchmark
from tests.guest.harness.suite import GuestCase
from tools.building.fixtures import build_program
from tools.common.host import DevError


class Study(GuestCase):
    targets = ("n800",)
    icount = True

    @classmethod
    def prepare(cls, guest):
        cls.program = build_program(guest.target, screen.PROGRAMS / "processes.c")
        guest.put(cls.program)

    def test_every_process_event_is_logged(self):
        session = Benchmark(self.guest, self.program, rounds=4, runs=2).traced("interpreter")
        self.assertEqual((session.dropped, len(session.runs)), (0, 2))
        for run in session.runs:
            # In a round, three children are made, start, exit and are released. One of them begins
            # and completes an exec.
            self.assertEqual(run.events["process"], 4 * (3 * 4 + 2))
            self.assertEqual(set(run.events), {"vm", "process", "signal", "syscall"})
        self.assertGreaterEqual(session.fired["process"], 5 * (3 * 4 + 2))  # One round warms up.
        self.assertNotIn("processes-", self.guest.check("ls").out)

    def test_a_bad_count_is_refused(self):
        for count in ("0", "-1", "1x", "99999999999"):
            result = self.guest.run(f"./processes {count}")
            self.assertEqual((result.status, result.out), (2, ""))
            self.assertIn(f"ROUNDS must be a whole number from 1 to 2147483647, not '{count}'",
                          result.err)

    def test_the_profiler_takes_samples(self):
        with self.assertRaisesRegex(DevError, r"read [1-9]\d+ samples and lost 0,"):
            with micro.sampling(self.guest, least_samples=1e9):
                self.guest.check("./processes 5")


class Widgets(GuestCase):
    targets = ("workstation",)
    full_only = True

    def test_ten_widgets_are_drawn(self):
        program = screen.build_widgets()
        with screen.x_server(self.guest):
            # The program fails if a round leaves its widget undrawn.
            session = Benchmark(self.guest, program, 3, 1, screen.ENVIRONMENT).unprobed()
        self.assertEqual(len(session.runs[0].tests), 10)
        result = self.guest.run("./widgets 1")
        self.assertEqual(result.status, 1)
        self.assertIn("set DISPLAY", result.err)

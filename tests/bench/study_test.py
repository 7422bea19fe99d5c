# SPDX-License-Identifier: GPL-2.0-or-later
"""How the study's system benchmark is read, and judged."""

import unittest
from collections import Counter

from bench.results import Failure
from bench.study import tables
from bench.study.runs import Run, Session, parse_counts
from tools.common.host import DevError

TRACE = b"signal\nvm\nvm\nsyscall\nprocess\n"


def report(start, end):
    return (f"  40 Entry\n  55 Add text\n 100 CPU time of all processes\n"
            f"   5 CPU time of the parent\n{start} First byte of the trace\n"
            f"{end} End of the trace\n\n")


def session(*totals, reader=0):
    return Session([Run({"Entry": total}, total, reader, Counter(vm=6, syscall=4))
                    for total in totals], dropped=0, skipped=0)


class Reading(unittest.TestCase):
    def test_a_run_has_only_its_own_lines(self):
        first, second = Session.parse(report(7, 21) + report(21, 29), TRACE, "").runs
        self.assertEqual(first, Run({"Entry": 40, "Add text": 55}, 100, 5,
                                    Counter(vm=2, syscall=1)))
        self.assertEqual(second.events, Counter(process=1))

    def test_a_garbled_line_beside_a_loss_is_left_out(self):
        run, = Session.parse(report(1, 10), TRACE, "There were 2 transport failures.").runs
        self.assertEqual(run.events, Counter(vm=1))

    def test_counts(self):
        self.assertEqual(parse_counts(b"vm 12\nsignal 3\n"), Counter(vm=12, signal=3))
        with self.assertRaisesRegex(DevError, "gave no counts"):
            parse_counts(b"")

    def test_losses_in_either_tracers_words(self):
        for warnings, losses in {
            "": (0, 0),
            "WARNING: dropped the output of 1 hit, as the buffer was full\n": (1, 0),
            "WARNING: There were 307 transport failures.\n"
            "WARNING: Number of errors: 0, skipped probes: 12\n": (307, 12),
        }.items():
            parsed = Session.parse(report(0, 0), TRACE, warnings)
            self.assertEqual((parsed.dropped, parsed.skipped), losses)

    def test_damage_is_an_error(self):
        for text, complaint in {"": "lacks 'CPU time of all", report(0, 30): "had 30 bytes",
                                report(1, 7): "does not log: 'ignal'"}.items():
            with self.assertRaisesRegex(DevError, complaint):
                Session.parse(text, TRACE, "")


class Judging(unittest.TestCase):
    def rows(self, **outcomes):
        return tables.summary("name", "Title", session(990, 1000, 1200), outcomes).rows

    def test_the_goal_is_a_third_of_systemtaps_added_cost(self):
        rows = self.rows(interpreter=session(1210), jit=session(1190, reader=10),
                         systemtap=session(1600, reader=300))
        self.assertEqual({name: (cell.value, cell.missed)
                          for name, cell in rows["Added, %"].items()},
                         {"Interpreter": (21, True), "JIT": (19, False), "SystemTap": (60, False)})
        aside = rows["Added, reader aside, %"]["JIT"]
        self.assertEqual((aside.value, aside.goal.limit), (18, 10))
        self.assertEqual(rows["Lines of `vm`"]["JIT"].value, 6)

    def test_a_failed_peer_sets_no_goal(self):
        rows = self.rows(jit=session(1190), systemtap=Failure("no module"))
        self.assertIsNone(rows["Added, %"]["JIT"].goal)
        self.assertEqual(rows[tables.TOTAL]["SystemTap"], Failure("no module"))

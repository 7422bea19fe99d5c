# SPDX-License-Identifier: GPL-2.0-or-later
"""Sets a system benchmark's sessions side by side."""

import statistics
from collections.abc import Callable, Mapping

from bench.measurement import ENGINES, LABELS
from bench.results import Chart, Failure, Figure, Table
from bench.study.runs import WORDS, Run, Session

GOAL = 1 / 3  # Of SystemTap's added cost
UNPROBED = "Unprobed"
TOTAL = "Million instructions"

Outcomes = Mapping[str, Session | Failure]  # By tracer


def summary(name: str, title: str, unprobed: Session, outcomes: Outcomes) -> Table:
    table = Table(name, title, "", note="Lines are those of one run. Losses are those of all "
                  "runs, and events those of one; both include the program's start.")
    baseline = statistics.median(run.total for run in unprobed.runs)
    costs: dict[str, Callable[[Run], float]] = {
        "Added, %": lambda run: 100 * (run.total - baseline) / baseline,
        "Added, reader aside, %": lambda run: 100 * (run.total - run.reader - baseline) / baseline,
    }
    peer = outcomes.get("systemtap")
    table.add(TOTAL, UNPROBED, _figure(unprobed, lambda run: run.total / 1e6))
    for tracer, session in outcomes.items():
        column = LABELS[tracer]
        if isinstance(session, Failure):
            table.add(TOTAL, column, session)
            continue
        table.add(TOTAL, column, _figure(session, lambda run: run.total / 1e6))
        for row, cost in costs.items():
            goal = None
            if tracer in ENGINES and isinstance(peer, Session):
                goal = GOAL * _figure(peer, cost).value
            table.add(row, column, _figure(session, cost).at_most(goal))
        for word in WORDS:
            table.add(f"Lines of `{word}`", column, _figure(session, lambda run: run.events[word]))
        table.add("Losses reported", column, Figure(session.dropped))
        table.add("Hits skipped", column, Figure(session.skipped))
        for word in WORDS:
            table.add(f"Events of `{word}`", column, Figure(session.fired[word]))
    return table


def by_test(name: str, title: str, unprobed: Session, outcomes: Outcomes) -> Table:
    table = Table(name, title, "million instructions", "Test", Chart.BARS)
    sessions = {LABELS[tracer]: outcome for tracer, outcome in outcomes.items()
                if isinstance(outcome, Session)}
    for column, session in {UNPROBED: unprobed, **sessions}.items():
        for test in session.runs[0].tests:
            table.add(test, column, _figure(session, lambda run: run.tests[test] / 1e6))
    return table


def _figure(session: Session, read: Callable[[Run], float]) -> Figure:
    return Figure.of([read(run) for run in session.runs])

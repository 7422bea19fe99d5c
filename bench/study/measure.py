# SPDX-License-Identifier: GPL-2.0-or-later
"""The system benchmark of the 2008 study of SystemTap on the Nokia N800, under the interpreter."""

from collections.abc import Iterator

from bench.measurement import Measurement, Selection
from bench.results import Table
from bench.study import screen, tables
from bench.study.tracing import Benchmark
from tests.guest.harness.guest import Guest
from tests.guest.harness.host import DevError

ROUNDS = 10
RUNS = 3


def _measure(selection: Selection) -> Iterator[Table]:
    if "x86" not in selection.targets or "interpreter" not in selection.tracers:
        if MEASUREMENT.name in selection.names:
            raise DevError("widgets measures only the interpreter, on x86; ask for those too")
        return
    program, rounds = screen.build_widgets(), selection.rounds or ROUNDS
    with Guest("x86", icount=True, bare=True, optimized=True) as guest, screen.x_server(guest):
        benchmark = Benchmark(guest, program, rounds, RUNS, screen.ENVIRONMENT)
        unprobed = benchmark.unprobed()
        outcomes = {"interpreter": benchmark.traced("interpreter")}
    yield tables.summary("study-widgets", f"{rounds} rounds of ten widget tests on x86", unprobed,
                         outcomes)


MEASUREMENT = Measurement("widgets", "GTK widget tests under a script that logs four tapsets",
                          _measure)

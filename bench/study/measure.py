# SPDX-License-Identifier: GPL-2.0-or-later
"""Reruns the 2008 study of SystemTap on the Nokia N800."""

from collections.abc import Iterator

from bench.measurement import Measurement, Selection
from bench.results import Failure, Table
from bench.study import micro, screen, tables
from bench.study.runs import Session
from bench.study.tracing import Benchmark
from tools.building import fixtures
from tools.common.host import DevError, say
from tools.guests.channel import GuestFault
from tools.guests.guest import PARTS, Guest

ROUNDS = 10
RUNS = 3


def _micro(selection: Selection) -> Iterator[Table]:
    yield micro.measure(selection)


def _widgets(selection: Selection) -> Iterator[Table]:
    program, rounds = screen.build_widgets(), selection.rounds or ROUNDS
    with _guest("x86", selection) as guest, screen.x_server(guest):
        yield from _compare("study-widgets", f"{rounds} rounds of ten widget tests on x86",
                            Benchmark(guest, program, rounds, RUNS, screen.ENVIRONMENT), selection)


def _processes(selection: Selection) -> Iterator[Table]:
    rounds = selection.rounds or ROUNDS
    with _guest("n800", selection) as guest:
        program = fixtures.build_program(guest.target, screen.PROGRAMS / "processes.c")
        yield from _compare("study-processes",
                            f"{rounds} rounds of process and file tests on the N800",
                            Benchmark(guest, program, rounds, RUNS), selection)


def _guest(target: str, selection: Selection) -> Guest:
    return Guest(target, icount=True, bare=True, optimized=True,
                 without=() if selection.engines else PARTS)


def _compare(name: str, title: str, benchmark: Benchmark, selection: Selection) -> Iterator[Table]:
    unprobed = benchmark.unprobed()
    outcomes: dict[str, Session | Failure] = {}
    for tracer in selection.engines_and_systemtap:
        say(f"{name}: {tracer}")
        try:
            outcomes[tracer] = benchmark.traced(tracer)
        except GuestFault:
            raise
        except DevError as error:
            say(f"{name}: {tracer} failed: {error}")
            outcomes[tracer] = Failure(str(error))
    yield tables.summary(name, title, unprobed, outcomes)
    yield tables.by_test(f"{name}-tests", title, unprobed, outcomes)


# Each part, with its guest.
_PARTS = {"micro": ("n800", _micro), "widgets": ("x86", _widgets),
          "processes": ("n800", _processes)}


def _measure(selection: Selection) -> Iterator[Table]:
    for name in selection.among(_PARTS):
        target, measure = _PARTS[name]
        if target in selection.targets:
            yield from measure(selection)
        elif name in selection.names:
            raise DevError(f"--only {name} runs in the {target} guest; add --target {target}")


MEASUREMENT = Measurement("study", "the 2008 study of SystemTap on the N800, rerun", _measure,
                          tuple(_PARTS))

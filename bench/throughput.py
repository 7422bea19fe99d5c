# SPDX-License-Identifier: GPL-2.0-or-later
"""Sustained output: the most lines a second that reach a file with none lost."""

import math
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from bench import paced
from bench.measurement import LABELS, Measurement, Selection, attempt
from bench.results import Cell, Chart, Figure, Table
from tools.common.host import DevError, say
from tools.guests.guest import Guest
from tools.peers import systemtap

HANDLER = r'printf("%d %6d %s\n", local_clock_ns(), tid(), execname())'
TRANSPORTS = {"stream": (), "bulk": ("-b",)}  # Both compilers take these options.
BUFFER_MB = 4
TRIAL_MS = 250
LEAST_RATE = 1000
REFINEMENTS = 3  # Each halves the gap, which starts as a factor of two.
GOAL = 2


@dataclass(frozen=True)
class Trial:
    rate: float  # Lines a second, as achieved
    lossless: bool


@dataclass(frozen=True)
class Limit:
    kept: float  # The highest rate at which nothing was lost
    bound: float  # The lowest at which something was, or `kept` if that was flat out


def find_limit(run: Callable[[int], Trial]) -> Limit:
    """`run` takes the rate to offer, or 0 for as much as the CPU allows."""
    trial = run(0)
    low = high = trial.rate
    while not trial.lossless:
        low, high = low / 2, low
        if low < LEAST_RATE:
            raise DevError(f"it lost lines even at {high:.0f} a second")
        trial = run(round(low))
    kept = trial.rate
    for _ in range(REFINEMENTS if low < high else 0):
        middle = math.sqrt(low * high)
        trial = run(round(middle))
        if trial.lossless:
            low, kept = middle, max(kept, trial.rate)
        else:
            high = middle
    return Limit(kept, high)


def _trial(guest: Guest, tracer: str, rate: int) -> Trial:
    # SystemTap turns kprobe optimization off, for everyone.
    guest.check("rm -f result trace*; echo 1 > /proc/sys/debug/kprobes-optimization")
    # A loss may or may not change the status, so the files decide.
    result = guest.run(f"{tracer} -o trace -c '{paced.command(rate, TRIAL_MS)}'; test -s result",
                       timeout=900)
    if result.status != 0:
        raise DevError(f"the calls were not made: {result.err.strip()}")
    calls, lines = paced.take_result(guest), paced.take_lines(guest, "trace*")
    trial = Trial(calls.count / calls.nanoseconds * 1e9, lines == calls.count)
    say(f"{guest.target.name} {tracer.split()[0]}: {lines} of {calls.count} lines "
        f"at {trial.rate:.0f} a second")
    return trial


def _script(guest: Guest) -> str:
    return f"probe {paced.probe_point(guest)} {{ {HANDLER} }}"


def _tapvm(guest: Guest, transport: str) -> Cell:
    command = ["tapvm", *TRANSPORTS[transport], "-s", str(BUFFER_MB), "-e", _script(guest)]
    return Figure(find_limit(partial(_trial, guest, shlex.join(command))).kept)


def _systemtap(guest: Guest, transport: str) -> Cell:
    module = systemtap.build_module(guest.target, _script(guest), TRANSPORTS[transport])
    guest.put(module)
    limit = find_limit(partial(_trial, guest, f"staprun -b {BUFFER_MB} ./{module.name}"))
    return Figure(limit.kept, (limit.kept, limit.bound))


def _measure(selection: Selection) -> Iterator[Table]:
    if not selection.engines:
        return
    with_peer = "systemtap" in selection.tracers
    table = Table("throughput", "Sustained output without loss", "lines a second",
                  "Guest and transport", Chart.LOG_BARS,
                  note="SystemTap's spread ends at the lowest rate at which it lost lines, and the "
                  f"goal is {GOAL} times that.")
    for target in selection.targets:
        with Guest(target, icount=True, bare=True, optimized=True) as guest:
            paced.install(guest)
            if with_peer:
                systemtap.add_staprun(guest)
            for transport in TRANSPORTS:
                row = f"{target}, {transport}"
                ours = attempt(f"{row} tapvm", partial(_tapvm, guest, transport))
                table.add(row, "tapvm", ours)
                if not with_peer:
                    continue
                theirs = attempt(f"{row} systemtap", partial(_systemtap, guest, transport))
                table.add(row, LABELS["systemtap"], theirs)
                if isinstance(ours, Figure) and isinstance(theirs, Figure):
                    table.add(row, "tapvm", ours.at_least(GOAL * theirs.spread[1]))
    yield table


MEASUREMENT = Measurement("throughput", "sustained output without loss, stream and bulk", _measure)

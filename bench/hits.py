# SPDX-License-Identifier: GPL-2.0-or-later
"""Cost per hit: every instruction that tracing adds to a call, in a guest that counts them."""

import functools
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from bench import goals, launch
from bench.measurement import ENGINES, PEERS, TRACERS, Measurement, Selection, attempt
from bench.results import Cell, Chart, Figure, Table
from bench.tracers import Bench, Instructions
from bench.workload import DRIVER, UNTUNED, WORKLOADS, Subject, Workload, subject_of
from tools.common import cache
from tools.common.host import DevError, say
from tools.common.targets import TARGETS, Target
from tools.guests.guest import PARTS, Guest
from tools.kernels.kernel import kernel_of

UPROBE = "uprobe"
UPROBE_WORKLOADS = ("count", "latency")
UNIT = "instructions added to a call"
NOISE = 2  # Timer ticks and the clock's steps move a figure for getuid by this much.
LEAST_FOR_A_HIT = 10  # No handler can be reached in fewer instructions.


class HitCosts:
    def __init__(self, bench: Bench, target: Target, tracers: Sequence[str]) -> None:
        self._bench = bench
        self._target = target
        self._tracers = tracers
        self._unprobed = functools.cache(bench.unprobed_rounds)

    def workloads(self, name: str, title: str, workloads: Sequence[Workload]) -> Iterator[Table]:
        target = self._target
        subjects = {workload.call: subject_of(target, workload.call) for workload in workloads}
        untraced = ", ".join(
            f"`{call}` {statistics.median(self._unprobed(subject, False).elapsed):,.0f}"
            for call, subject in subjects.items())
        table = Table(f"{name}-{target.name}", f"{title} on {target.name}", UNIT, "Workload",
                      Chart.LOG_BARS, "The ratio is of the default engine to the cheapest peer. "
                      f"Untraced calls take: {untraced}.")
        for workload in workloads:
            goals.add_row(table, f"`{workload.name}`",
                          self._cells(subjects[workload.call], workload),
                          goals.shares(target, workload))
        yield from (filled for filled in (table, goals.summary(table)) if filled.rows)

    def uprobes(self) -> Iterator[Table]:
        subject = self._bench.user_subject()
        table = Table(f"uprobes-{self._target.name}", f"User-space probes on {self._target.name}",
                      UNIT, "Workload")
        for name in UPROBE_WORKLOADS:
            goals.add_row(table, f"`{name}`", self._cells(subject, WORKLOADS[name]),
                          dict.fromkeys(ENGINES, 1))
        if table.rows:
            yield table

    def _cells(self, subject: Subject, workload: Workload) -> dict[str, Cell]:
        cells: dict[str, Cell] = {}
        for tracer in TRACERS:
            if not launch.can_run(tracer, self._target, subject, workload):
                continue
            if tracer in self._tracers:
                what = f"{self._target.name} {workload.name} {tracer}"
                cells[tracer] = cell = attempt(
                    what, functools.partial(self._measured, tracer, subject, workload))
                if isinstance(cell, Figure):
                    say(f"{what}: {cell.value:.0f}")
            elif (tracer in PEERS and launch.is_present(tracer)
                  and (memo := self._memo(tracer, subject, workload)).exists()):
                figure = self._added(Instructions.parse(memo.read_text()), subject, workload)
                cells[tracer] = replace(figure, earlier=True)
        return cells

    def _measured(self, tracer: str, subject: Subject, workload: Workload) -> Figure:
        if subject.call == "fork":  # Its own cost drifts by more than a probe adds.
            untraced = self._bench.unprobed_rounds(subject, workload.prints)
        else:
            untraced = self._unprobed(subject, workload.prints)
        cost = self._bench.traced(tracer, subject, workload)
        figure = added(cost, untraced, workload.prints)
        # Some workloads leave no output, so only their cost shows that they ran.
        if workload.each and figure.value < LEAST_FOR_A_HIT:
            raise DevError(f"it added {figure.value} instructions: a probe cannot have fired")
        if tracer in PEERS:
            self._memo(tracer, subject, workload).write_text(cost.text)
        return figure

    def _added(self, traced: Instructions, subject: Subject, workload: Workload) -> Figure:
        return added(traced, self._unprobed(subject, workload.prints), workload.prints)

    def _memo(self, peer: str, subject: Subject, workload: Workload) -> Path:
        key = cache.digest(kernel_of(self._target).identity, launch.identity(peer),
                           launch.script_for(peer, subject, workload), DRIVER,
                           self._bench.driving(subject, workload.prints))
        (cache.DIRECTORY / "figures").mkdir(exist_ok=True)
        return cache.DIRECTORY / "figures" / f"{peer}-{key}"


def added(traced: Instructions, untraced: Instructions, prints: bool) -> Figure:
    """Round by round, since the kernel's own work differs between rounds but repeats in each run.

    A driver that prints sleeps while the reader works, so then their CPU time is what counts.
    """
    rounds = ((cost.totals if prints else cost.elapsed) for cost in (traced, untraced))
    costs = [round(cost - before) for cost, before in zip(*rounds, strict=True)]
    return Figure.of([cost if abs(cost) > NOISE else 0 for cost in costs])


def guest_for(target: Target, selection: Selection, qemu_options: Sequence[str] = ()) -> Guest:
    """tapvm takes its facts from BTF on a workstation, and from an index on a device."""
    return Guest(target, icount=True, bare=target.workstation, optimized=True,
                 without=() if selection.engines else PARTS, qemu_options=qemu_options)


def _costs(selection: Selection) -> Iterator[HitCosts]:
    for target in map(TARGETS.__getitem__, selection.targets):
        with guest_for(target, selection) as guest:
            yield HitCosts(Bench(guest, selection.calls, selection.rounds), target,
                           selection.tracers)


def _tuned(selection: Selection) -> Iterator[Table]:
    parts = selection.among(MEASUREMENT.parts)
    for costs in _costs(selection):
        yield from costs.workloads("hits", "Cost per hit",
                                   [WORKLOADS[name] for name in parts if name in WORKLOADS])
        if UPROBE in parts:
            yield from costs.uprobes()


def _untuned(selection: Selection) -> Iterator[Table]:
    for costs in _costs(selection):
        yield from costs.workloads("untuned", "Scripts held out of tuning", [*UNTUNED.values()])


MEASUREMENT = Measurement("hits", "instructions added to a call, beside the peers", _tuned,
                          (*WORKLOADS, UPROBE))
HELD_OUT = Measurement("untuned", "the same for the scripts that are held out of tuning", _untuned,
                       held_out=True)

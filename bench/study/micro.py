# SPDX-License-Identifier: GPL-2.0-or-later
"""The study's micro benchmark: gettimeofday, with empty probes at a function's entry and return."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from bench.measurement import DEFAULT_ENGINE, LABELS, Selection, attempt
from bench.results import Chart, Figure, Table
from bench.tracers import Bench, Instructions
from bench.workload import WORKLOADS, Subject
from tools.building import fixtures
from tools.common.host import DevError
from tools.common.targets import TARGETS, SourceKernel, Target
from tools.guests.guest import PARTS, Guest

N800 = TARGETS["n800"]
SUBJECT = Subject("gettimeofday", "ktime_get_real_ts64")
GOAL = 500
SAMPLER = Path(__file__).parent / "programs/sampler.c"
SAMPLING_PERIOD = 100_000  # Instructions


def measure(selection: Selection) -> Table:
    table = Table("study-micro", "Empty entry and return probes on the N800",
                  "instructions per call", "Call", Chart.BARS)
    add = partial(table.add, f"`{SUBJECT.call}`")
    size = (selection.calls, selection.rounds)
    with Guest(_without_kprobes(), icount=True, without=PARTS) as guest:
        add("No kprobes", _best(Bench(guest, *size).unprobed_rounds(SUBJECT)))
    with Guest(N800.name, icount=True, bare=True,
               without=() if selection.engines else PARTS) as guest:
        bench = Bench(guest, *size)
        add("Kprobes unused", _best(bench.unprobed_rounds(SUBJECT)))
        add("Sampling", attempt("sampling", partial(_sampled, guest, bench)))
        raw = _best(bench.raw_rounds(SUBJECT, returns=True))
        add("Raw kprobes", raw)
        # An empty probe leaves no output, so only its cost shows that it fired.
        least = (bench.raw(SUBJECT, returns=False) + raw.value) / 2
        for tracer in selection.engines_and_systemtap:
            add(LABELS[tracer], attempt(tracer, partial(_traced, bench, tracer, least)))
    return table


@contextlib.contextmanager
def sampling(guest: Guest, least_samples: float) -> Iterator[None]:
    """Keeps a profiler running, and then checks that it had that many samples and lost none."""
    guest.put(fixtures.build_program(guest.target, SAMPLER))
    guest.check(f": > samples; ./sampler {SAMPLING_PERIOD} >> samples 2> errors < /dev/null & "
                "echo $! > sampler.pid; until [ -s samples ]; do "
                "[ ! -s errors ] || { cat errors >&2; exit 1; }; sleep 0.01; done", "sample")
    try:
        yield
    finally:
        if not guest.broken:
            guest.check("kill $(cat sampler.pid) && "
                        "while kill -0 $(cat sampler.pid); do sleep 0.01; done", "stop sampling")
    samples, lost = map(int, guest.read("samples").split()[1:])
    if samples < least_samples or lost:
        raise DevError(f"the profiler read {samples} samples and lost {lost}, "
                       f"where at least {least_samples:.0f} were due")


def _without_kprobes() -> Target:
    assert isinstance(N800.kernel, SourceKernel)
    # Debug information changes no code, and slows the build.
    options = ("CONFIG_KPROBES", "CONFIG_KPROBE_EVENTS",
               "CONFIG_DEBUG_INFO_DWARF_TOOLCHAIN_DEFAULT")
    return replace(N800, name="n800-no-kprobes", kernel=replace(N800.kernel, without=options))


def _best(instructions: Instructions) -> Figure:
    return Figure.of(instructions.totals, min)


def _sampled(guest: Guest, bench: Bench) -> Figure:
    due = bench.unprobed(SUBJECT) * bench.calls(SUBJECT) * bench.rounds(SUBJECT) / SAMPLING_PERIOD
    with sampling(guest, least_samples=0.9 * due):
        return _best(bench.unprobed_rounds(SUBJECT))


def _traced(bench: Bench, tracer: str, least: float) -> Figure:
    cost = _best(bench.traced(tracer, SUBJECT, WORKLOADS["pair"]))
    if cost.value < least:
        raise DevError(f"{cost.value} instructions: a probe cannot have fired")
    return cost.at_most(GOAL if tracer == DEFAULT_ENGINE else None)

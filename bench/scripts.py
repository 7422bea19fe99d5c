# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs tapvm-bench in a guest, just as on a device: on a user's scripts, or on ours."""

import os
import shlex
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from unittest import mock

from bench.device import kit
from bench.device.kit import Subjects
from bench.measurement import ENGINES, Measurement, Selection
from bench.report import stored
from bench.results import Chart, Table
from bench.workload import DIRECTORY
from tools.common.host import DevError
from tools.common.targets import TARGETS
from tools.guests.guest import Guest

# Far fewer than on a device, since a guest is emulated.
COUNTED_CALLS = 5_000
TIMED_CALLS = 100_000


@dataclass(frozen=True)
class Plan:
    subjects: Subjects
    threads: str = "1,2"
    transports: str = "stream,bulk"
    sinks: str = "file,null"
    timed: bool = False  # By the clock, with CPUs that run at once. Else instructions are counted.


def run_in(guest: Guest, plan: Plan, options: Sequence[str]) -> Table:
    with tempfile.TemporaryDirectory() as scratch:
        subjects = kit.pack(guest.target, plan.subjects, Path(scratch, "kit"))
        guest.put(Path(scratch, "kit"))
    command = [f"./{kit.RUNNER}", "-t", plan.threads, "-m", plan.transports, "-o", plan.sinks,
               *options, "-j", "results.json", *subjects]
    result = guest.run(f"cd kit && {{ {shlex.join(command)} > /dev/null || [ $? = 1 ]; }} && "
                       "cat results.json; status=$?; cd .. && rm -r kit; exit $status",
                       timeout=float("inf"))
    if result.status != 0:
        raise DevError(result.err.strip() or f"{kit.RUNNER} gave status {result.status}")
    return stored.parse(result.stdout, kit.RUNNER).tables["scripts"]


def tables(name: str, title: str, plan: Plan, selection: Selection) -> Iterator[Table]:
    """One for each target, and for each engine that is named. Otherwise tapvm chooses."""
    engines = [engine for engine in ENGINES if engine in selection.names] or ["auto"]
    calls = selection.calls or (TIMED_CALLS if plan.timed else COUNTED_CALLS)
    for target in selection.targets:
        with (mock.patch.dict(os.environ, {"TAPVM_PARALLEL_CPUS": "1"} if plan.timed else {}),
              Guest(target, icount=not plan.timed, optimized=True) as guest):
            for engine in engines:
                table = run_in(guest, plan, ["-n", str(calls), "-r", str(selection.rounds or 3),
                                             "-a", f"--engine={engine}"])
                chosen = [] if engine == "auto" else [engine]
                yield replace(table, name="-".join([name, target, *chosen]),
                              title=", ".join([f"{title} on {target}", *chosen]),
                              unit="added nanoseconds per call, in a guest" if plan.timed
                              else "added instructions per call")


def ours(folder: str) -> list[Path]:
    return sorted((DIRECTORY / "workloads" / folder).glob("*.st"))


def _printing(selection: Selection) -> Iterator[Table]:
    if selection.engines:
        plan = Plan(Subjects(ours("printing")), threads="1")
        for table in tables("printing", "Printing", plan, selection):
            yield replace(table, chart=Chart.LOG_BARS)


def _contention(selection: Selection) -> Iterator[Table]:
    if selection.engines:
        plan = Plan(Subjects(ours("contention")), transports="stream", sinks="null", timed=True)
        targets = tuple(name for name in selection.targets if TARGETS[name].cpus > 1)
        for table in tables("contention", "Contention", plan, replace(selection, targets=targets)):
            # These scripts print nothing until they end.
            yield replace(table, rows={f"`{row.partition(':')[0]}`": cells
                                       for row, cells in table.rows.items()})


PRINTING = Measurement("printing", "four ways to print, by transport and destination", _printing)
CONTENTION = Measurement("contention", "globals that two CPUs of a guest share", _contention)

# SPDX-License-Identifier: GPL-2.0-or-later
"""Where a hit's instructions go: QEMU logs each one for a moment, and they are counted by name."""

import bisect
import contextlib
import functools
import gzip
import re
import socket
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from bench import hits
from bench.measurement import DEFAULT_ENGINE, ENGINES, Measurement, Selection
from bench.results import Figure, Table
from bench.tracers import Bench
from bench.workload import UNTUNED, WORKLOADS, Subject, Workload, subject_of
from tools.common.host import DevError
from tools.common.targets import TARGETS, Target
from tools.guests.monitor import Monitor

LOG_BYTES = 40 << 20
LEAST_SHOWN = 1.5  # Instructions per call
USER_SPACE_END = {32: 0xbf00_0000, 64: 1 << 63}
ARM_VECTORS = range(0xffff_0000, 1 << 32)


class Symbols:
    """Code that is in neither the kernel nor a module of these listings was made for the script."""

    def __init__(self, kallsyms: str, modules: str, bits: int) -> None:
        lines = [line.split() for line in kallsyms.splitlines()]
        self._addresses = {line[2]: int(line[0], 16) for line in lines}
        # On ARM, a name with a $ only marks where code or data starts.
        self._code = sorted((int(line[0], 16), line[2]) for line in lines
                            if line[1] in "tTW" and not line[2].startswith("$"))
        self._known = [range(self.address("_stext"), self.address("_etext"))]
        for size, start in re.findall(r"^\S+ (\d+) .* 0x(\w+)", modules, re.MULTILINE):
            self._known.append(range(int(start, 16), int(start, 16) + int(size)))
        self._bits = bits

    def address(self, name: str) -> int:
        return self._addresses[name]

    def name(self, address: int) -> str:
        if address < USER_SPACE_END[self._bits]:
            return "(user space)"
        if address in ARM_VECTORS:
            return "(exception vectors)"
        if not any(address in known for known in self._known):
            return "(generated code)"
        return self._code[bisect.bisect_right(self._code, (address, "~")) - 1][1]


def per_call(executed: Sequence[int], symbols: Symbols, subject: Subject) -> dict[str, float]:
    """Instructions by function, over the whole calls among those that were executed."""
    mark = symbols.address(subject.symbol)
    starts = [index for index, address in enumerate(executed) if address == mark]
    if len(starts) < 2:
        raise DevError(f"no whole call of {subject.symbol} was logged")
    totals: Counter[str] = Counter()
    for address, count in Counter(executed[starts[0]:starts[-1]]).items():
        totals[symbols.name(address)] += count
    return {name: count / (len(starts) - 1) for name, count in totals.items()}


def fill(table: Table, traced: Mapping[str, float], untraced: Mapping[str, float]) -> None:
    added = {name: traced.get(name, 0) - untraced.get(name, 0) for name in {*traced, *untraced}}
    for name in sorted(added, key=lambda name: (-added[name], name)):
        if abs(added[name]) >= LEAST_SHOWN:
            table.add(name, "Instructions", Figure(round(added[name])))
    table.add("(all)", "Instructions", Figure(round(sum(added.values()))))


def _measure(selection: Selection) -> Iterator[Table]:
    if hits.HELD_OUT.name in selection.names:
        workloads = [*UNTUNED.values()]
    else:
        workloads = [WORKLOADS[name] for name in selection.among(WORKLOADS)]
    for target in selection.targets:
        yield from _profiles(TARGETS[target], selection, workloads)


def _profiles(target: Target, selection: Selection, workloads: list[Workload]) -> Iterator[Table]:
    engines = [engine for engine in ENGINES if engine in selection.names] or [DEFAULT_ENGINE]
    with contextlib.ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        connection = stack.enter_context(socket.socket(socket.AF_UNIX))
        guest = stack.enter_context(hits.guest_for(
            target, Selection(()), ["-qmp", f"unix:{scratch / 'control'},server=on,wait=off"]))
        connection.connect(str(scratch / "control"))
        monitor = stack.enter_context(contextlib.closing(Monitor(connection)))
        bench = Bench(guest)
        kallsyms = guest.check("gzip -1 < /proc/kallsyms").stdout
        symbols = Symbols(gzip.decompress(kallsyms).decode(), guest.check("cat /proc/modules").out,
                          target.architecture.bits)

        @functools.cache
        def sample(subject: Subject, traced: tuple[str, Workload] | None) -> dict[str, float]:
            with bench.running(subject, traced):
                executed = _executed(monitor, scratch / "log")
            return per_call(executed, symbols, subject)

        for workload in workloads:
            subject = subject_of(target, workload.call)
            for engine in engines:
                table = Table(f"profile-{target.name}-{workload.name}-{engine}",
                              f"{target.name} {workload.name} {engine}", hits.UNIT, "Function")
                fill(table, sample(subject, (engine, workload)), sample(subject, None))
                yield table


def _executed(monitor: Monitor, log: Path) -> list[int]:
    def order(*commands: str) -> None:
        for command in commands:
            monitor.call("human-monitor-command", **{"command-line": command})

    order("stop", f"logfile {log}", "singlestep on", "log exec,nochain")
    start = log.stat().st_size
    order("cont")
    while log.stat().st_size < start + LOG_BYTES:
        time.sleep(0.01)
    order("log none", "singlestep off")
    with log.open() as file:
        file.seek(start)
        return [int(address, 16) for address in re.findall(r"\[\w+/(\w+)/", file.read())]


MEASUREMENT = Measurement("profile", "where the instructions of tapvm's hits go", _measure)

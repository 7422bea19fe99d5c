# SPDX-License-Identifier: GPL-2.0-or-later
"""Where a hit's instructions go: QEMU logs each one for a moment, and they are counted by name."""

import bisect
import contextlib
import re
import socket
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from bench.hits import GETUID
from bench.measurement import Measurement, Selection
from bench.results import Figure, Table
from bench.tracers import Bench
from bench.workload import WORKLOADS
from tests.guest.harness.guest import Guest
from tests.guest.harness.monitor import Monitor
from tests.guest.harness.targets import TARGETS, Target

LOG_BYTES = 20 << 20
LEAST_SHOWN = 1.5  # Instructions per call


class Symbols:
    def __init__(self, kallsyms: str) -> None:
        lines = [line.split() for line in kallsyms.splitlines()]
        self._code = sorted((int(line[0], 16), line[2]) for line in lines if line[1] in "tTW")

    def address(self, name: str) -> int:
        return next(address for address, found in self._code if found == name)

    def name(self, address: int) -> str:
        start, name = self._code[bisect.bisect_right(self._code, (address, "~")) - 1]
        if address < start:
            return "(user space)"
        return name if address - start < 1 << 15 else "(generated code)"


def _measure(selection: Selection) -> Iterator[Table]:
    for target in selection.targets:
        yield from _profiles(TARGETS[target], selection.engines, selection.among(WORKLOADS))


def _profiles(target: Target, engines: list[str], names: list[str]) -> Iterator[Table]:
    subject = GETUID[target.architecture.kernel]
    with tempfile.TemporaryDirectory() as scratch, socket.socket(socket.AF_UNIX) as connection:
        control, log = Path(scratch, "control"), Path(scratch, "log")
        with Guest(target.name, icount=True, bare=True, optimized=True,
                   qemu_options=["-qmp", f"unix:{control},server=on,wait=off"]) as guest:
            connection.connect(str(control))
            bench = Bench(guest)
            symbols = Symbols(guest.check("cat /proc/kallsyms").out)
            with contextlib.closing(Monitor(connection)) as monitor:
                for name, engine in ((name, engine) for name in names for engine in engines):
                    with bench.running(engine, subject, WORKLOADS[name]):
                        executed = _executed(monitor, log)
                    table = Table(f"profile-{target.name}-{name}-{engine}",
                                  f"{target.name} {name} {engine}", "instructions per call",
                                  "Function")
                    _fill(table, executed, symbols, symbols.address(subject.symbol))
                    yield table


def _executed(monitor: Monitor, log: Path) -> Counter[int]:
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
        return Counter(int(address, 16) for address in re.findall(r"\[\w+/(\w+)/", file.read()))


def _fill(table: Table, executed: Counter[int], symbols: Symbols, probed: int) -> None:
    totals: Counter[str] = Counter()
    for address, count in executed.items():
        totals[symbols.name(address)] += count
    calls = executed[probed]
    for name, count in totals.most_common():
        if count / calls >= LEAST_SHOWN:
            table.add(name, "Instructions", Figure(round(count / calls)))


MEASUREMENT = Measurement("profile", "where the instructions of tapvm's hits go", _measure)

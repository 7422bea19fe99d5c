# SPDX-License-Identifier: GPL-2.0-or-later
"""From script text to running: compiling on the host, and starting up on the N800."""

import shlex
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench import native, syscalls
from bench.measurement import Measurement, Selection
from bench.results import Figure, Table
from bench.workload import USAGE, WORKLOADS, usage_in
from tools.building import fixtures, product
from tools.common.host import Argument, run
from tools.common.targets import TARGETS
from tools.guests.guest import Guest
from tools.kernels.kernel import kernel_of
from tools.peers import systemtap

X86, N800 = TARGETS["x86"], TARGETS["n800"]
PROBE_POINT = 'kernel.function("vfs_read")'
SCRIPTS = {
    "count": WORKLOADS["count"].script(PROBE_POINT),
    # Unlike `count`, this one cannot be compiled from the symbol table alone.
    "variable": f"global n probe {PROBE_POINT} {{ n += $file->f_inode->i_ino }}",
}
# By source of facts, the most that tapvm may need as a share of SystemTap's CPU time and memory.
GOALS = {"btf": (1 / 100, 1 / 20), "index": (1 / 100, 1 / 20), "dwarf": (1 / 10, None)}
OUTPUT_GOAL = 1 / 100
NATIVE_GOAL = 1 / 2
FACTS = {"btf": "BTF", "index": "an index", "dwarf": "DWARF"}
COLUMNS = {"CPU ms": "milliseconds", "Peak MB": "peak_mb", "Output bytes": "output_bytes"}
TRIES = 3


@dataclass(frozen=True)
class Cost:
    milliseconds: Figure
    peak_mb: Figure
    output_bytes: Figure


def _best(command: Callable[[], Sequence[Argument]], environment: dict[str, str]) -> Cost:
    """The quickest of a few compilations, each in an empty directory that is also its cache."""
    costs = []
    for _ in range(TRIES):
        with tempfile.TemporaryDirectory() as scratch:
            printed = run(fixtures.build_program(X86, USAGE), *command(), cwd=Path(scratch),
                          env={"XDG_CACHE_HOME": scratch, **environment})
            product_file = next(Path(scratch).glob("*.tvm"), None) or Path(printed.split()[0])
            costs.append((*usage_in(printed), product_file.stat().st_size))
    seconds, peak_kb, output_bytes = (Figure.of(samples, min) for samples in zip(*costs))
    return Cost(seconds.times(1000), peak_kb.times(1 / 1024), output_bytes)


def _systemtap(script: str) -> Cost:
    # A new macro each time defeats its cache of modules, but not its cache of kernel tests.
    return _best(lambda: [*systemtap.command(X86), "-p4", f"-DBENCH_RUN={time.time_ns()}",
                          "-e", script], systemtap.environment())


def _tapvm(script: str, facts: str) -> Cost:
    command: list[Argument] = [product.commands(X86, optimized=True) / "tapvm", "-p4", "-m", "out",
                               "-r", kernel_of(X86).tree, f"--facts={facts}", "-e", script]
    if facts == "index":
        command += ["--index", product.index(X86, optimized=True)]
    return _best(lambda: command, {})


def _on_host(selection: Selection) -> Table:
    table = Table("compile", "Compiling on the host for the x86 guest", "", "Script and compiler")

    def add(row: str, cost: Cost, peer: Cost | None, *shares: float | None) -> None:
        for (column, attribute), share in zip(COLUMNS.items(), (*shares, None, None, None)):
            goal = getattr(peer, attribute).value * share if peer and share else None
            table.add(row, column, getattr(cost, attribute).at_most(goal))

    for name, script in SCRIPTS.items():
        peer = _systemtap(script) if "systemtap" in selection.tracers else None
        if peer:
            add(f"`{name}`: SystemTap", peer, None)
        for facts, goals in GOALS.items():
            add(f"`{name}`: tapvm, from {FACTS[facts]}", _tapvm(script, facts), peer, *goals,
                OUTPUT_GOAL)
        if name == "count" and "native" in selection.engines:
            add(f"`{name}`: tapvm, to a native module",
                _best(lambda: native.command(X86, script), {}), peer, NATIVE_GOAL)
    return table


def sizes_on_device() -> list[tuple[str, float, int]]:
    """What is measured, its size and its budget."""
    sizes = run(f"{N800.architecture.cross_compile}size", product.module(N800)).splitlines()[1]
    vmlinux = (kernel_of(N800).tree / "vmlinux").stat().st_size
    return [*((f"`{name}`, static and stripped: MB",
               (product.commands(N800) / name).stat().st_size / 2**20, budget)
              for name, budget in (("tapvm", 4), ("tapvm-run", 2))),
            ("The module's code and data: KB", int(sizes.split()[3]) / 1024, 256),
            ("The index: % of vmlinux", 100 * product.index(N800).stat().st_size / vmlinux, 10)]


def _on_device() -> Table:
    figures = []
    with Guest(N800.name, icount=True, put=[fixtures.build_program(N800, USAGE)]) as guest:
        for name, script in SCRIPTS.items():
            seconds, peak_kb = usage_in(guest.check(
                f"./usage tapvm -c /bin/true -e {shlex.quote(script)}").out)
            figures += [(f"`{name}`: million instructions, start to exit", seconds * 1000, 100),
                        (f"`{name}`: peak resident MB", peak_kb / 1024, 8)]
    table = Table("startup-n800", "Compiling and running on the N800, with the index", "")
    for what, figure, goal in figures + sizes_on_device():
        table.add(what, "tapvm", Figure(figure).at_most(goal))
    return table


def _measure(selection: Selection) -> Iterator[Table]:
    if selection.engines and "x86" in selection.targets:
        yield _on_host(selection)
    if selection.engines and "n800" in selection.targets:
        yield _on_device()
        yield syscalls.on_device()


MEASUREMENT = Measurement("startup", "from script text to running, and sizes", _measure)

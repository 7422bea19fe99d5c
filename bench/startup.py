# SPDX-License-Identifier: GPL-2.0-or-later
"""From script text to running: compiling on the host, and starting up on the N800."""

import shlex
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.table import print_table, verdict
from bench.workload import DIRECTORY, WORKLOADS
from tests.guest.harness import fixtures, product, systemtap
from tests.guest.harness.guest import Guest
from tests.guest.harness.host import Argument, run
from tests.guest.harness.kernels import kernel_of
from tests.guest.harness.targets import TARGETS

X86, N800 = TARGETS["x86"], TARGETS["n800"]
USAGE = DIRECTORY / "programs/usage.c"
PROBE_POINT = 'kernel.function("vfs_read")'
SCRIPTS = {
    "count": WORKLOADS["count"].script(PROBE_POINT),
    # Unlike `count`, this one cannot be compiled from the symbol table alone.
    "variable": f"global n probe {PROBE_POINT} {{ n += $file->f_inode->i_ino }}",
}
# By source of facts, the most that tapvm may need as a share of SystemTap's CPU time and memory.
GOALS = {"btf": (1 / 100, 1 / 20), "index": (1 / 100, 1 / 20), "dwarf": (1 / 10, None)}
OUTPUT_GOAL = 1 / 100
TRIES = 3


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_kb: int
    output_bytes: int


def _usage(output: str) -> tuple[float, int]:
    seconds, peak_kb = output.split()[-2:]
    return float(seconds), int(peak_kb)


def best(command: Callable[[], Sequence[Argument]], environment: dict[str, str]) -> Cost:
    """The quickest of a few compilations, each in an empty directory that is also its cache."""
    costs = []
    for _ in range(TRIES):
        with tempfile.TemporaryDirectory() as scratch:
            printed = run(fixtures.build_program(X86, USAGE), *command(), cwd=Path(scratch),
                          env={"XDG_CACHE_HOME": scratch, **environment})
            product_file = next(Path(scratch).glob("*.tvm"), None) or Path(printed.split()[0])
            costs.append(Cost(*_usage(printed), product_file.stat().st_size))
    return min(costs, key=lambda cost: cost.seconds)


def systemtap_cost(script: str) -> Cost:
    # A new macro each time defeats its cache of modules, but not its cache of kernel tests.
    return best(lambda: [*systemtap.command(X86), "-p4", f"-DBENCH_RUN={time.time_ns()}",
                         "-e", script], systemtap.environment())


def _tapvm(script: str, facts: str) -> Cost:
    command: list[Argument] = [product.commands(X86, optimized=True) / "tapvm", "-p4", "-m", "out",
                               "-r", kernel_of(X86).tree, f"--facts={facts}", "-e", script]
    if facts == "index":
        command += ["--index", product.index(X86, optimized=True)]
    return best(lambda: command, {})


def _share(ours: float, theirs: float, goal: float | None) -> str:
    judged = f" (1/{1 / goal:.0f} {verdict(ours / theirs, goal)})" if goal else ""
    return f"1/{theirs / ours:.0f}{judged}"


def report_host(with_peer: bool) -> None:
    rows = []
    for name, script in SCRIPTS.items():
        peer = systemtap_cost(script) if with_peer else None
        if peer:
            rows.append([f"{name}: systemtap", *_cells(peer), "", "", ""])
        for facts, (time_goal, memory_goal) in GOALS.items():
            ours = _tapvm(script, facts)
            shares = ["-"] * 3 if not peer else [
                _share(ours.seconds, peer.seconds, time_goal),
                _share(ours.peak_kb, peer.peak_kb, memory_goal),
                _share(ours.output_bytes, peer.output_bytes, OUTPUT_GOAL)]
            rows.append([f"{name}: tapvm, {facts}", *_cells(ours), *shares])
    print("Compiling on the host for the x86 guest, and tapvm's share of SystemTap's cost (goal).")
    print_table(["script", "CPU ms", "peak MB", "output bytes", "CPU", "memory", "output"], rows)


def _cells(cost: Cost) -> list[str]:
    return [f"{cost.seconds * 1000:.1f}", f"{cost.peak_kb / 1024:.1f}", str(cost.output_bytes)]


def report_device() -> None:
    figures = []
    with Guest(N800.name, icount=True, put=[fixtures.build_program(N800, USAGE)]) as guest:
        for name, script in SCRIPTS.items():
            seconds, peak_kb = _usage(guest.check(
                f"./usage tapvm -c /bin/true -e {shlex.quote(script)}").out)
            figures += [(f"{name}: million instructions, start to exit", seconds * 1000, 100),
                        (f"{name}: peak resident MB", peak_kb / 1024, 8)]
    sizes = run(f"{N800.architecture.cross_compile}size", product.module(N800)).splitlines()[1]
    vmlinux = (kernel_of(N800).tree / "vmlinux").stat().st_size
    figures += [
        ("tapvm, static and stripped, MB",
         (product.commands(N800) / "tapvm").stat().st_size / 2**20, 3),
        ("module code and data, KB", int(sizes.split()[3]) / 1024, 200),
        ("index, percent of vmlinux", 100 * product.index(N800).stat().st_size / vmlinux, 10)]
    print("n800: compiling and running on the device, with the index.")
    print_table(["", "tapvm", "goal", ""], [
        [what, f"{figure:.1f}", str(goal), verdict(figure, goal)]
        for what, figure, goal in figures])

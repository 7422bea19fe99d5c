# SPDX-License-Identifier: GPL-2.0-or-later
"""How the cost of compiling a script, and of attaching its probes, grows with its size."""

import shlex
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from bench.measurement import Measurement, Selection, attempt
from bench.results import Figure, Table
from bench.workload import USAGE, usage_in
from tools.building import fixtures, product
from tools.common.host import ROOT, DevError, run
from tools.common.targets import TARGETS
from tools.guests.guest import Guest
from tools.kernels.kernel import kernel_of

X86 = TARGETS["x86"]
SIZES = (1_000, 8_000)
GROWTH = 1.5  # The most that a part of the largest script may cost, beside one of the smallest
TRIES = 3
HIT = "probe timer.s(1)"


def _repeat(count: int, pattern: str) -> str:
    return " ".join(pattern.replace("#", str(i)).replace("^", str(i + 1)) for i in range(count))


def _handler(pattern: str, last: str) -> Callable[[int], str]:
    return lambda count: f"{HIT} {{ x = pid(); {_repeat(count, pattern)} {last} }}"


SHAPES: dict[str, Callable[[int], str]] = {
    "Tests in a row": _handler("if (x & 1) x += #;", "print(x)"),
    "A chain of `else`": _handler("if (x == #) print(#) else", "next"),
    "Nested loops": _handler("while (x < #)", "print(x++)"),
    "`try` blocks": _handler("try { print(1 / pid()) } catch {}", ""),
    "A chain of calls": lambda count: (
        _repeat(count, "function f#(x) { return f^(x) * 3 }")
        + f" function f{count}(x) {{ return x }} {HIT} {{ print(f0(pid())) }}"),
    "Conditional probes": lambda count: (
        f"global on {HIT} {{ on++ }} " + _repeat(count, f"{HIT} if (on == #) {{ print(#) }}")),
}
# Patterns for so many functions of the tests' module.
PROBES = {100: "f_00*", 2_000: "f_*"}


def _compile_seconds(script: str) -> float:
    command = (fixtures.build_program(X86, USAGE), product.commands(X86, optimized=True) / "tapvm",
               "-p4", "-m", "out", "--disable-cache", "-r", kernel_of(X86).tree, "script.stp")
    with tempfile.TemporaryDirectory() as scratch:
        (Path(scratch) / "script.stp").write_text(script)
        return min(usage_in(run(*command, cwd=Path(scratch)))[0] for _ in range(TRIES))


def _compile_cost(shape: Callable[[int], str], size: int, goal: float | None) -> Figure:
    added = _compile_seconds(shape(size)) - _compile_seconds(shape(1))
    return Figure(added / size * 1e6).at_most(goal)


def _compiling() -> Table:
    table = Table("growth-compile", "Compiling large scripts on the host",
                  "CPU microseconds for each part", "Script",
                  note=f"The goal is at most {GROWTH} times the figure for {SIZES[0]:,} parts.")
    for name, shape in SHAPES.items():
        goal = None
        for size in SIZES:
            cell = attempt(f"{name} {size}", partial(_compile_cost, shape, size, goal))
            table.add(name, f"{size:,} parts", cell)
            if size == SIZES[0] and isinstance(cell, Figure):
                goal = GROWTH * cell.value
    return table


def _attach_cost(guest: Guest, count: int, suffix: str) -> Figure:
    script = (f'global n probe kprobe.module("fix").function("{PROBES[count]}"){suffix} {{ n++ }} '
              "probe end { println(n) }")
    printed = guest.check(f"./usage tapvm -c 'echo many > /proc/fix' -e {shlex.quote(script)}").out
    if printed.split()[0] != str(count):
        raise DevError(f"{count} probes gave {printed.split()[0]} hits")
    return Figure(usage_in(printed)[0] * 1000)


def _attaching(selection: Selection) -> Table:
    table = Table("growth-attach", "Scripts with many probes, from start to exit",
                  "million instructions", "Probes")
    for target in map(TARGETS.__getitem__, selection.targets):
        put = [fixtures.build_program(target, USAGE),
               fixtures.build_module(target, ROOT / "tools/guests/fixture")]
        with Guest(target, icount=True, bare=True, optimized=True, put=put) as guest:
            guest.check("insmod fix.ko")
            for suffix, kind in (("", "entries"), (".return", "returns")):
                for count in PROBES:
                    row = f"{count:,} {kind}"
                    table.add(row, target.name,
                              attempt(row, partial(_attach_cost, guest, count, suffix)))
    return table


def _measure(selection: Selection) -> Iterator[Table]:
    if selection.engines and "x86" in selection.targets:
        yield _compiling()
    if selection.engines:
        yield _attaching(selection)


MEASUREMENT = Measurement("growth", "compiling and attaching small and large scripts", _measure)

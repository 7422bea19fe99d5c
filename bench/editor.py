# SPDX-License-Identifier: GPL-2.0-or-later
"""How soon Neovim has a diagnostic and a completion from tapvm --language-server."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench.measurement import Measurement, Selection
from bench.results import Figure, Table
from tools.building import product
from tools.common.host import install, run
from tools.common.targets import TARGETS
from tools.kernels.kernel import kernel_of

GOAL_MS = 100
ROUNDS = 20
FACTS = {"btf": "BTF", "dwarf": "DWARF"}
TOOLS = Path(__file__).parent.parent / "tapset/toolbox"
# What stands above the handler that is being written.
SCRIPTS = {"One probe": None, "After `file-top`": "file-top", "After `io-latency`": "io-latency",
           "After `tcp-connections`": "tcp-connections"}


def _above(tool: str | None) -> str:
    return (TOOLS / f"{tool}.stp").read_text() if tool else ""


def _milliseconds(facts: str, above: str, rounds: int) -> dict[str, list[float]]:
    x86 = TARGETS["x86"]
    server = [product.commands(x86, optimized=True) / "tapvm", "--language-server",
              "-r", kernel_of(x86).tree, f"--facts={facts}"]
    with tempfile.TemporaryDirectory() as folder:
        script, results = Path(folder, "script.stp"), Path(folder, "results.json")
        script.write_text(above)
        orders = {"server": list(map(str, server)), "rounds": rounds, "results": str(results)}
        run("nvim", "--headless", "--clean", "-n", script,
            "-c", f"luafile {Path(__file__).with_suffix('.lua')}", "-c", "cquit",
            env={"ORDERS": json.dumps(orders), "XDG_CACHE_HOME": folder, "XDG_STATE_HOME": folder})
        times: dict[str, list[float]] = json.loads(results.read_text())
        return times


def _measure(selection: Selection) -> Iterator[Table]:
    if not selection.engines or "x86" not in selection.targets:
        return
    install(["neovim"])
    table = Table("editor", "Answers to Neovim, on the host", "ms", "Script and facts")
    for name, tool in SCRIPTS.items():
        for facts, label in FACTS.items():
            times = _milliseconds(facts, _above(tool), 1 + (selection.rounds or ROUNDS))
            row = f"{name}, from {label}"
            table.add(row, "First diagnostic", Figure(times["diagnostic"][0]))
            for kind in ("diagnostic", "completion"):
                table.add(row, kind.capitalize(), Figure.of(times[kind][1:]).at_most(GOAL_MS))
    yield table


MEASUREMENT = Measurement("editor", "the language server's answers to Neovim", _measure)

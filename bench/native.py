# SPDX-License-Identifier: GPL-2.0-or-later
"""Native modules: building them for the per-hit figures, and how long that takes."""

import tempfile
from pathlib import Path

from bench import startup
from bench.table import print_table, verdict
from tests.guest.harness import product
from tests.guest.harness.guest import Guest
from tests.guest.harness.host import Argument, run
from tests.guest.harness.kernels import kernel_of
from tests.guest.harness.targets import Target

BUILD_GOAL = 1 / 2  # Of SystemTap's CPU time


def _command(target: Target, script: str) -> list[Argument]:
    return [product.commands(startup.X86, optimized=True) / "tapvm", "--engine=native", "-p4",
            "-m", "native", "-r", kernel_of(target).tree, "-e", script]


def install(guest: Guest, script: str) -> str:
    """Builds on the host, since a guest is slow or has no compiler. Returns the file's name."""
    with tempfile.TemporaryDirectory() as scratch:
        run(*_command(guest.target, script), cwd=Path(scratch))
        guest.put(Path(scratch) / "native.tvm")
    return "native.tvm"


def report_build(with_peer: bool) -> None:
    script = startup.SCRIPTS["count"]
    ours = startup.best(lambda: _command(startup.X86, script), {}).seconds
    peer = startup.systemtap_cost(script).seconds if with_peer else None
    print("Compiling `count` to a native module on the host: CPU seconds.")
    print_table(["tapvm", "systemtap", "ratio, goal"], [[
        f"{ours:.2f}", f"{peer:.2f}" if peer else "-",
        f"{ours / peer:.2f}, {BUILD_GOAL:g} {verdict(ours / peer, BUILD_GOAL)}" if peer else "-"]])

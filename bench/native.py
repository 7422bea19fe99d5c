# SPDX-License-Identifier: GPL-2.0-or-later
"""Native modules, built for a guest."""

import tempfile
from pathlib import Path

from tests.guest.harness import product
from tests.guest.harness.guest import Guest
from tests.guest.harness.host import Argument, run
from tests.guest.harness.kernels import kernel_of
from tests.guest.harness.targets import TARGETS, Target


def command(target: Target, script: str, *options: str) -> list[Argument]:
    tapvm = product.commands(TARGETS["x86"], optimized=True) / "tapvm"
    return [tapvm, "--engine=native", "-p4", "-m", "native", "-r", kernel_of(target).tree,
            *options, "-e", script]


def install(guest: Guest, script: str, *options: str) -> str:
    """Builds on the host, since a guest is slow or has no compiler. Returns the file's name."""
    with tempfile.TemporaryDirectory() as scratch:
        run(*command(guest.target, script, *options), cwd=Path(scratch))
        guest.put(Path(scratch) / "native.tvm")
    return "native.tvm"

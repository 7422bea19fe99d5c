# SPDX-License-Identifier: GPL-2.0-or-later
"""Native modules, built for a guest."""

import tempfile
from pathlib import Path

from tools.building import product
from tools.common.host import Argument, run
from tools.common.targets import TARGETS, Target
from tools.guests.guest import Guest
from tools.kernels.kernel import kernel_of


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

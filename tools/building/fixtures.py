# SPDX-License-Identifier: GPL-2.0-or-later
"""Builds the programs and modules that tests and benchmarks take into a guest.

Results are cached by content, so asking again costs nothing.
"""

import shutil
from collections.abc import Sequence
from pathlib import Path

from tools.common import cache, toolchains
from tools.common.host import JOBS, install, run
from tools.common.targets import Target
from tools.kernels.kernel import kbuild_variables, kernel_of

from .product import MODULE_PACKAGES


def build_program(target: Target, source: Path, flags: Sequence[str] = ("-O2",)) -> Path:
    """Compiles one C file to a static program named after it."""
    architecture = target.architecture

    def fill(directory: Path) -> None:
        toolchains.provide(architecture)
        run(f"{architecture.cross_compile}gcc", "-static", "-pthread", "-Wall", "-Wextra",
            "-Werror", *flags, source, "-o", directory / source.stem)

    key = cache.digest(architecture.debian, *flags, source, *sorted(source.parent.glob("*.h")))
    return cache.entry(f"programs/{key}", fill) / source.stem


def build_module(target: Target, sources: Path) -> Path:
    """Builds the one module that a directory's Kbuild file names, with debug information."""
    kernel = kernel_of(target)

    def fill(directory: Path) -> None:
        install(MODULE_PACKAGES)
        toolchains.provide(target.architecture)
        shutil.copytree(sources, directory, dirs_exist_ok=True)
        run("make", f"-j{JOBS}", "-C", kernel.tree, f"M={directory}", *kbuild_variables(target),
            "modules")

    directory = cache.entry(f"modules/{cache.digest(kernel.identity, sources)}", fill)
    return next(directory.glob("*.ko"))

# SPDX-License-Identifier: GPL-2.0-or-later
"""Builds programs for a guest, and reads the stacks that are printed of them."""

import re
from collections import Counter
from pathlib import Path

from tools.common import cache, toolchains
from tools.common.host import run
from tools.guests.guest import Guest

HERE = Path(__file__).parent
TABLES = ("-fasynchronous-unwind-tables",)
NO_TABLES = ("-fno-asynchronous-unwind-tables", "-fno-unwind-tables")

Weights = dict[tuple[str, ...], int]


def build(guest: Guest, name: str, *flags: str, source: str = "chain.c") -> Path:
    """A device has no C library of its own, so it gets the cross compiler's."""
    architecture = guest.target.architecture
    if "-static" not in flags and not guest.target.workstation:
        toolchains.provide(architecture)
        libraries = Path(run(f"{architecture.cross_compile}gcc",
                             "-print-file-name=libc.so.6").strip()).parent
        linker = next(libraries.glob("ld-linux*"))
        guest.put(linker, libraries / "libc.so.6")
        flags += ("-static-libgcc", "-Wl,-rpath,/work",
                  f"-Wl,--dynamic-linker=/work/{linker.name}")
    if "-static" not in flags:
        flags += ("-DDYNAMIC",)

    def fill(directory: Path) -> None:
        toolchains.provide(architecture)
        run(f"{architecture.cross_compile}gcc", "-Wall", "-Wextra", "-Werror", *flags,
            HERE / source, "-o", directory / name)

    key = cache.digest(architecture.debian, name, *flags, HERE / source)
    program = cache.entry(f"programs/{key}", fill) / name
    guest.put(program)
    return program


def names(text: str) -> list[str]:
    return [re.split(r"[+ ]", line.strip())[0] for line in text.splitlines()]


def folded(text: str) -> Weights:
    """The weight of each stack, as a tuple of frames."""
    weights: Counter[tuple[str, ...]] = Counter()
    for stack, weight in (line.rsplit(" ", 1) for line in text.splitlines()):
        weights[tuple(stack.split(";"))] += int(weight)
    return weights


def weight_of(weights: Weights, *frames: str) -> int:
    """Of the stacks that have these frames in a row."""
    return sum(weight for stack, weight in weights.items()
               if f";{';'.join(frames)};" in f";{';'.join(stack)};")

# SPDX-License-Identifier: GPL-2.0-or-later
"""The compiler that the headers of another suite's kernel need, for the host and for its guest."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from . import debian
from .targets import Suite

# Within a kernel's root. A workstation guest sees it at the same place within its own.
FOLDER = "usr/lib/suite-tools"
WANTED = ("cpp-", "gcc-", "lib", "pahole", "zlib")
UNWANTED = ("libasan", "libhwasan", "liblsan", "libtsan", "libubsan")


def unpack(archive: debian.Archive, suite: Suite, needers: Sequence[str], root: Path) -> str:
    """Unpacks those that some packages need.

    Returns the lines that make Kbuild use them, for a makefile that has set `sources`.
    """
    tools = root / FOLDER
    archive.unpack([name for name in archive.closure(needers)
                    if name.startswith(WANTED) and not name.startswith(UNWANTED)], tools)
    if suite.is_newer:
        kbuild = root.glob("usr/lib/linux-kbuild-*")
        bind([tools / "usr/bin", tools / "usr/libexec", *kbuild], tools, "$SUITE_TOOLS")
    return (f"export SUITE_TOOLS := $(sources)/../../{FOLDER}\n"
            "export PATH := $(SUITE_TOOLS)/usr/bin:$(PATH)\n")


def _is_program(file: Path) -> bool:
    if file.is_symlink() or not file.is_file():
        return False
    with open(file, "rb") as contents:
        start = contents.read(4096)
    return start.startswith(b"\x7fELF") and b"/ld-linux-" in start


def bind(folders: Iterable[Path], tools: Path, spelling: str) -> None:
    """Puts a script in the place of each program, which runs it on the C library in `tools`.

    `spelling` is how the shell is to name that folder.
    """
    # Before Debian 13, some packages put theirs outside /usr.
    libraries = ":".join(f"{spelling}/{each}/x86_64-linux-gnu" for each in ("usr/lib", "lib"))
    loader = next(tools.glob("**/x86_64-linux-gnu/ld-linux-x86-64.so.2")).relative_to(tools)
    naming = '--argv0 "$0" ' * (b"--argv0" in (tools / loader).read_bytes())  # Not in Debian 11
    for program in [file for folder in folders for file in folder.rglob("*") if _is_program(file)]:
        place = os.path.relpath(program.rename(f"{program}.elf"), tools)
        program.write_text(f'#!/bin/sh\nexec "{spelling}/{loader}" {naming}'
                           f'--library-path "{libraries}" "{spelling}/{place}" "$@"\n')
        program.chmod(0o755)

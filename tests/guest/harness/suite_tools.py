# SPDX-License-Identifier: GPL-2.0-or-later
"""The compiler that the headers of another suite's kernel need, for the host and for its guest."""

import os
from pathlib import Path

from . import debian
from .targets import Suite

# Within a kernel's root. A workstation guest sees it at the same place within its own.
FOLDER = "usr/lib/suite-tools"
LIBRARIES = "$SUITE_TOOLS/usr/lib/x86_64-linux-gnu"
WANTED = ("cpp-", "gcc-", "lib", "pahole", "zlib")
UNWANTED = ("libasan", "libhwasan", "liblsan", "libtsan", "libubsan")


def unpack(archive: debian.Archive, suite: Suite, headers: str, root: Path) -> str:
    """Returns the lines that make Kbuild use them, for a makefile that has set `sources`."""
    tools = root / FOLDER
    archive.unpack([name for name in archive.closure([headers])
                    if name.startswith(WANTED) and not name.startswith(UNWANTED)], tools)
    if suite.is_newer:
        kbuild = root.glob("usr/lib/linux-kbuild-*")
        for folder in (tools / "usr/bin", tools / "usr/libexec", *kbuild):
            for file in list(folder.rglob("*")):
                if _is_program(file):
                    _bind_to_suite(file, tools)
    return (f"export SUITE_TOOLS := $(sources)/../../{FOLDER}\n"
            "export PATH := $(SUITE_TOOLS)/usr/bin:$(PATH)\n")


def _is_program(file: Path) -> bool:
    if file.is_symlink() or not file.is_file():
        return False
    with open(file, "rb") as contents:
        start = contents.read(4096)
    return start.startswith(b"\x7fELF") and b"/ld-linux-" in start


def _bind_to_suite(program: Path, tools: Path) -> None:
    """Puts a script in its place, which runs it on the suite's C library."""
    moved = program.rename(f"{program}.elf")
    place = os.path.relpath(moved, tools)
    program.write_text(f'#!/bin/sh\nexec "{LIBRARIES}/ld-linux-x86-64.so.2" --argv0 "$0" '
                       f'--library-path "{LIBRARIES}" "$SUITE_TOOLS/{place}" "$@"\n')
    program.chmod(0o755)

# SPDX-License-Identifier: GPL-2.0-or-later
"""The compiler for each architecture."""

import os
import re
from pathlib import Path

from . import cache, debian, suite_tools
from .host import install, run
from .targets import AMD64, Architecture


def provide(architecture: Architecture) -> None:
    """Makes the tools that `cross_compile` names ready to run."""
    if not architecture.suite:
        return install(architecture.toolchain)

    def fill(root: Path) -> None:
        assert architecture.suite
        with debian.archive(AMD64.debian, architecture.suite.names) as archive:
            archive.unpack(list(archive.closure(architecture.toolchain)), root)
        suite_tools.bind([root / "usr/bin", root / "usr/libexec"], root, str(root))
        # These are scripts for the linker, which name their parts by where they are installed.
        for script in root.glob("usr/*-linux-gnu*/lib/lib*.so"):
            if not script.is_symlink() and b"GROUP" in script.read_bytes()[:512]:
                script.write_text(re.sub(r"(?<= )/usr/", f"{root}/usr/", script.read_text()))

    tools = str(cache.entry(architecture.tools_entry, fill) / "usr/bin")
    # tapvm looks there for a cross compiler.
    if tools not in os.environ["PATH"].split(":"):
        os.environ["PATH"] += f":{tools}"


def provide_i386() -> None:
    """Lets the host's compiler take -m32. The package of no version excludes cross compilers."""
    provide(AMD64)
    install([f"gcc-{run('gcc', '-dumpversion').strip()}-multilib"])

# SPDX-License-Identifier: GPL-2.0-or-later
"""Debian's programs, for a guest that cannot borrow the host's."""

import re
from collections.abc import Sequence

from tools.common import debian
from tools.common.host import run

from .cpio import Archive
from .guest import Guest


def add_packaged(guest: Guest, packages: Sequence[str], programs: Sequence[str]) -> None:
    """Installs some programs of Debian's packages, given as globs, with the libraries they load."""
    architecture = guest.target.architecture
    root = debian.unpacked(architecture.debian, packages, architecture.suites)
    archive = Archive()
    pending, added = [next(root.glob(program)) for program in programs], set()
    for program in pending:
        archive.copy(f"/{program.relative_to(root)}", program)
    while pending:
        for name in re.findall(r"NEEDED\s+(\S+)", run("objdump", "-p", pending.pop())):
            if name not in added:
                added.add(name)
                pending.append(next(root.glob(f"**/*-linux-*/{name}")))
                archive.copy(f"/usr/lib/{name}", pending[-1])
    guest.unpack(archive)

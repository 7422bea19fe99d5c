# SPDX-License-Identifier: GPL-2.0-or-later
"""The QEMU for each guest."""

import shutil
from pathlib import Path

from tools.common import cache, debian, suite_tools
from tools.common.host import install
from tools.common.targets import AMD64, Target


def emulator(target: Target) -> Path:
    architecture, suite = target.architecture, target.qemu_suite
    if not suite:
        install([architecture.qemu_package])
        return Path(shutil.which(architecture.qemu) or architecture.qemu)

    def fill(root: Path) -> None:
        assert suite
        with debian.archive(AMD64.debian, suite.names) as archive:
            needed = archive.closure([architecture.qemu_package])
            archive.unpack([name for name in needed if name.startswith(("lib", "zlib"))
                            or name == architecture.qemu_package], root)
        suite_tools.bind([root / "usr/bin"], root, str(root))

    name = f"{architecture.qemu_package}-{suite.names[-1]}"
    return cache.entry(name, fill) / "usr/bin" / architecture.qemu


def firmware_options(target: Target) -> list[str]:
    if not target.firmware or not target.qemu_suite:
        return []
    package, file = target.firmware
    return ["-bios", str(debian.unpacked(AMD64.debian, [package], target.qemu_suite.names) / file)]

# SPDX-License-Identifier: GPL-2.0-or-later
"""Debian's own programs under load, for profiles of a whole machine. None is built for tracing."""

import shutil
from pathlib import Path

from tools.common import cache
from tools.common.debian import unpacked
from tools.common.host import install

# Unpacked, since installing a server would start it.
PACKAGES = ("redis-server", "redis-tools", "libjemalloc2", "liblzf1", "nginx")
LOADS = Path(__file__).parent / "programs/services"


def bundle() -> Path:
    """A folder for a workstation guest. `sh services/load.sh NAME ROUNDS` keeps one busy."""
    install(["gcc", "make", "python3", "libatomic1", "libssl3", "libsystemd0", "linux-perf"])
    files = unpacked("amd64", PACKAGES)

    def fill(directory: Path) -> None:
        folder = shutil.copytree(LOADS, directory / "services")
        for pattern in ("usr/bin/redis-server", "usr/bin/redis-benchmark", "usr/sbin/nginx",
                        "usr/lib/*/lib*.so.?"):
            for file in files.glob(pattern):
                shutil.copy(file, folder)

    return cache.entry(f"programs/{cache.digest(str(files), LOADS, Path(__file__))}",
                       fill) / "services"

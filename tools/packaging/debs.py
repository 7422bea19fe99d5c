# SPDX-License-Identifier: GPL-2.0-or-later
"""The Debian packages, built by dpkg-buildpackage from a copy of the tree."""

import os
import shutil
from pathlib import Path

from tools.building import product
from tools.common import cache
from tools.common.host import JOBS, ROOT, install, run, say

SOURCES = ("CMakeLists.txt", "LICENSE", "README.md", "CHANGELOG.md", "base", "bytecode",
           "compiler", "debian", "doc", "kvm-module", "loader", "tapset")


def build_debs(output: Path) -> list[Path]:
    install([*product.BUILD_PACKAGES, "build-essential", "debhelper", "dh-dkms"])
    work = product.BUILD / "package/debian"
    source = work / "tapvm"
    with cache.locked(work):
        shutil.rmtree(work, ignore_errors=True)
        source.mkdir(parents=True)
        run("cp", "--archive", *SOURCES, source, cwd=ROOT)
        say("building the Debian packages; the first time, this takes about five CPU-minutes")
        run("dpkg-buildpackage", "--build=binary", "--no-sign", f"--jobs={JOBS}", cwd=source,
            show=os.isatty(2), env={
                **product.CCACHE_ENVIRONMENT, "CCACHE_BASEDIR": str(source),
                # debhelper gives the build a home of its own.
                "CCACHE_DIR": run("ccache", "--get-config", "cache_dir").strip(),
                "CMAKE_C_COMPILER_LAUNCHER": "ccache", "CMAKE_CXX_COMPILER_LAUNCHER": "ccache",
                "DEB_BUILD_OPTIONS": "noautodbgsym", "DEB_CFLAGS_STRIP": "-g",
                "DEB_CXXFLAGS_STRIP": "-g"})
        return [Path(shutil.copy(package, output)) for package in sorted(work.glob("*.deb"))]

# SPDX-License-Identifier: GPL-2.0-or-later
"""Programs of Debian unstable, unpacked into the cache with the libraries that they load."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tools.common import cache, debian
from tools.common.targets import AMD64

SHARE = "unstable"  # The folder in the cache, and its tag for a workstation guest
MOUNT_POINT = Path("/opt", SHARE)
LIBRARIES = "usr/lib/x86_64-linux-gnu"


@dataclass(frozen=True)
class Package:
    root: Path

    @property
    def version(self) -> str:
        """Without Debian's revision."""
        return (self.root / "version").read_text().rpartition("-")[0]

    def on_host(self, program: str) -> list[str]:
        return _command(self.root, program)

    def launcher(self, program: str, place: str, *settings: str) -> str:
        """A workstation guest's shell command, which makes `place` a script that runs the program.

        Each of the settings is NAME=VALUE, for the program's environment.
        """
        words = ["env", *settings, *_command(MOUNT_POINT / self.root.name, program)]
        script = f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n'
        return (f"mkdir -p {MOUNT_POINT} && {{ mountpoint -q {MOUNT_POINT} || "
                f"mount -t virtiofs -o ro {SHARE} {MOUNT_POINT}; }} && "
                f"printf %s {shlex.quote(script)} > {place} && chmod +x {place}")


def folder() -> Path:
    (cache.DIRECTORY / SHARE).mkdir(parents=True, exist_ok=True)
    return cache.DIRECTORY / SHARE


def package(name: str, companions: Sequence[str] = ()) -> Package:
    """Of what it depends on, only the libraries and the companions come along."""
    def fill(root: Path) -> None:
        with debian.archive(AMD64.debian, ["unstable"]) as archive:
            versions = archive.closure([name])
            libraries = [other for other in versions if other.startswith(("lib", "zlib"))]
            archive.unpack([name, *companions, *libraries], root)
        (root / "version").write_text(versions[name])

    return Package(cache.entry(f"{SHARE}/{name}", fill))


def is_unpacked(name: str) -> bool:
    return (folder() / name / ".complete").exists()


def _command(root: Path, program: str) -> list[str]:
    """The machine's own C library is too old for these programs."""
    return [str(root / LIBRARIES / "ld-linux-x86-64.so.2"), "--library-path",
            str(root / LIBRARIES), str(root / program)]

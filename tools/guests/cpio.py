# SPDX-License-Identifier: GPL-2.0-or-later
"""Archives in the format of an initramfs, which is also how files enter a running guest."""

import os
import stat
from pathlib import Path, PurePosixPath

from tools.common.host import DevError


class Archive:
    def __init__(self) -> None:
        self._entries: dict[PurePosixPath, tuple[int, bytes]] = {}

    def directory(self, name: str, mode: int = 0o755) -> None:
        self._add(name, stat.S_IFDIR | mode, b"")

    def file(self, name: str, data: bytes, mode: int = 0o644) -> None:
        self._add(name, stat.S_IFREG | mode, data)

    def symlink(self, name: str, destination: str) -> None:
        self._add(name, stat.S_IFLNK | 0o777, os.fsencode(destination))

    def copy(self, name: str, source: Path) -> None:
        """Adds a host file or directory. Links within a directory stay links."""
        try:
            if not source.is_dir():
                self.file(name, source.read_bytes(), stat.S_IMODE(source.stat().st_mode))
                return
            self.directory(name)
            for child in sorted(source.iterdir()):
                if child.is_symlink():
                    self.symlink(f"{name}/{child.name}", os.readlink(child))
                elif child.is_dir() or child.is_file():
                    self.copy(f"{name}/{child.name}", child)
        except OSError as error:
            raise DevError(f"cannot copy {source} into the guest: {error.strerror}") from error

    def _add(self, name: str, mode: int, data: bytes) -> None:
        self._entries[PurePosixPath(name).relative_to("/")] = (mode, data)

    def initramfs(self) -> bytes:
        """The archive with an entry for every parent directory, as the kernel needs."""
        parents = {parent: (stat.S_IFDIR | 0o755, b"")
                   for name in self._entries for parent in name.parents[:-1]}
        return _pack(parents | self._entries)

    def additions(self) -> bytes:
        """The archive for `cpio -id`, which leaves existing directories alone."""
        return _pack(self._entries)


def _pack(entries: dict[PurePosixPath, tuple[int, bytes]]) -> bytes:
    packed = bytearray()
    listing = [*sorted(entries.items()), (PurePosixPath("TRAILER!!!"), (0, b""))]
    for inode, (path, (mode, data)) in enumerate(listing, start=1):
        name = bytes(path) + b"\0"
        fields = (inode, mode, 0, 0, 1, 0, len(data), 0, 0, 0, 0, len(name), 0)
        for piece in (b"070701" + b"%08x" * len(fields) % fields + name, data):
            packed += piece
            packed += bytes(-len(packed) % 4)
    return bytes(packed)

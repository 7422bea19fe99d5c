# SPDX-License-Identifier: GPL-2.0-or-later
"""Slow results, kept outside the checkout and shared by all clones."""

import contextlib
import fcntl
import hashlib
import os
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from .host import say

DIRECTORY = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tapvm"


@contextlib.contextmanager
def locked(directory: Path) -> Iterator[None]:
    """Keeps other runs out of a directory, which need not exist yet."""
    directory.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{directory}.lock", "w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say(f"waiting for another run that is making {directory}")
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def entry(name: str, fill: Callable[[Path], None], resumable: bool = False) -> Path:
    """Returns a cache directory, after having `fill` make its contents if nobody has.

    Entries are filled in place, because kernel trees remember their path, and count only once
    they are marked complete. What an interrupted run left is removed unless `resumable`.
    """
    directory = DIRECTORY / name
    complete = directory / ".complete"
    if not complete.exists():
        with locked(directory):
            if not complete.exists():
                if directory.exists() and not resumable:
                    shutil.rmtree(directory)
                directory.mkdir(exist_ok=True)
                fill(directory)
                complete.touch()
    return directory


def files_under(path: Path) -> list[Path]:
    return sorted(p for p in path.rglob("*") if p.is_file()) if path.is_dir() else [path]


def digest(*parts: str | bytes | Path) -> str:
    """A short key for text, and for the names and contents of files and directories."""
    total = hashlib.sha256()
    for part in parts:
        if isinstance(part, Path):
            pieces = [piece for file in files_under(part)
                      for piece in (bytes(file.relative_to(part.parent)), file.read_bytes())]
        else:
            pieces = [os.fsencode(part)]
        for piece in pieces:
            total.update(hashlib.sha256(piece).digest())
    return total.hexdigest()[:12]

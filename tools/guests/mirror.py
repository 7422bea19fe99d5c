# SPDX-License-Identifier: GPL-2.0-or-later
"""Makes the files in a tapvm command line mean the same in the guest as on the host."""

import os
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from tools.common.host import DevError, say

from .cpio import Archive
from .guest import Guest

# These belong to the guest: it has its own, or sees the host's already.
GUEST_OWN = ("/bin", "/boot", "/dev", "/lib", "/lib64", "/proc", "/sbin", "/sys", "/usr",
             "/etc/group", "/etc/passwd")


class Mirror:
    """Named files appear at their host paths; new files of tapvm's making come back."""

    def __init__(self, arguments: Sequence[str]) -> None:
        self.directory = os.getcwd()
        self._arguments = arguments
        self._outputs = [Path(os.path.abspath(name)) for name in self._values("-o")]

    def send(self, guest: Guest) -> None:
        archive = Archive()
        for path in {Path(os.path.abspath(name)) for name in self._inputs()}:
            if not _has_own(guest, path) and path not in self._outputs:
                archive.copy(str(path), path)
        guest.unpack(archive)
        folders = [self.directory, *(str(path.parent) for path in self._outputs
                                     if path.parent.is_dir())]
        guest.check(f"mkdir -p {shlex.join(folders)}")

    def fetch(self, guest: Guest) -> None:
        """Brings back what -o and -p4 wrote, which would otherwise vanish with the guest."""
        patterns = [f"{shlex.quote(self.directory)}/*.tvm"] * ("4" in self._values("-p"))
        patterns += [f"{shlex.quote(str(path))}{suffix}"
                     for path in self._outputs for suffix in ("", ".[0-9]*", "_[0-9]*")]
        if not patterns:
            return
        listing = guest.run(f'for f in {" ".join(patterns)}; do '
                            '[ -f "$f" ] && printf "%s\\0" "$f"; done').stdout
        for name in map(os.fsdecode, listing.split(b"\0")[:-1]):
            try:
                Path(name).write_bytes(guest.read(name))
            except OSError as error:
                raise DevError(f"cannot write {name}: {error.strerror}") from error
            say(f"copied {os.path.relpath(name)} from the guest")

    def _values(self, option: str) -> list[str]:
        """The values of a short option, whether attached to it or following it."""
        following = [*self._arguments[1:], ""]
        return [word[2:] or after for word, after in zip(self._arguments, following)
                if word.startswith(option)]

    def _inputs(self) -> Iterator[str]:
        yield from filter(os.path.isdir, self._values("-I"))
        words = [part for word in self._arguments for part in (word, word.partition("=")[2])]
        for command in self._values("-c"):
            try:
                words += shlex.split(command)
            except ValueError:
                pass  # tapvm will say what is wrong with it.
        yield from filter(os.path.isfile, words)


def _has_own(guest: Guest, path: Path) -> bool:
    if path.is_relative_to("/usr/share") and not guest.target.workstation:
        return False
    return any(map(path.is_relative_to, GUEST_OWN))

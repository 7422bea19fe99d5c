# SPDX-License-Identifier: GPL-2.0-or-later
"""Debian packages of any architecture, unpacked into the cache rather than installed."""

import contextlib
import re
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from . import cache
from .host import DevError, run, say

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


class Archive:
    """The machine's package sources, or those of other suites, through a private apt state.

    A package comes from the last of the suites that has it.
    """

    def __init__(self, architecture: str, state: Path, suites: Sequence[str] = ()) -> None:
        self._state = state
        (state / "lists/partial").mkdir(parents=True)
        (state / "status").touch()
        settings = {
            "APT::Architecture": architecture, "APT::Architectures": architecture,
            "Dir::State": state, "Dir::State::status": state / "status", "Dir::Cache": state,
            "Dir::Cache::pkgcache": "pkgcache.bin", "Acquire::Languages": "none",
            "Acquire::Retries": 3, "APT::Sandbox::User": "root",
        }
        if suites:
            with archive("amd64") as own:
                source = f"deb [signed-by={KEYRING}] {own.mirror()}"
            (state / "sources.list").write_text("".join(f"{source} {suite} main\n"
                                                        for suite in suites))
            settings |= {"Dir::Etc::sourcelist": state / "sources.list",
                         "Dir::Etc::sourceparts": "/dev/null", "APT::Default-Release": suites[-1]}
        self._options = [f"-o{name}={value}" for name, value in settings.items()]
        try:
            run("apt-get", *self._options, "update")
        except DevError as error:  # A source that lacks this architecture does not matter.
            say(str(error))

    def dependencies(self, package: str) -> list[str]:
        listing = run("apt-cache", *self._options, "depends", "--important", package,
                      env={"LC_ALL": "C"})
        return re.findall(r"Depends: (\S+)", listing)

    def mirror(self) -> str:
        """The address from which this machine gets Debian's own packages."""
        found = run("apt-get", *self._options, "indextargets", "--format", "$(REPO_URI)",
                    "Label: Debian").split()
        if not found:
            raise DevError("apt reaches no mirror of Debian; add one to /etc/apt/sources.list")
        return found[0]

    def closure(self, packages: Sequence[str]) -> dict[str, str]:
        """The version of each package that installing these on an empty system would bring."""
        plan = run("apt-get", *self._options, "--simulate", "--no-install-recommends", "install",
                   *packages, env={"LC_ALL": "C"})
        return dict(re.findall(r"^Inst (\S+) \((\S+)", plan, re.MULTILINE))

    def unpack(self, packages: Sequence[str], directory: Path) -> None:
        say(f"downloading and unpacking {' '.join(packages)}")
        run("apt-get", *self._options, "download", *packages, cwd=self._state)
        for package in self._state.glob("*.deb"):
            run("dpkg-deb", "--extract", package, directory)
            package.unlink()


@contextlib.contextmanager
def archive(architecture: str, suites: Sequence[str] = ()) -> Iterator[Archive]:
    with tempfile.TemporaryDirectory(prefix="apt-", dir=cache.DIRECTORY) as state:
        yield Archive(architecture, Path(state), suites)


def unpacked(architecture: str, packages: Sequence[str], suites: Sequence[str] = ()) -> Path:
    """A directory that holds exactly these packages' files."""
    def fill(directory: Path) -> None:
        with archive(architecture, suites) as source:
            source.unpack(packages, directory)

    return cache.entry(f"{architecture}-{cache.digest(*packages)}", fill)

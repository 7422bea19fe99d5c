# SPDX-License-Identifier: GPL-2.0-or-later
"""The tests that have passed with the files as they are, so that a long run can be taken up."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tools.common import cache
from tools.common.host import ROOT, run
from tools.common.targets import TARGETS
from tools.kernels.kernel import kernel_of

_SUITES = ROOT / "tests/guest/suites"
_MANUAL = _SUITES / "manual"
RESULTS = ROOT / "doc/support.md"


def _folder_of(file: Path) -> Path | None:
    """The only suites that read the file, besides those that import them. None stands for all."""
    if file.suffix == ".md" or file.is_relative_to(ROOT / "doc"):
        return _MANUAL
    if file.is_relative_to(_SUITES) and file.parent != _SUITES:
        return _SUITES / file.relative_to(_SUITES).parts[0]
    return None


@dataclass(frozen=True)
class Mark:
    """The record of how many checks have passed under one name."""

    file: Path

    def count(self) -> int:
        return int(self.file.read_text() or 0) if self.file.exists() else 0

    def record(self, count: int) -> None:
        self.file.parent.mkdir(parents=True, exist_ok=True)
        self.file.write_text(str(count))


class Passes:
    def __init__(self) -> None:
        listing = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard",
                      ":!tests/unit", cwd=ROOT)
        files: dict[Path | None, list[Path]] = {}
        for name in sorted(listing.split("\0")):
            if (file := ROOT / name).is_file() and file != RESULTS:
                files.setdefault(_folder_of(file), []).append(file)
        self._digests = {folder: cache.digest(*own) for folder, own in files.items()}
        self._imports = {folder: {_SUITES / name for file in own if file.suffix == ".py"
                                  for name in re.findall(r"suites\.(\w+)\.", file.read_text())}
                         for folder, own in files.items() if folder}

    def of_cases(self, target: str) -> Mark:
        return self._mark(target, "cases", [])

    def of_test(self, target: str, name: str, module: str) -> Mark:
        own = _folder_of(ROOT / f"{module.replace('.', '/')}.py")
        folders = [own] if own else list(self._imports)
        for folder in folders:
            folders += self._imports[folder].difference(folders)
        return self._mark(target, name, folders)

    def _mark(self, target: str, name: str, folders: Sequence[Path]) -> Mark:
        """It holds until the kernel, a file of those folders or a file of no suite changes."""
        key = cache.digest(kernel_of(TARGETS[target]).identity,
                           *sorted(self._digests[folder] for folder in [None, *folders]))
        return Mark(cache.DIRECTORY / "passes" / f"{target}-{key}" / name)

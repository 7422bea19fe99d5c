# SPDX-License-Identifier: GPL-2.0-or-later
"""Packs tapvm-bench, with what it needs, into a folder that can be copied to a device."""

import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.workload import DIRECTORY, DRIVER, RAW
from tools.building import fixtures
from tools.common.host import DevError
from tools.common.targets import Target

RUNNER = "tapvm-bench"
# Other tracers' scripts, and those that have no TEST in them.
NOT_FOR_THE_RUNNER = ("*.bt", "*.ply", "*.toml", "everyday", "untuned", "syscalls.*", "bystander.*")


@dataclass(frozen=True)
class Subjects:
    """What a user wants measured."""

    files: Sequence[Path] = ()
    snippets: Sequence[str] = ()
    raw: Sequence[str] = ()  # The statements of kprobe handlers, in C

    def __bool__(self) -> bool:
        return bool(self.files or self.snippets or self.raw)

    def check(self) -> None:
        names: set[str] = set()
        for file in self.files:
            if file.suffix != ".st" or not file.is_file():
                raise DevError(f"{file}: not a script's file; give FILE.st, -e SNIPPET or --raw C")
            if file.name in names:
                raise DevError(f"{file}: another file has this name; rename one")
            names.add(file.name)


def pack(target: Target, subjects: Subjects, directory: Path) -> list[str]:
    """Returns the runner's arguments that name the subjects, from within the directory."""
    subjects.check()
    modules = {f"raw-{index}.ko": _raw_module(target, statements)
               for index, statements in enumerate(subjects.raw, 1)}
    files = {file.name: file for file in subjects.files} | modules
    try:
        directory.mkdir(parents=True, exist_ok=True)
        if any(directory.iterdir()):
            raise DevError(f"{directory} is not empty; name a new directory")
        for file in (DIRECTORY / "device" / RUNNER, DIRECTORY / "device/report.awk",
                     fixtures.build_program(target, DRIVER)):
            shutil.copy(file, directory)
        shutil.copytree(RAW, directory / "raw")
        shutil.copytree(DIRECTORY / "workloads", directory / "workloads",
                        ignore=shutil.ignore_patterns(*NOT_FOR_THE_RUNNER))
        for name, file in files.items():
            shutil.copy(file, directory / name)
    except OSError as error:
        raise DevError(f"cannot pack the kit: {error.filename}: {error.strerror}") from error
    return [*(word for snippet in subjects.snippets for word in ("-e", snippet)),
            *(f"./{name}" for name in files)]


def _raw_module(target: Target, statements: str) -> Path:
    with tempfile.TemporaryDirectory() as scratch:
        sources = shutil.copytree(RAW, Path(scratch, "raw"))
        (sources / "handler.inc").write_text(f'#line 1 "--raw"\n{statements}\n;\n',
                                             errors="surrogateescape")
        return fixtures.build_module(target, sources)

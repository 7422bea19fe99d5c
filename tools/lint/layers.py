# SPDX-License-Identifier: GPL-2.0-or-later
"""Checks which folders include and import which. It also runs alone, at the top of a checkout."""

import ast
import graphlib
import itertools
import os
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

# What each room may use besides itself, as in the table of doc/architecture.md.
ROOMS = {
    "base": (),
    "bytecode": (),
    "kvm-module": ("bytecode",),
    "compiler": ("base", "bytecode", "kvm-module", "tapset"),
    "loader": ("base", "bytecode", "kvm-module/kernels.h", "kvm-module/tapvm.h"),
    "loader/commands/tapvm": ("compiler",),
    "loader/stacks": ("compiler/target",),
    "tools": (),
}
C_SUFFIXES = (".c", ".cc", ".cpp", ".def", ".h", ".hpp", ".inc", ".S")
INCLUDE = re.compile(rb'\s*#\s*include\s*["<](.+?)[">]')


@dataclass(frozen=True)
class Use:
    file: Path
    line: int
    used: Path  # A file, or the folder of a Python package

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: uses {self.used}"


def _includes(file: Path) -> Iterator[Use]:
    for number, line in enumerate(file.read_bytes().splitlines(), 1):
        if found := INCLUDE.match(line):
            places = (Path(os.path.normpath(folder / os.fsdecode(found[1])))
                      for folder in (file.parent, Path()))
            if used := next((place for place in places if place.is_file()), None):
                yield Use(file, number, used)


def _imports(file: Path) -> Iterator[Use]:
    for node in ast.walk(ast.parse(file.read_bytes(), file)):
        if isinstance(node, ast.Import):
            names = [Path(*alias.name.split(".")) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            start = file.parts[:-node.level] if node.level else ()
            names = [Path(*start, *(node.module or "").split("."), alias.name)
                     for alias in node.names]
        else:
            continue
        for used in dict.fromkeys(map(_module, names)):
            if used:
                yield Use(file, node.lineno, used)


def _module(name: Path) -> Path | None:
    """Where in the tree a name is defined. None stands for a library."""
    places = (place for each in (name, *name.parents[:-1]) for place in (Path(f"{each}.py"), each))
    return next((place for place in places if place.exists()), None)


def _rooms_of(file: Path) -> list[str]:
    return [room for room in ROOMS if file.is_relative_to(room)]


def _trespasses(uses: Iterable[Use]) -> Iterator[str]:
    for use in uses:
        if rooms := _rooms_of(use.file):
            allowed = [place for room in rooms for place in (room, *ROOMS[room])]
            if not any(map(use.used.is_relative_to, allowed)):
                yield f"{use}, but may use only {', '.join(allowed)}"
        elif use.used.is_relative_to("tests"):
            yield f"{use}, which is for tests alone"


def _circles(uses: Iterable[Use]) -> Iterator[str]:
    steps: dict[tuple[Path, Path], list[Use]] = {}
    for use in uses:
        folder = use.used if use.used.is_dir() else use.used.parent
        if _rooms_of(use.file) and folder != use.file.parent:
            steps.setdefault((use.file.parent, folder), []).append(use)
    while circle := _a_circle(steps):
        # The step with the fewest uses is the likeliest to be the mistake, so all of them show.
        weakest, *others = sorted(itertools.pairwise(circle), key=lambda step: len(steps[step]))
        shown = [*steps.pop(weakest), *(steps[step][0] for step in others)]
        yield "\n  ".join([f"a circle of folders: {' -> '.join(map(str, circle))}",
                           *map(str, shown)])


def _a_circle(steps: Iterable[tuple[Path, Path]]) -> list[Path]:
    sorter: graphlib.TopologicalSorter[Path] = graphlib.TopologicalSorter()
    for user, used in steps:
        sorter.add(used, user)
    try:
        sorter.prepare()
    except graphlib.CycleError as error:
        return list(error.args[1])
    return []


def faults(files: Iterable[Path]) -> list[str]:
    """The files are those of a whole tree, relative to its top, which is the working directory."""
    uses: list[Use] = []
    unread = []
    for file in sorted(files):
        if file.is_relative_to("tests"):
            continue
        if file.suffix in C_SUFFIXES:
            uses += _includes(file)
        elif file.suffix == ".py":
            try:
                uses += _imports(file)
            except SyntaxError as error:
                unread.append(f"{file}:{error.lineno}: {error.msg}")
    return [*unread, *_trespasses(uses), *_circles(uses)]


def main() -> int:
    listing = subprocess.check_output(
        ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"], text=True)
    found = faults(filter(Path.is_file, map(Path, listing.split("\0"))))
    print("\n".join(found) or "the layers are in order")
    return int(bool(found))


if __name__ == "__main__":
    sys.exit(main())

# SPDX-License-Identifier: GPL-2.0-or-later
"""./dev lint: formatting, style and static checks. A file that passed is not checked again."""

import argparse
import functools
import json
import os
import re
import subprocess
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools.building import product
from tools.common import cache
from tools.common.host import JOBS, ROOT, Argument, DevError, entry_point, install, run
from tools.common.targets import TARGETS
from tools.kernels.kernel import source_tree, tested_series

from .layers import faults

Files = Sequence[Path]  # Relative to the top of the tree, where the checks run

NOT_SOURCE = re.compile(r"build(-.*)?|\.git|\..*cache|__pycache__")
KERNEL_STYLE = ("bytecode", "kvm-module")


def project_files() -> Iterator[Path]:
    for directory, folders, names in os.walk("."):
        folders[:] = [name for name in folders if not NOT_SOURCE.fullmatch(name)]
        yield from (Path(directory, name) for name in names)


def with_suffix(files: Files, *suffixes: str) -> list[Path]:
    return [file for file in files if file.suffix in suffixes]


def complaints(*command: Argument) -> list[str]:
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                          errors="replace")
    return [done.stdout.strip() or f"status {done.returncode}"] if done.returncode else []


def check_each(command: Callable[[Path], Sequence[Argument]], files: Files,
               key: Callable[[Path], str]) -> list[str]:
    """Runs a slow check on each file, unless it has passed before under the same key."""
    passes = cache.DIRECTORY / "lint"
    passes.mkdir(parents=True, exist_ok=True)

    def check(file: Path) -> list[str]:
        mark = passes / key(file)
        if mark.exists():
            return []
        found = complaints(*command(file))
        if not found:
            mark.touch()
        return found

    with ThreadPoolExecutor(JOBS) as pool:
        return [text for found in pool.map(check, files) for text in found]


@functools.cache
def direct_includes(file: Path) -> list[Path]:
    names = re.findall(r'^\s*#\s*include "(.+?)"', file.read_text(errors="replace"), re.MULTILINE)
    return [path for name in names for path in (Path(name), file.parent / name) if path.is_file()]


def with_includes(files: Files) -> list[Path]:
    found = list(files)
    for known in found:
        found += [path for path in direct_includes(known) if path not in found]
    return found


def clang_format(files: Files) -> list[str]:
    install(["clang-format"])
    sources = with_suffix(files, ".cc", ".cpp", ".hpp")
    wrong = complaints("clang-format", "--dry-run", "--Werror", *sources) if sources else []
    names = re.findall(r"^(\S+?):\d+:\d+: error", "".join(wrong), re.MULTILINE)
    return [f"to mend: clang-format -i {' '.join(dict.fromkeys(names))}"] if names else wrong


def sources_of(unit: Path) -> list[Path]:
    """What a unit that the build compiles holds: one file, or all of a folder's."""
    names = re.findall(r'#include "(.+)"', unit.read_text()) if unit.suffix == ".cxx" else [unit]
    return [Path(name).relative_to(ROOT) for name in names]


def clang_tidy(files: Files) -> list[str]:
    install(["clang-tidy"])
    build = product.host_build()
    run("cmake", build)  # Its list of files may be out of date.
    flags = {Path(entry["file"]): re.findall(r" -(?:D|std=)\S+", entry["command"])
             for entry in json.loads((build / "compile_commands.json").read_text())}
    settings = cache.digest(run("clang-tidy", "--version").splitlines()[0], Path(".clang-tidy"))

    def key(unit: Path) -> str:
        own_flags = "".join(flags[unit]).replace(str(ROOT), "")
        return cache.digest(settings, own_flags, *with_includes(sources_of(unit)))

    units = [unit for unit in flags
             if unit.suffix != ".c" and not set(sources_of(unit)).isdisjoint(files)]
    # GCC's warnings are the ones that count; the build has them.
    return check_each(lambda unit: ["clang-tidy", "--quiet", "--config-file=.clang-tidy", "-p",
                                    build, "--extra-arg=-w", unit], units, key)


def checkpatch(files: Files) -> list[str]:
    install(["perl"])
    script = source_tree() / "scripts/checkpatch.pl"
    options = ["--no-tree", "--terse", "--no-summary", "--show-types", "--file"]

    def command(file: Path) -> list[Argument]:
        exempt = " ".join(re.findall(r"checkpatch-ignore:([A-Z_ ]+)", file.read_text())).split()
        return [script, *options, *(f"--ignore={kind}" for kind in exempt), file]

    sources = [file for file in with_suffix(files, ".c", ".h") if file.parts[0] in KERNEL_STYLE]
    return check_each(command, sources, lambda file: cache.digest(script, *options, file))


def sparse(files: Files) -> list[str]:
    if not any(file.parts[0] in KERNEL_STYLE for file in files):
        return []
    install(["sparse"])
    product.build_module(TARGETS["x86"], product.BUILD / "guest/x86/sparse", "-DTAPVM_SPARSE=ON")
    return []


def kernels(files: Files) -> list[str]:
    if any(file.parts[0] in KERNEL_STYLE for file in files):
        with ThreadPoolExecutor(JOBS) as pool:
            list(pool.map(product.check_module, (TARGETS[f"x86-{end}"] for end in tested_series())))
    return []


def layers(_: Files) -> list[str]:
    return faults(project_files())  # A circle shows only in the whole tree.


def shellcheck(files: Files) -> list[str]:
    install(["shellcheck"])
    scripts = [file for file in files if file.suffix == ".sh"
               or not file.suffix and re.match(rb"#!.*\b(ba)?sh\n", file.read_bytes())]
    return complaints("shellcheck", "--format=gcc", *scripts) if scripts else []


def flake8(files: Files) -> list[str]:
    install(["flake8"])
    sources = with_suffix(files, ".py")
    return complaints("/usr/bin/flake8", *sources) if sources else []


def mypy(files: Files) -> list[str]:
    install(["mypy"])
    sources = [file for file in with_suffix(files, ".py") if not file.stem.endswith("_test")]
    if not sources:
        return []
    return complaints("/usr/bin/mypy", "--strict", "--explicit-package-bases",
                      f"--cache-dir={product.BUILD / 'mypy'}", *sources)


CHECKS = {check.__name__.replace("_", "-"): check for check in (
    clang_format, layers, shellcheck, flake8, mypy, checkpatch, sparse, kernels, clang_tidy)}


def main() -> int:
    parser = argparse.ArgumentParser("./dev lint", description="Check formatting, style and types.")
    parser.add_argument("--only", action="append", choices=CHECKS, help="run just this check")
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH",
                        help="check just these files and directories")
    options = parser.parse_args()
    for path in options.paths:
        if not path.exists():
            parser.error(f"{path}: no such file or directory")
    within = [path.resolve() for path in options.paths] or [ROOT]
    os.chdir(ROOT)
    files = sorted(file for file in project_files()
                   if any((ROOT / file).is_relative_to(path) for path in within))
    status = 0
    for name in options.only or CHECKS:
        try:
            found = CHECKS[name](files)
        except DevError as error:
            found = [str(error)]
        print(f"{'FAIL' if found else 'ok  '} {name}", *found, sep="\n", flush=True)
        status |= bool(found)
    return status


if __name__ == "__main__":
    entry_point(main)

# SPDX-License-Identifier: GPL-2.0-or-later
"""Compiles an example on the host, and finds out which probes it has."""

import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .catalog import Example

TIMEOUT_SECONDS = 600
SITE = re.compile(r"^([a-z]\S*?(?:\(.*?\)\S*?)*)(?: /\* <- (.*) \*/)?$", re.MULTILINE)
SOURCE_PLACE = re.compile(r'@[^"]*(?="\))')


class Refused(Exception):
    """The compiler's messages."""


@dataclass(frozen=True)
class Probes:
    """A script's probes by name. All that one wildcard matches count as one probe."""

    wildcards: tuple[str, ...]
    sites: tuple[str, ...]

    def name_of(self, site: str) -> str:
        # A site's name may leave out the source file that its wildcard gave.
        shapes = [(wildcard, wildcard) for wildcard in self.wildcards]
        shapes += [(wildcard, SOURCE_PLACE.sub("", wildcard)) for wildcard in self.wildcards]
        for wildcard, shape in shapes:
            pattern = re.escape(shape).replace(r"\*", '[^"]*').replace(r'"\)', r'[@:]?[^"]*"\)')
            if re.fullmatch(pattern, site.rstrip("?!")):
                return wildcard
        return SOURCE_PLACE.sub("", site).rstrip("?!")

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(map(self.name_of, self.sites)))


@dataclass(frozen=True)
class Compiler:
    tapvm: Path
    kernel: Path
    directory: Path  # For the compiled files
    options: Sequence[str]

    def compile(self, example: Example, name: str) -> Path:
        # Some examples are meant only to be parsed, and name that pass themselves.
        names_pass = any(re.fullmatch(r"-g?p\d", word) for word in example.arguments)
        self._run(example, *([] if names_pass else ["-p4", "-t", "-m", name]))
        return self.directory / f"{name}.tvm"

    def probes(self, example: Example) -> Probes:
        heads = re.findall(r"^probe ([^{=]*)\{", self._run(example, "-p1"), re.MULTILINE)
        points = (point.strip().rstrip("?! ") for head in heads for point in head.split(","))
        handlers = self._run(example, "-p2").partition("# probes\n")[2]
        sites = (name or point for point, name in SITE.findall(handlers))
        # Of `a.*` and `a.*.return`, the longer must have the first pick.
        return Probes(tuple(sorted((p for p in points if "*" in p), key=len, reverse=True)),
                      tuple(sites))

    def _run(self, example: Example, *options: str) -> str:
        command = [str(self.tapvm), "-r", str(self.kernel), *self.options, *options,
                   str(example.path), *example.arguments]
        try:
            done = subprocess.run(command, cwd=self.directory, stdin=subprocess.DEVNULL,
                                  capture_output=True, text=True, errors="backslashreplace",
                                  timeout=TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired as error:
            raise Refused(f"no end after {TIMEOUT_SECONDS} seconds") from error
        if done.returncode < 0:
            raise Refused(f"the compiler died of signal {-done.returncode}\n{done.stderr}")
        if done.returncode != 0:
            raise Refused(done.stderr)
        return done.stdout

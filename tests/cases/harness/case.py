# SPDX-License-Identifier: GPL-2.0-or-later
"""Case files: a script whose comments say how to run it and what must come of that.

The format is described in tests/cases/README.md.
"""

import difflib
import re
import shlex
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tools.common.host import DevError

from .script import Outcome, Script

DIRECTORY = Path(__file__).resolve().parents[1]
LIBRARY = "library"  # Not cases, but what `-I library` finds

DIRECTIVES = {"options", "arguments", "zone", "saved", "status", "stderr", "says", "only", "alone",
              "differs"}
OUTPUT_LINE = re.compile(r"^#([>~]) ?(.*)\n", re.MULTILINE)
SAVED_AS: dict[str, Callable[[str], bytes]] = {
    "utf-8": lambda text: text.encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "latin-1": lambda text: text.encode("latin-1"),
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "no-final-newline": lambda text: text.rstrip("\n").encode(),
}


@dataclass(frozen=True)
class Case:
    path: Path
    script: Script
    status: int
    stdout: bytes
    stderr: tuple[str, ...]  # Fragments that SystemTap and tapvm both write
    says: tuple[str, ...]  # Fragments in tapvm's own words
    only: str  # "kernel" if it needs the module, "optimized" if -u changes it
    differs: str  # The doc/differences.md heading that says why SystemTap does otherwise

    @property
    def name(self) -> str:
        return str(self.path.relative_to(DIRECTORY).with_suffix(""))

    def faults(self, outcome: Outcome, fragments: Sequence[str]) -> list[str]:
        """How an outcome falls short of what is expected; empty if it does not."""
        found = []
        if outcome.status != self.status:
            found.append(f"status {outcome.status}, not {self.status}")
        if outcome.stdout != self.stdout:
            found += difflib.unified_diff(output_lines(self.stdout), output_lines(outcome.stdout),
                                          "expected", "actual", lineterm="", n=1)
        stderr = outcome.stderr.decode(errors="replace")
        found += [f"stderr lacks: {part}" for part in fragments if part not in stderr]
        if found and stderr:
            found += [f"stderr: {line}" for line in stderr.splitlines()[:8]]
        return found

    def record(self, stdout: bytes) -> None:
        """Rewrites the file to expect this output."""
        text = OUTPUT_LINE.sub("", self.path.read_text())
        self.path.write_text(text + "".join(f"{line}\n" for line in output_lines(stdout)))


def output_lines(output: bytes) -> list[str]:
    """Output as comments, with \\xNN for whatever an editor might change or hide."""
    def escape(line: bytes) -> str:
        return re.sub(rb"[^ -~]| \Z|\\(?=x)", lambda m: b"\\x%02x" % m[0][0], line).decode()

    *whole, rest = output.split(b"\n")
    return [f"#> {escape(line)}".rstrip() for line in whole] + [f"#~ {escape(rest)}"] * bool(rest)


def expected_output(text: str) -> bytes:
    escaped = "".join(line + "\n" * (mark == ">") for mark, line in OUTPUT_LINE.findall(text))
    return re.sub(rb"\\x([0-9a-f]{2})", lambda m: bytes([int(m[1], 16)]), escaped.encode())


def load(path: Path) -> Case:
    text = path.read_text()
    given: dict[str, list[str]] = defaultdict(list)
    for key, value in re.findall(r"^#: (\S+) ?(.*)", text, re.MULTILINE):
        if key not in DIRECTIVES:
            raise DevError(f"{path}: no directive is called '{key}'")
        given[key].append(value)

    def one(key: str, default: str = "") -> str:
        return " ".join(given[key]) or default

    script = Script(SAVED_AS[one("saved", "utf-8")](OUTPUT_LINE.sub("", text)),
                    tuple(shlex.split(one("options"))), tuple(shlex.split(one("arguments"))),
                    one("zone", Script.zone), alone=bool(given["alone"] or given["saved"]))
    return Case(path, script, int(one("status", "0")), expected_output(text),
                tuple(given["stderr"]), tuple(given["says"]), one("only"), one("differs"))


def select(patterns: Sequence[str]) -> list[Case]:
    """The cases whose SUBJECT/NAME contains one of the patterns, or all if there are none."""
    paths = [path for path in sorted(DIRECTORY.glob("*/*.stp")) if path.parent.name != LIBRARY]
    cases = [case for case in map(load, paths)
             if not patterns or any(pattern in case.name for pattern in patterns)]
    if not cases:
        raise DevError(f"no case matches: {' '.join(patterns)}")
    return cases


class Tally:
    """Prints each failure as it comes, and the totals last."""

    def __init__(self) -> None:
        self._passed = self._failed = 0

    def add(self, name: str, faults: Sequence[str]) -> None:
        if faults:
            print(f"FAIL {name}", *faults[:30], sep="\n    ", flush=True)
        self._passed += not faults
        self._failed += bool(faults)

    def finish(self) -> int:
        """Returns the exit status."""
        print(f"{self._passed} passed, {self._failed} failed")
        return int(self._failed > 0 or self._passed == 0)

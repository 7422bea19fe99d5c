# SPDX-License-Identifier: GPL-2.0-or-later
"""The workloads: what each runs, and how its output shows that every hit was handled."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

from tools.common.targets import Target

DIRECTORY = Path(__file__).parent
DRIVER = DIRECTORY / "programs/driver.c"
RAW = DIRECTORY / "raw"
USAGE = DIRECTORY / "programs/usage.c"
# The tracer and the driver make a few other calls as they start.
STRAY_HITS = 100

# For each of the driver's calls, a kernel function that it passes once.
FUNCTIONS = {"read": "vfs_read", "open": "vfs_open", "fork": "kernel_clone",
             "socket": "udp_sendmsg"}
GETUID = {"x86": "__x64_sys_getuid", "arm": "sys_getuid"}
# Patterns for the numbers that add up to the hits, as any of the tracers prints them.
TALLIES = {
    "all": r"(?:=|: +)(0x\w+|\d+)$",
    "driver": r"driver.*(?:=|: +)(0x\w+|\d+)$",
    "stacks": r"(?:calls|\]|}):\s+(\d+)$",
    "count": r"driver\D*(\d+)",
    "histogram": r"\|[@ ]*(\d+)$|^\s*[\[(].*[)\]]\s+(\d+) [|┤]",
}


@dataclass(frozen=True)
class Subject:
    """A call of the driver's, and a function in its path. TEST stands for that in a script."""

    call: str
    symbol: str


@dataclass(frozen=True)
class UserSubject(Subject):
    """The function is the driver's own. This path leads to it on the host and in the guest."""

    program: str


def usage_in(output: str) -> tuple[float, int]:
    """The CPU seconds and the peak kilobytes that USAGE prints last."""
    seconds, peak_kb = output.split()[-2:]
    return float(seconds), int(peak_kb)


def subject_of(target: Target, call: str = "getuid") -> Subject:
    return Subject(call, FUNCTIONS.get(call) or GETUID[target.architecture.kernel])


@dataclass(frozen=True)
class Workload:
    """A folder's workloads.toml gives the fields after the first two."""

    name: str
    folder: Path
    call: str = "getuid"
    tally: str | None = None  # One of TALLIES
    each: int = 1  # What a call adds to the tally. It is 0 if the script probes another call.
    line: str | None = None  # Matches what it prints for each call
    floods_systemtap: bool = False  # SystemTap 4.8 loses most of its lines, pauses or not.
    arithmetic: bool = False  # Only compiled code can keep up with a peer on it.

    @property
    def prints(self) -> bool:
        return self.line is not None

    def file(self, suffix: str) -> Path:
        return self.folder / f"{self.name}.{suffix}"

    def script(self, test: str, suffix: str = "st") -> str:
        return self.file(suffix).read_text().replace("TEST", test)

    def fault_in(self, output: str, calls: int) -> str | None:
        """Says what is wrong if the output does not account for each of the driver's calls."""
        if self.line:
            hits, slack = len(re.findall(f"^{self.line}$", output, re.MULTILINE)), 0
        elif self.tally:
            numbers = re.finditer(TALLIES[self.tally], output, re.MULTILINE)
            total = sum(int(match[match.lastindex or 0], 0) for match in numbers)
            if not self.each:
                return None if 0 < total <= STRAY_HITS else f"it counted {total} other calls"
            hits, slack = total // self.each, STRAY_HITS
        else:
            return None
        if 0 <= hits - calls <= slack:
            return None
        return f"its output accounts for {hits} of {calls} calls"


def _listed_in(folder: Path) -> dict[str, Workload]:
    listing = tomllib.loads((folder / "workloads.toml").read_text())
    return {name: Workload(name, folder, **settings) for name, settings in listing.items()}


WORKLOADS = _listed_in(DIRECTORY / "workloads") | _listed_in(DIRECTORY / "workloads/everyday")
UNTUNED = _listed_in(DIRECTORY / "workloads/untuned")

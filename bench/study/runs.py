# SPDX-License-Identifier: GPL-2.0-or-later
"""Reads what a system benchmark leaves: its own report, the trace, and the tracer's warnings."""

import re
from collections import Counter
from dataclasses import dataclass, field

from tools.common.host import DevError

WORDS = ("vm", "process", "signal", "syscall")  # What four_tapsets.stp logs
_TOTALS = ("CPU time of all processes", "CPU time of the parent", "First byte of the trace",
           "End of the trace")
_DROPPED = r"dropped the output of (\d+) hit|There were (\d+) transport failures"
_SKIPPED = r"skipped probes: (\d+)"


@dataclass(frozen=True)
class Run:
    """Times are nanoseconds, which in a guest that counts instructions are instructions."""

    tests: dict[str, int]
    total: int
    reader: int
    events: Counter[str]


@dataclass(frozen=True)
class Session:
    """A tracer does not say when it lost something, so losses are those of all runs together."""

    runs: list[Run]
    dropped: int
    skipped: int
    # From a run of its own, which only counts and so loses nothing.
    fired: Counter[str] = field(default_factory=Counter)

    @classmethod
    def parse(cls, report: str, trace: bytes, warnings: str) -> "Session":
        dropped = _sum(_DROPPED, warnings)
        runs = [_run(paragraph, trace, lossy=dropped > 0)
                for paragraph in report.strip().split("\n\n")]
        return cls(runs, dropped, _sum(_SKIPPED, warnings))


def parse_counts(trace: bytes) -> Counter[str]:
    """Reads lines of a word and its number of events."""
    text = trace.decode(errors="backslashreplace")
    if not re.fullmatch(rf"(({'|'.join(WORDS)}) \d+\n)+", text):
        raise DevError(f"the script gave no counts, but {text[:200]!r}")
    return Counter({word: int(count) for word, count in map(str.split, text.splitlines())})


def _run(report: str, trace: bytes, lossy: bool) -> Run:
    numbers = {name: int(number) for number, name in re.findall(r"^ *(\d+) (.+)$", report, re.M)}
    if missing := [name for name in _TOTALS if name not in numbers]:
        raise DevError(f"the benchmark's report lacks '{missing[0]}': {report!r}")
    total, reader, start, end = map(numbers.pop, _TOTALS)
    if end > len(trace):
        raise DevError(f"the trace had {end} bytes, and now has {len(trace)}")
    events = Counter(trace[start:end].decode(errors="backslashreplace").splitlines())
    # SystemTap garbles the lines beside a loss.
    if (strays := [line for line in events if line not in WORDS]) and not lossy:
        raise DevError(f"the trace has a line that the script does not log: {strays[0]!r}")
    return Run(numbers, total, reader,
               Counter({word: events[word] for word in WORDS if word in events}))


def _sum(pattern: str, text: str) -> int:
    return sum(int(match[match.lastindex or 0]) for match in re.finditer(pattern, text))

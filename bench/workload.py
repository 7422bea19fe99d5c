# SPDX-License-Identifier: GPL-2.0-or-later
"""The workloads: what each runs, its goal, and how its output shows that every hit was handled."""

import re
from dataclasses import dataclass
from pathlib import Path

DIRECTORY = Path(__file__).parent
DRIVER = DIRECTORY / "programs/driver.c"
RAW = DIRECTORY / "raw"
USAGE = DIRECTORY / "programs/usage.c"
CALLS = 20_000
ROUNDS = 5
# The tracer and the shell that starts the driver make a few calls of their own.
STRAY_HITS = 100


@dataclass(frozen=True)
class Workload:
    name: str
    # The most it may cost, as ratios to the better peer.
    interpreted_goal: float = 0.5
    compiled_goal: float = 0.4
    returns: bool = False
    hit_counts: str | None = None  # Matches numbers in the output that add up to the hits
    prints: bool = False

    def goal(self, engine: str) -> float:
        return self.interpreted_goal if engine == "interpreter" else self.compiled_goal

    def script(self, probe_point: str) -> str:
        return self._read("st").replace("TEST", probe_point)

    def bpftrace_script(self, symbol: str) -> str:
        return self._read("bt").replace("TEST", symbol)

    def _read(self, suffix: str) -> str:
        return (DIRECTORY / "workloads" / f"{self.name}.{suffix}").read_text()

    def fault_in(self, output: str, calls: int) -> str | None:
        """Says what is wrong if the output does not account for each of the driver's calls."""
        if self.prints:
            hits, slack = len(re.findall(r"^\d+ driver$", output, re.MULTILINE)), 0
        elif self.hit_counts:
            numbers = re.finditer(self.hit_counts, output, re.MULTILINE)
            hits, slack = sum(int(match[match.lastindex or 0], 0) for match in numbers), STRAY_HITS
        else:
            return None
        if 0 <= hits - calls <= slack:
            return None
        return f"its output accounts for {hits} of {calls} calls"


WORKLOADS = {workload.name: workload for workload in (
    Workload("empty"),
    Workload("pair", returns=True),
    Workload("count", hit_counts=r"^@?n(?:=|: )(\w+)$"),
    Workload("filter"),
    Workload("map", hit_counts=r"driver\D*(\d+)"),
    Workload("latency", returns=True, hit_counts=r"\|[@ ]*(\d+)$|^\[.*[)\]] +(\d+) \|"),
    Workload("printf", prints=True),
    Workload("loop", interpreted_goal=3, compiled_goal=0.5),
)}

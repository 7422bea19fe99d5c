# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs compiled examples in the x86 guest, several at a time, and judges their hit reports."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from tests.guest.suites.net.base import install_nfs, install_traffic
from tools.building.fixtures import build_program
from tools.common.host import DevError
from tools.guests.guest import Guest

from .catalog import Example
from .compiling import Probes
from .outcome import Outcome

HERE = Path(__file__).parent
BATCH_TIMEOUT_SECONDS = 900
HIT = re.compile(r", hits: (\d+), .*, from: (.*), index: \d+, engine: .*$", re.MULTILINE)
TIMER = re.compile(r"timer\.(s|sec|ms|msec)\((\d+)\)")
# A run without errors has no hit of these, nor a guest without volumes of the tapset's own probe.
UNREACHED = re.compile(r'(error|never)\b|kernel.trace\("block:block_bio_remap"\)')


@dataclass(frozen=True)
class Job:
    example: Example
    program: Path
    probes: Probes

    @property
    def due(self) -> list[str]:
        """The probes that must be hit."""
        return [name for name in self.probes.names
                if name not in self.example.excused and not UNREACHED.match(name)]

    @property
    def seconds(self) -> float:
        """How long its slowest timer takes to fire."""
        timers = filter(None, map(TIMER.fullmatch, self.due))
        return max((int(t[2]) / (1000 if t[1][0] == "m" else 1) for t in timers), default=0)

    def judge(self, status: int, messages: str, output: str, report: str) -> Outcome:
        hits = dict.fromkeys((n for n in self.probes.names if not UNREACHED.match(n)), 0)
        for count, site in HIT.findall(report):
            name = self.probes.name_of(site)
            hits[name] = hits.get(name, 0) + int(count)
        fault = ""
        if status != 0 or "ERROR:" in messages:
            fault = f"fails while running, with status {status}"
        elif idle := [name for name in self.due if not hits[name]]:
            fault = f"never hit {', '.join(idle)}"
        return Outcome(self.example, fault, messages, output, hits)


def _prepare(guest: Guest) -> None:
    programs = (build_program(guest.target, source) for source in sorted(HERE.glob("load/*.c")))
    guest.put(HERE / "driver.py", *HERE.glob("load/*.sh"), *programs)
    install_traffic(guest)
    install_nfs(guest)
    guest.check("./setup.sh", "set up the load")


def _run_batch(guest: Guest, jobs: Sequence[Job]) -> list[Outcome]:
    guest.put(*(job.program for job in jobs))
    orders = [{"program": job.program.name, "follows_target": job.example.follows_target,
               "seconds": job.seconds} for job in jobs]
    done = guest.run("python3 -S driver.py", json.dumps(orders).encode(), BATCH_TIMEOUT_SECONDS)
    if done.status != 0:
        raise DevError(f"the load failed:\n{done.err}")
    return [job.judge(**result) for job, result in zip(jobs, json.loads(done.out), strict=True)]


def run_jobs(jobs: Sequence[Job], together: int) -> Iterator[Outcome]:
    """Scripts with slow timers wait side by side. A fault of the guest fails only its batch."""
    ordered = sorted(jobs, key=lambda job: job.seconds, reverse=True)
    batches = [ordered[start:start + together] for start in range(0, len(ordered), together)]
    while batches:
        with Guest("x86") as guest:
            _prepare(guest)
            while batches and not guest.broken:
                batch = batches.pop(0)
                try:
                    yield from _run_batch(guest, batch)
                except DevError as error:
                    for job in batch:
                        yield Outcome(job.example, "its batch failed", str(error))

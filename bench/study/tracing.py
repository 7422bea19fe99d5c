# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs a system benchmark in a guest: unprobed, or under a tracer with the four-tapset script."""

import gzip
import shlex
import tempfile
from pathlib import Path

from bench.study.runs import Session
from tests.guest.harness import product
from tests.guest.harness.guest import Guest
from tests.guest.harness.host import DevError, run
from tests.guest.harness.kernels import kernel_of
from tests.guest.harness.targets import TARGETS

SCRIPT = Path(__file__).parent / "four_tapsets.stp"
BUFFER_MB = 4
SECONDS_TO_START = 900
SECONDS_A_ROUND = 30


class Benchmark:
    def __init__(self, guest: Guest, program: Path, rounds: int, runs: int,
                 environment: str = "") -> None:
        self._guest = guest
        self._command = f"./{program.name} {rounds} {runs} trace"
        self._environment = environment
        self._timeout = SECONDS_TO_START + SECONDS_A_ROUND * rounds * runs
        guest.put(program)

    def unprobed(self) -> Session:
        return self._session(self._command)

    def traced(self, engine: str) -> Session:
        start = self._tapvm(engine)
        session = self._session(f"{start} -b {BUFFER_MB} -o trace -c {shlex.quote(self._command)}")
        if not all(run.events for run in session.runs):
            raise DevError("it logged nothing during a run")
        return session

    def _tapvm(self, engine: str) -> str:
        tapvm = product.commands(TARGETS["x86"], optimized=True) / "tapvm"
        with tempfile.TemporaryDirectory() as scratch:
            run(tapvm, "-p4", "-m", "study", "-r", kernel_of(self._guest.target).tree, SCRIPT,
                cwd=Path(scratch))
            self._guest.put(Path(scratch) / "study.tvm")
        return f"tapvm-run --engine={engine} study.tvm"

    def _session(self, command: str) -> Session:
        # SystemTap turns kprobe optimization off, for everyone.
        self._guest.check(": > trace; echo 1 > /proc/sys/debug/kprobes-optimization")
        result = self._guest.run(f"{self._environment} {command}", timeout=self._timeout)
        if result.status != 0:
            raise DevError(f"status {result.status}: {result.err.strip()}")
        trace = gzip.decompress(self._guest.check("gzip -1 < trace").stdout)
        return Session.parse(result.out, trace, result.err)

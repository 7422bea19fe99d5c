# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs a system benchmark in a guest: unprobed, or under a tracer with the four-tapset script."""

import gzip
import shlex
import tempfile
from dataclasses import replace
from pathlib import Path

from bench import native
from bench.study.runs import Session, parse_counts
from tools.building import product
from tools.common.host import DevError, run
from tools.common.targets import TARGETS
from tools.guests.guest import Guest, Result
from tools.kernels.kernel import kernel_of
from tools.peers import systemtap

SCRIPT = Path(__file__).parent / "four_tapsets.stp"
# These turn it into a script that only counts.
LOG, COUNT = "log(@word)", "seen[@word] <<< 1"
COUNTS = 'global seen probe end { foreach (word in seen) println(word, " ", @count(seen[word])) }'
BUFFER_MB = 4
# SystemTap cannot compile the script without the first, and would give up without the others.
SYSTEMTAP_OPTIONS = ("--skip-badvars", "-DSTP_NO_OVERLOAD", "-DMAXSKIPPED=1000000000")
# On 32-bit ARM its tapset names a system call that does not exist, and some of its handlers fail.
SYSTEMTAP_OPTIONS_FOR = {"arm": ("-D__NR_fadvise64=-1", "--suppress-handler-errors")}
SECONDS_TO_START = 900
SECONDS_A_ROUND = 30


class Benchmark:
    def __init__(self, guest: Guest, program: Path, rounds: int, runs: int,
                 environment: str = "") -> None:
        self._guest = guest
        self._command = f"./{program.name} {rounds} {runs} trace"
        self._one_run = f"./{program.name} {rounds} 1"
        self._environment = environment
        self._timeout = SECONDS_TO_START + SECONDS_A_ROUND * rounds * runs
        guest.put(program)

    def unprobed(self) -> Session:
        return self._session(self._command)

    def traced(self, tracer: str) -> Session:
        script = SCRIPT.read_text()
        session = self._session(self._under(tracer, script, self._command))
        if not session.dropped and not all(run.events for run in session.runs):
            raise DevError("it logged nothing during a run, and reported no loss")
        self._run(self._under(tracer, script.replace(LOG, COUNT) + COUNTS, self._one_run))
        return replace(session, fired=parse_counts(self._guest.read("trace")))

    def _under(self, tracer: str, script: str, command: str) -> str:
        start = self._systemtap(script) if tracer == "systemtap" else self._tapvm(tracer, script)
        return f"{start} -b {BUFFER_MB} -o trace -c {shlex.quote(command)}"

    def _systemtap(self, script: str) -> str:
        target = self._guest.target
        options = SYSTEMTAP_OPTIONS + SYSTEMTAP_OPTIONS_FOR.get(target.architecture.kernel, ())
        module = systemtap.build_module(target, script, options)
        systemtap.add_staprun(self._guest)
        self._guest.put(module)
        return f"staprun ./{module.name}"

    def _tapvm(self, engine: str, script: str) -> str:
        """Compiles on the host, as SystemTap does."""
        if engine == "native":
            return f"tapvm-run --engine=native {native.install(self._guest, script)}"
        tapvm = product.commands(TARGETS["x86"], optimized=True) / "tapvm"
        with tempfile.TemporaryDirectory() as scratch:
            run(tapvm, "-p4", "-m", "study", "-r", kernel_of(self._guest.target).tree,
                "-e", script, cwd=Path(scratch))
            self._guest.put(Path(scratch) / "study.tvm")
        return f"tapvm-run --engine={engine} study.tvm"

    def _run(self, command: str) -> Result:
        # SystemTap turns kprobe optimization off, for everyone.
        self._guest.check(": > trace; echo 1 > /proc/sys/debug/kprobes-optimization")
        result = self._guest.run(f"{self._environment} {command}", timeout=self._timeout)
        if result.status != 0:
            raise DevError(f"status {result.status}: {result.err.strip()}")
        return result

    def _session(self, command: str) -> Session:
        result = self._run(command)
        trace = gzip.decompress(self._guest.check("gzip -1 < trace").stdout)
        return Session.parse(result.out, trace, result.err)

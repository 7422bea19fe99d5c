# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs the driver in a guest under each tracer, and returns instructions per call."""

import contextlib
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from bench import native
from bench.measurement import ENGINES
from bench.workload import CALLS, DIRECTORY, ROUNDS, Workload
from tests.guest.harness import fixtures, systemtap
from tests.guest.harness.guest import Guest
from tests.guest.harness.host import DevError
from tests.guest.harness.image import BUSYBOX

BUFFER_MB = 4  # For every tracer: room for one round of the printf workload
# Whatever its buffer size, SystemTap drops lines when more than about 430 come at once.
SYSTEMTAP_BURST = 400


@dataclass(frozen=True)
class Subject:
    """A system call, and the function in its path that is probed."""

    call: str
    symbol: str


@dataclass(frozen=True)
class UserSubject(Subject):
    """The function is the driver's own. This path leads to it on the host and in the guest."""

    program: str


@dataclass(frozen=True)
class Instructions:
    total: float
    in_driver: float  # Leaving out the reader of a workload that prints

    @classmethod
    def parse(cls, text: str) -> "Instructions":
        return cls(*map(float, text.split()))


class Bench:
    def __init__(self, guest: Guest) -> None:
        self._guest = guest
        self._has_staprun = False
        self._driver = fixtures.build_program(guest.target, DIRECTORY / "programs/driver.c")
        guest.put(self._driver, fixtures.build_module(guest.target, DIRECTORY / "raw"))

    def user_subject(self) -> UserSubject:
        """The C library's syscall(), which the static driver calls once for each system call."""
        self._guest.check(f"mkdir -p {shlex.quote(str(self._driver.parent))} && "
                          f"cp driver {shlex.quote(str(self._driver))}")
        return UserSubject("getuid", "syscall", str(self._driver))

    def unprobed(self, subject: Subject) -> float:
        return self._measure(_driver(subject)).total

    def raw(self, subject: Subject, returns: bool) -> float:
        return self._measure(f"insmod raw_probe.ko symbol={subject.symbol} returns={int(returns)} "
                             f"&& {_driver(subject)} && rmmod raw_probe").total

    def traced(self, tracer: str, subject: Subject, workload: Workload) -> Instructions:
        command = self._command(tracer, subject, workload)
        burst = SYSTEMTAP_BURST if tracer == "systemtap" else CALLS
        driver = _driver(subject) + (f" trace {burst}" if workload.prints else "")
        instructions = self._measure(f"{command} -c {shlex.quote(driver)} > trace")
        if fault := workload.fault_in(self._guest.read("trace").decode(errors="replace")):
            raise DevError(fault)
        return instructions

    @contextlib.contextmanager
    def running(self, tracer: str, subject: Subject, workload: Workload) -> Iterator[None]:
        """Keeps the driver making calls under the tracer."""
        driver = f"./driver {subject.call} {CALLS} 1000000 result"
        self._guest.check(f"{self._command(tracer, subject, workload)} -c {shlex.quote(driver)} "
                          "> /dev/null 2> errors < /dev/null & echo $! > tracer; "
                          "until pidof driver; do kill -0 $! || { cat errors >&2; exit 1; }; "
                          "usleep 1000; done; usleep 520000".replace("usleep", f"{BUSYBOX} usleep"))
        yield
        self._guest.check("kill $(pidof driver); while kill -0 $(cat tracer); do sleep 0.01; done")

    def _command(self, tracer: str, subject: Subject, workload: Workload) -> str:
        if tracer in ENGINES:
            return self._tapvm(tracer, subject, workload)
        return (self._systemtap if tracer == "systemtap" else self._bpftrace)(subject, workload)

    def _tapvm(self, engine: str, subject: Subject, workload: Workload) -> str:
        if engine == "native":
            file = native.install(self._guest, _script(subject, workload))
            return f"tapvm-run --engine=native -b {BUFFER_MB} {file}"
        script = shlex.quote(_script(subject, workload))
        return f"tapvm --engine={engine} -s {BUFFER_MB} -e {script}"

    def _systemtap(self, subject: Subject, workload: Workload) -> str:
        options = ["-u"] if workload.name in ("empty", "pair") else []  # Or it drops the probes.
        module = systemtap.build_module(self._guest.target, _script(subject, workload), options)
        if not self._has_staprun:
            systemtap.add_staprun(self._guest)
            self._has_staprun = True
        self._guest.put(module)
        return f"staprun -b {BUFFER_MB} ./{module.name}"

    def _bpftrace(self, subject: Subject, workload: Workload) -> str:
        script = workload.bpftrace_script(subject.symbol)
        if isinstance(subject, UserSubject):
            script = re.sub(r"\bk(\w*probe):", rf"u\1:{subject.program}:", script)
        return (f"BPFTRACE_PERF_RB_PAGES={BUFFER_MB * 256} "
                f"bpftrace -q -B full -e {shlex.quote(script)}")

    def _measure(self, command: str) -> Instructions:
        # SystemTap turns kprobe optimization off, for everyone.
        self._guest.check("rm -f result; echo 1 > /proc/sys/debug/kprobes-optimization")
        result = self._guest.run(f"{{ {command}; }} && cat result", timeout=900)
        if result.status != 0:
            raise DevError(f"status {result.status}: {result.err.strip()}")
        return Instructions.parse(result.out)


def _driver(subject: Subject) -> str:
    program = shlex.quote(subject.program) if isinstance(subject, UserSubject) else "./driver"
    return f"{program} {subject.call} {CALLS} {ROUNDS} result"


def _script(subject: Subject, workload: Workload) -> str:
    if isinstance(subject, UserSubject):
        return workload.script(f'process("{subject.program}").function("{subject.symbol}")')
    return workload.script(f'kprobe.function("{subject.symbol}")')

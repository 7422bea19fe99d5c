# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs the driver in a guest under each tracer, and returns instructions per call."""

import contextlib
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field

from bench import native
from bench.measurement import ENGINES
from bench.workload import CALLS, DRIVER, RAW, ROUNDS, Workload
from tests.guest.harness import fixtures, systemtap
from tests.guest.harness.guest import Guest
from tests.guest.harness.host import DevError
from tests.guest.harness.image import BUSYBOX

BUFFER_MB = 4  # For every tracer
# Every tracer's reader may catch up after this many lines. Whatever its buffer size, SystemTap
# loses output when more than about 430 come at once.
BURST = 400
OPTIMIZATION = "/proc/sys/debug/kprobes-optimization"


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
    """For each round."""

    totals: tuple[float, ...]
    driver_only: tuple[float, ...]  # Leaving out the reader of a workload that prints
    text: str = field(default="", compare=False)  # As the driver wrote them

    @property
    def total(self) -> float:
        return min(self.totals)

    @classmethod
    def parse(cls, text: str) -> "Instructions":
        """Reads what the driver writes."""
        try:
            _, own, totals, _ = zip(*(map(float, line.split()) for line in text.splitlines()[1:]),
                                    strict=True)
        except ValueError as error:
            raise DevError(f"the driver gave no results, but {text[:200]!r}") from error
        return cls(totals, own, text)


class Bench:
    def __init__(self, guest: Guest, calls: int = CALLS, rounds: int = ROUNDS) -> None:
        self._guest = guest
        self.calls = calls
        self.rounds = rounds
        self._has_staprun = False
        self._driver = fixtures.build_program(guest.target, DRIVER)
        guest.put(self._driver)

    def user_subject(self) -> UserSubject:
        """The C library's syscall(), which the static driver calls once for each system call."""
        self._guest.check(f"mkdir -p {shlex.quote(str(self._driver.parent))} && "
                          f"cp driver {shlex.quote(str(self._driver))}")
        return UserSubject("getuid", "syscall", str(self._driver))

    def unprobed(self, subject: Subject) -> float:
        return self.unprobed_rounds(subject).total

    def unprobed_rounds(self, subject: Subject) -> Instructions:
        return self._measure(self._driving(subject))

    def raw(self, subject: Subject, returns: bool) -> float:
        return self.raw_rounds(subject, returns).total

    def raw_rounds(self, subject: Subject, returns: bool) -> Instructions:
        self._guest.put(fixtures.build_module(self._guest.target, RAW))
        return self._measure(f"insmod raw_probe.ko symbol={subject.symbol} returns={int(returns)} "
                             f"&& {self._driving(subject)} && rmmod raw_probe")

    def traced(self, tracer: str, subject: Subject, workload: Workload) -> Instructions:
        command = self._command(tracer, subject, workload)
        driver = self._driving(subject) + (f" -p -b {BURST}" if workload.prints else "")
        instructions = self._measure(f"{command} -c {shlex.quote(driver)} > trace")
        output = self._guest.read("trace").decode(errors="replace")
        if fault := workload.fault_in(output, self.calls * self.rounds):
            raise DevError(fault)
        return instructions

    @contextlib.contextmanager
    def running(self, tracer: str, subject: Subject, workload: Workload) -> Iterator[None]:
        """Keeps the driver making calls under the tracer."""
        driver = f"./driver -s {subject.call} -n {CALLS} -r 1000000 -o /dev/null"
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
        self._guest.check(f"rm -f result; [ ! -e {OPTIMIZATION} ] || echo 1 > {OPTIMIZATION}")
        result = self._guest.run(f"{{ {command}; }} && cat result", timeout=900)
        if result.status != 0:
            raise DevError(f"status {result.status}: {result.err.strip()}")
        return Instructions.parse(result.out)

    def _driving(self, subject: Subject) -> str:
        program = shlex.quote(subject.program) if isinstance(subject, UserSubject) else "./driver"
        return f"{program} -s {subject.call} -n {self.calls} -r {self.rounds} -o result"


def _script(subject: Subject, workload: Workload) -> str:
    if isinstance(subject, UserSubject):
        return workload.script(f'process("{subject.program}").function("{subject.symbol}")')
    return workload.script(f'kprobe.function("{subject.symbol}")')

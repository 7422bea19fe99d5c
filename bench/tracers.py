# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs the driver in a guest under each tracer, and returns instructions per call."""

import contextlib
import gzip
from collections.abc import Iterator
from dataclasses import dataclass, field
from shlex import quote

from bench.launch import Launcher
from bench.workload import DRIVER, RAW, Subject, UserSubject, Workload
from tools.building import fixtures
from tools.common.host import DevError
from tools.guests.guest import Guest
from tools.guests.image import BUSYBOX

# Calls in a round. The N800's clock moves in steps of 30,518 instructions, which sets the least.
CALLS = {"getuid": 20_000, "gettimeofday": 20_000, "read": 10_000, "open": 4_000, "socket": 2_000,
         "fork": 1_000}
MOST_LINES = 4_000  # In a round of a workload that prints
ROUNDS = 3
RESERVED_PIDS = 300  # The kernel gives out the lower ones only once.
FORK_ROUNDS = 5  # The kernel's own cost of a fork varies most.
# Every tracer's reader may catch up after this many lines. Whatever its buffer size, SystemTap
# loses output when a few hundred come at once.
BURST = 100
# What each run starts from. SystemTap turns kprobe optimization off, for everyone, and the cost
# of a fork depends on the number that the child gets: each round goes through the same ones.
SETTINGS = {"debug/kprobes-optimization": 1, "kernel/pid_max": RESERVED_PIDS + CALLS["fork"]}


@dataclass(frozen=True)
class Instructions:
    """For each round."""

    totals: tuple[float, ...]  # Of the driver, and of the reader of a workload that prints
    elapsed: tuple[float, ...]  # Of the whole machine, while the calls were being made
    text: str = field(default="", compare=False)  # As the driver wrote them

    @property
    def total(self) -> float:
        return min(self.totals)

    @classmethod
    def parse(cls, text: str) -> "Instructions":
        """Reads what the driver writes."""
        try:
            _, _, totals, elapsed = zip(*(map(float, line.split())
                                          for line in text.splitlines()[1:]), strict=True)
        except ValueError as error:
            raise DevError(f"the driver gave no results, but {text[:200]!r}") from error
        return cls(totals, elapsed, text)


class Bench:
    def __init__(self, guest: Guest, calls: int | None = None, rounds: int | None = None) -> None:
        self._guest = guest
        self._calls = calls
        self._rounds = rounds
        self._launcher = Launcher(guest)
        self._driver = fixtures.build_program(guest.target, DRIVER)
        guest.put(self._driver)
        # Until the kernel's random numbers are seeded, each costs thousands of instructions more.
        guest.check("head -c 1 /dev/random")

    def rounds(self, subject: Subject) -> int:
        return self._rounds or (FORK_ROUNDS if subject.call == "fork" else ROUNDS)

    def calls(self, subject: Subject, prints: bool = False) -> int:
        usual = CALLS[subject.call]
        return self._calls or (min(usual, MOST_LINES) if prints else usual)

    def user_subject(self) -> UserSubject:
        """The C library's syscall(), which the static driver calls once for each system call."""
        self._guest.check(f"mkdir -p {quote(str(self._driver.parent))} && "
                          f"cp driver {quote(str(self._driver))}")
        return UserSubject("getuid", "syscall", str(self._driver))

    def driving(self, subject: Subject, prints: bool = False) -> str:
        """The driver's command."""
        program = quote(subject.program) if isinstance(subject, UserSubject) else "./driver"
        return (f"{program} -s {subject.call} -n {self.calls(subject, prints)} "
                f"-r {self.rounds(subject)} -o result" + f" -p -b {BURST}" * prints)

    def unprobed(self, subject: Subject) -> float:
        return self.unprobed_rounds(subject).total

    def unprobed_rounds(self, subject: Subject, prints: bool = False) -> Instructions:
        return self._measure(self.driving(subject, prints))

    def raw(self, subject: Subject, returns: bool) -> float:
        return self.raw_rounds(subject, returns).total

    def raw_rounds(self, subject: Subject, returns: bool) -> Instructions:
        self._guest.put(fixtures.build_module(self._guest.target, RAW))
        return self._measure(f"insmod raw_probe.ko symbol={subject.symbol} returns={int(returns)} "
                             f"&& {self.driving(subject)} && rmmod raw_probe")

    def traced(self, tracer: str, subject: Subject, workload: Workload) -> Instructions:
        driver = self.driving(subject, workload.prints)
        command = self._launcher.command(tracer, subject, workload, driver)
        instructions = self._measure(f"{command} > trace")
        output = self._guest.check("gzip -1 < trace").stdout
        calls = self.calls(subject, workload.prints) * self.rounds(subject)
        if fault := workload.fault_in(gzip.decompress(output).decode(errors="replace"), calls):
            raise DevError(fault)
        return instructions

    @contextlib.contextmanager
    def running(self, subject: Subject, traced: tuple[str, Workload] | None) -> Iterator[None]:
        """Keeps the driver making calls: under an engine and a workload, or else untraced."""
        command = f"./driver -s {subject.call} -n {self.calls(subject)} -r 1000000 -o /dev/null"
        if traced:
            command = self._launcher.command(traced[0], subject, traced[1], command)
        self._guest.check(f"{command} > /dev/null 2> errors < /dev/null & echo $! > tracer; "
                          "until pidof driver; do kill -0 $! || { cat errors >&2; exit 1; }; "
                          f"{BUSYBOX} usleep 1000; done; {BUSYBOX} usleep 520000")
        yield
        self._guest.check("kill $(pidof driver); while kill -0 $(cat tracer); do sleep 0.01; done")

    def _measure(self, command: str) -> Instructions:
        self._guest.check("; ".join(["rm -f result", *(
            f"[ ! -e /proc/sys/{name} ] || echo {value} > /proc/sys/{name}"
            for name, value in SETTINGS.items())]))
        result = self._guest.run(f"{{ {command}; }} && cat result", timeout=900)
        if result.status != 0:
            raise DevError(f"status {result.status}: {result.err.strip()}")
        return Instructions.parse(result.out)

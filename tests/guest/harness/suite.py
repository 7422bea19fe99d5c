# SPDX-License-Identifier: GPL-2.0-or-later
"""Guest suites: unittest classes in tests/guest/suites/*_test.py that share their boots."""

import contextlib
import importlib
import itertools
import re
import shlex
import sys
import time
import traceback
import unittest
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from tools.common.host import ROOT, DevError
from tools.common.targets import TARGETS, Target
from tools.guests.guest import Guest, Result
from tools.kernels.kernel import Kernel, kernel_of

from .passes import Passes

# Unless it counts instructions, a guest's clock runs on while its emulator waits for a CPU.
# The total goes too: any other cause of a skip has a line of its own.
LATE_TIMER = re.compile(rb"WARNING: .* skipped, as the timer ran late\n(.*longer period\n)?"
                        rb"|WARNING: Number of errors: 0, skipped probes: \d+\n"
                        rb"|, skipped probes: \d+")
# Which calls are inlined is up to the compiler of the kernel or program, and so varies by guest.
INLINED_CALLS = re.compile(rb"^.*: warning: (?:inlined calls have no return|some calls of .* may "
                           rb"be missed|the compiler seems to have duplicated).*\n(?: .*\n)*", re.M)

Test = Callable[..., None]


def needing(*options: str) -> Callable[[Test], Test]:
    """Adds to the suite's `needs`, for one test."""
    def mark(test: Test) -> Test:
        vars(test)["needs"] = options
        return test

    return mark


class GuestCase(unittest.TestCase):
    """Each test runs once in every guest that it applies to, which is then `self.guest`.

    Tests share a guest, and those of a class its working directory, so each removes the modules
    and ends the processes that it started. Calling skipTest is a failure.
    """

    # A guest must have one of these traits: its name, its architecture (as Kbuild has it), its
    # kind, or "headers" if it can build modules. So "x86" stands for every x86 guest.
    targets: Sequence[str] = ("workstation", "device")
    needs: Sequence[str] = ()  # Options that its kernel must have, or with a leading ! must lack
    bare = False
    icount = False
    parallel = False  # Each CPU has a thread of the host's
    full_only = False  # Too slow for every run: only with ./dev test --full
    guest: Guest
    maxDiff = None

    @classmethod
    def applies_to(cls, target: Target, method: str) -> bool:
        if unknown := set(cls.targets).difference(*(other.traits for other in TARGETS.values())):
            raise DevError(f"{cls.__name__}.targets: no guest is {' or '.join(sorted(unknown))}")
        return not target.traits.isdisjoint(cls.targets) and all(
            kernel_of(target).has(option.lstrip("!")) != option.startswith("!")
            for option in (*cls.needs, *getattr(getattr(cls, method), "needs", ())))

    @classmethod
    def prepare(cls, guest: Guest) -> None:
        """Called once for each guest, before the class's tests: the place to put files in."""

    @property
    def kernel(self) -> Kernel:
        return kernel_of(self.guest.target)

    @property
    def has_only_new_calls(self) -> bool:
        """Whether its 64-bit tasks lack those that were replaced, such as mkdir and open."""
        return self.guest.target.architecture.kernel in ("arm64", "riscv")

    def tapvm(self, script: str, *options: str, timeout: float = 300) -> Result:
        return self.guest.run(f"tapvm {shlex.join(options)} -e {shlex.quote(script)}",
                              timeout=timeout)

    def output(self, result: Result) -> str:
        """The stdout of a command that must have succeeded without a word on stderr."""
        said = result.stderr if self.icount else LATE_TIMER.sub(b"", result.stderr)
        said = INLINED_CALLS.sub(b"", said)
        self.assertEqual((result.status, said.decode(errors="backslashreplace")), (0, ""))
        return result.out


@dataclass(frozen=True, order=True)
class _Boot:
    target: str
    bare: bool
    icount: bool
    parallel: bool


def _tests(patterns: Sequence[str]) -> Iterator[tuple[type[GuestCase], str, str]]:
    for file in sorted(ROOT.glob("tests/guest/suites/**/*_test.py")):
        module = importlib.import_module(".".join(file.relative_to(ROOT).with_suffix("").parts))
        for case in vars(module).values():
            if (isinstance(case, type) and issubclass(case, GuestCase)
                    and case.__module__ == module.__name__):
                for method in unittest.defaultTestLoader.getTestCaseNames(case):
                    name = f"{file.stem}.{case.__name__}.{method}"
                    if not patterns or any(pattern in name for pattern in patterns):
                        yield case, method, name


class _Runner(contextlib.ExitStack):
    """Runs tests in one kind of guest, and boots a new one after a fault."""

    def __init__(self, boot: _Boot) -> None:
        super().__init__()
        self._boot = boot
        self._guest: Guest | None = None
        self._unbootable = False
        self.has_broken = False
        self._prepared: type[GuestCase] | None = None

    def problems(self, case: type[GuestCase], method: str) -> list[str]:
        if self._unbootable:
            return ["the guest did not boot"]
        try:
            return self._attempt(case, method)
        except Exception as error:
            return [str(error) if isinstance(error, DevError) else traceback.format_exc()]
        finally:
            if self._guest and self._guest.broken:
                self.has_broken = True
                self._guest = None
                self._prepared = None
                self.close()

    def _attempt(self, case: type[GuestCase], method: str) -> list[str]:
        if not self._guest:
            self._unbootable = True
            target = TARGETS[self._boot.target]
            if self._boot.parallel:
                target = replace(target, cpus_yield=False)
            self._guest = self.enter_context(
                Guest(target, bare=self._boot.bare, icount=self._boot.icount))
            self._unbootable = False
        if case is not self._prepared:
            if not self._guest.target.workstation:  # Its files take up the little memory it has.
                self._guest.check("rm -rf ./* ~/.cache")
            case.prepare(self._guest)
            self._prepared = case
        test, result = case(method), unittest.TestResult()
        test.guest = self._guest
        test.run(result)
        faults: list[Any] = [*result.errors, *result.failures, *result.expectedFailures]
        return [*(f"{which}\n{text}" for which, text in faults),
                *(f"skipped: {why}" for _, why in result.skipped)]


def run_suites(targets: Sequence[str], patterns: Sequence[str], full: bool,
               passes: Passes | None = None) -> tuple[int, int]:
    """Returns how many tests passed and how many failed. Those among `passes` are not run again."""
    plan = sorted(((_Boot(target, case.bare, case.icount, case.parallel), name, case, method)
                   for case, method, name in _tests(patterns) if full or patterns
                   or not case.full_only
                   for target in targets if case.applies_to(TARGETS[target], method)),
                  key=lambda row: row[:2])
    pending = [(boot, name, case, method) for boot, name, case, method in plan
               if not passes or not passes.of_test(boot.target, name, case.__module__).count()]
    passed, failed = len(plan) - len(pending), 0
    for boot, tests in itertools.groupby(pending, key=lambda row: row[0]):
        good = []
        try:
            with _Runner(boot) as runner:
                for _, name, case, method in tests:
                    start = time.monotonic()
                    problems = runner.problems(case, method)
                    print(f"{'FAIL' if problems else 'ok  '} {boot.target} {name} "
                          f"({time.monotonic() - start:.1f} s)", *problems, sep="\n")
                    sys.stdout.flush()
                    good += [] if problems else [(name, case.__module__)]
                    failed += bool(problems)
            # Any test may be to blame for a guest that breaks, or whose module does not unload.
            if passes and not runner.has_broken:
                for name, module in good:
                    passes.of_test(boot.target, name, module).record(1)
        except DevError as error:
            print(f"FAIL {boot.target} after its last test\n{error}", flush=True)
            failed += 1
        passed += len(good)
    return passed, failed

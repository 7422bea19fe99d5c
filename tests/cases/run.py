# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs the script cases with tapvm, in user space or in one boot of a guest."""

import argparse
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from tests.cases.harness.case import DIRECTORY, LIBRARY, Case, Tally, select
from tests.cases.harness.script import Outcome
from tools.building import product
from tools.common.host import DevError, entry_point
from tools.common.targets import TARGETS
from tools.guests.guest import Guest

TIMEOUT_SECONDS = 60

Shell = Callable[[str], Outcome]


def lay_out(cases: Sequence[Case], directory: Path) -> None:
    """Writes each script as its case says that it is saved."""
    shutil.copytree(DIRECTORY / LIBRARY, directory / LIBRARY)
    for case in cases:
        file = directory / f"{case.name}.stp"
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(case.script.text)


def check(case: Case, shell: Shell, tapvm: Sequence[str]) -> list[str]:
    script = case.script
    words = ["env", f"TZ={script.zone}", *tapvm, *script.options, f"{case.name}.stp",
             *script.arguments]
    try:
        outcome = shell(f"cd cases && exec {shlex.join(words)}")
    except subprocess.TimeoutExpired:
        return [f"no end after {TIMEOUT_SECONDS} seconds"]
    return case.faults(outcome, case.stderr + case.says)


def run_in_user_space(cases: Sequence[Case], scratch: Path, options: Sequence[str],
                      tally: Tally) -> None:
    def shell(command: str) -> Outcome:
        done = subprocess.run(command, shell=True, cwd=scratch, stdin=subprocess.DEVNULL,
                              capture_output=True, timeout=TIMEOUT_SECONDS)
        return Outcome(done.returncode, done.stdout, done.stderr)

    tapvm = [str(product.host_build("tapvm") / "bin/tapvm"), "--runtime=user", *options]
    for case in cases:
        if case.only != "kernel":
            tally.add(case.name, check(case, shell, tapvm))
        if not case.only:
            tally.add(f"{case.name} with -u", check(case, shell, [*tapvm, "-u"]))


def run_in_guest(cases: Sequence[Case], guest: Guest, options: Sequence[str], tally: Tally) -> None:
    def shell(command: str) -> Outcome:
        result = guest.run(command, timeout=TIMEOUT_SECONDS)
        return Outcome(result.status, result.stdout, result.stderr)

    for case in cases:
        try:
            tally.add(case.name, check(case, shell, ["tapvm", *options]))
        except DevError as error:
            tally.add(case.name, str(error).splitlines())
            if guest.broken:
                return


def main() -> int:
    parser = argparse.ArgumentParser("python3 -m tests.cases.run", description=__doc__)
    parser.add_argument("--target", choices=("user", *TARGETS), default="user")
    parser.add_argument("--option", action="append", default=[], help="give this to every tapvm")
    parser.add_argument("patterns", nargs="*", metavar="NAME", help="part of SUBJECT/NAME")
    options = parser.parse_args()
    cases = select(options.patterns)
    tally = Tally()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        lay_out(cases, scratch / "cases")
        if options.target == "user":
            run_in_user_space(cases, scratch, options.option, tally)
        else:
            with Guest(options.target, put=[scratch / "cases"]) as guest:
                run_in_guest(cases, guest, options.option, tally)
    return tally.finish()


if __name__ == "__main__":
    entry_point(main)

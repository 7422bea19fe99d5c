# SPDX-License-Identifier: GPL-2.0-or-later
"""What the two commands that try generated programs have in common."""

import argparse
import difflib
import subprocess
from collections.abc import Sequence
from pathlib import Path

from tests.cases.harness.script import Outcome
from tools.building import product

from .program import LIMITS

TIMEOUT_SECONDS = 60


def parse_arguments(module: str, description: str | None, count: int) -> tuple[range, Path]:
    """The seeds to try, and the tapvm to try them with."""
    parser = argparse.ArgumentParser(f"python3 -m tests.generator.{module}",
                                     description=description)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=count, help=f"default {count}")
    parser.add_argument("--tapvm", type=Path, help="default: build one")
    options = parser.parse_args()
    return (range(options.first, options.first + options.count),
            options.tapvm or product.host_build("tapvm") / "bin/tapvm")


def run(tapvm: Path, program: str, options: Sequence[str] = ()) -> Outcome:
    done = subprocess.run([str(tapvm), "--runtime=user", "-w", *LIMITS, *options, "-"],
                          input=program.encode(), capture_output=True, timeout=TIMEOUT_SECONDS)
    return Outcome(done.returncode, done.stdout, done.stderr)


def disagreement(expected: Outcome, got: Outcome) -> list[str]:
    """A program may end in an error of its own, but neither side may refuse it or crash."""
    for outcome in (expected, got):
        if outcome.status != 0 and (outcome.status != 1 or b"ERROR: " not in outcome.stderr):
            return ["did not run:", *outcome.stderr.decode("latin-1").splitlines()[:8]]
    return list(difflib.unified_diff(_lines(expected), _lines(got), n=1, lineterm=""))[2:14]


def _lines(outcome: Outcome) -> list[str]:
    return [*outcome.stdout.decode("latin-1").split("\n"), f"status {outcome.status}"]

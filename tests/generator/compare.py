# SPDX-License-Identifier: GPL-2.0-or-later
"""Checks that generated programs print what they print under real SystemTap."""

from tests.cases.harness import peer
from tests.cases.harness.case import Tally
from tests.cases.harness.script import Script
from tools.common.host import entry_point

from .program import LIMITS, generate
from .trial import disagreement, parse_arguments, run

# SystemTap makes errors of its C compiler's remarks on odd expressions.
REMARKS = ("bool-compare", "bool-operation", "int-in-bool-context", "tautological-compare",
           "logical-not-parentheses", "overflow", "shift-overflow", "address", "restrict")
OPTIONS = ("-w", *LIMITS, "-B", " ".join(["KCFLAGS=-O1", *(f"-Wno-{name}" for name in REMARKS)]))


def main() -> int:
    seeds, tapvm = parse_arguments("compare", __doc__, count=320)
    programs = [generate(seed, portable=True) for seed in seeds]
    expected = peer.outcomes([Script(program.encode(), OPTIONS) for program in programs])
    tally = Tally()
    for seed, program, outcome in zip(seeds, programs, expected):
        tally.add(f"seed {seed} --portable", disagreement(outcome, run(tapvm, program)))
    return tally.finish()


if __name__ == "__main__":
    entry_point(main)

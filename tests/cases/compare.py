# SPDX-License-Identifier: GPL-2.0-or-later
"""Checks what the cases expect against real SystemTap: python3 -m tests.cases.compare"""

import argparse
from dataclasses import replace

from tests.cases.harness import peer
from tests.cases.harness.case import Case, Tally, load, select
from tests.cases.harness.script import Outcome
from tools.common.host import ROOT, entry_point

DIFFERENCES = ROOT / "doc/differences.md"


def faults(case: Case, outcome: Outcome) -> list[str]:
    found = case.faults(outcome, case.stderr)
    if not case.differs:
        return found
    if f"## {case.differs}" not in DIFFERENCES.read_text().splitlines():
        return [f"marked as differing, but {DIFFERENCES.name} has no heading '{case.differs}'"]
    return [] if found else ["marked as differing, but SystemTap agrees"]


def main() -> int:
    parser = argparse.ArgumentParser("python3 -m tests.cases.compare", description=__doc__)
    parser.add_argument("--fresh", action="store_true", help="do not reuse earlier outcomes")
    parser.add_argument("--record", action="store_true",
                        help="first write SystemTap's output into each case as what it expects")
    parser.add_argument("patterns", nargs="*", metavar="NAME", help="part of SUBJECT/NAME")
    options = parser.parse_args()
    cases = select(options.patterns)
    # A script that may not compile would only hold up a batch.
    scripts = [replace(case.script, alone=True) if case.path.parent.name == "refused"
               else case.script for case in cases]
    tally = Tally()
    for case, outcome in zip(cases, peer.outcomes(scripts, options.fresh)):
        if options.record and not case.differs:
            case.record(outcome.stdout)
        tally.add(case.name, faults(load(case.path), outcome))
    return tally.finish()


if __name__ == "__main__":
    entry_point(main)

# SPDX-License-Identifier: GPL-2.0-or-later
"""Checks that generated programs do the same with and without -u."""

from tests.cases.harness.case import Tally
from tools.common.host import entry_point

from .program import generate
from .repetitive import generate_repetitive
from .trial import disagreement, parse_arguments, run


def main() -> int:
    seeds, tapvm = parse_arguments("check", __doc__, count=400)
    tally = Tally()
    for seed in seeds:
        # Short strings show any folding that forgets that they are cut.
        options = ["-DMAXSTRINGLEN=16"] if seed % 4 == 0 else []
        for kind, program in ("seed", generate(seed)), ("repetitive", generate_repetitive(seed)):
            outcomes = run(tapvm, program, ["-u", *options]), run(tapvm, program, options)
            tally.add(" ".join([f"{kind} {seed}", *options]), disagreement(*outcomes))
    return tally.finish()


if __name__ == "__main__":
    entry_point(main)

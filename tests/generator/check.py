# SPDX-License-Identifier: GPL-2.0-or-later
"""Checks that generated programs do the same with and without -u."""

from tests.cases.harness.case import Tally
from tests.guest.harness.host import entry_point

from .program import generate
from .trial import disagreement, parse_arguments, run


def main() -> int:
    seeds, tapvm = parse_arguments("check", __doc__, count=400)
    tally = Tally()
    for seed in seeds:
        program = generate(seed)
        # Short strings show any folding that forgets that they are cut.
        options = ["-DMAXSTRINGLEN=16"] if seed % 4 == 0 else []
        tally.add(" ".join([f"seed {seed}", *options]),
                  disagreement(run(tapvm, program, ["-u", *options]), run(tapvm, program, options)))
    return tally.finish()


if __name__ == "__main__":
    entry_point(main)

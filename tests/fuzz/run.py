# SPDX-License-Identifier: GPL-2.0-or-later
"""./dev fuzz: libFuzzer with AddressSanitizer and UndefinedBehaviorSanitizer."""

import argparse
import tempfile
from pathlib import Path

from tools.common.host import entry_point

from . import engine
from .engine import FUZZ_TARGETS


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("./dev fuzz", description="Run each target in turn.")
    parser.add_argument("targets", nargs="*", metavar="TARGET",
                        help=f"by default all: {', '.join(FUZZ_TARGETS)}")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--minutes", type=float, default=20,
                      help="of CPU time for each target (default 20)")
    mode.add_argument("--short", action="store_true", help="make the seeded runs of ./dev test")
    mode.add_argument("--replay", type=Path, metavar="FILE", help="run just this input")
    options = parser.parse_args()
    for name in options.targets:
        if name not in FUZZ_TARGETS:
            parser.error(f"no target is called '{name}'; choose from {', '.join(FUZZ_TARGETS)}")
    if not options.minutes > 0:
        parser.error("--minutes must be above 0")
    if options.replay and len(options.targets) != 1:
        parser.error("--replay needs exactly one TARGET")
    if options.replay and not options.replay.is_file():
        parser.error(f"{options.replay}: no such file")
    return options


def try_target(target: engine.FuzzTarget, options: argparse.Namespace) -> engine.Report:
    if options.replay:
        return engine.replay(target, options.replay)
    if not options.short:
        return engine.long_run(target, options.minutes * 60)
    with tempfile.TemporaryDirectory() as corpus:
        return engine.short_run(target, Path(corpus))


def main() -> int:
    options = parse_arguments()
    names = options.targets or list(FUZZ_TARGETS)
    failed = 0
    for name in names:
        report = try_target(FUZZ_TARGETS[name], options)
        faults = report.faults()
        print(f"{'FAIL' if faults else 'ok  '} {name}: {options.replay or report}", *faults,
              sep="\n    ", flush=True)
        failed += bool(faults)
    print(f"{len(names) - failed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    entry_point(main)

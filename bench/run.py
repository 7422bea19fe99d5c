# SPDX-License-Identifier: GPL-2.0-or-later
"""./dev bench: doc/benchmarks.md has the method."""

import argparse
from pathlib import Path

from bench import profile
from bench.catalog import MEASUREMENTS
from bench.measurement import TRACERS, Selection
from bench.report import machine, stored, text
from tests.guest.harness.host import entry_point
from tests.guest.harness.targets import USUAL_TARGETS


def main() -> int:
    names = [name for known in MEASUREMENTS for name in (known.name, *known.parts)]
    parser = argparse.ArgumentParser("./dev bench")
    parser.add_argument("--target", action="append", choices=USUAL_TARGETS, help="default: both")
    parser.add_argument("--only", action="extend", type=lambda text: text.split(","), default=[],
                        metavar="NAME,...", help=", ".join((*TRACERS, *names)))
    parser.add_argument("--output", type=Path, metavar="DIR", help="store the results there")
    parser.add_argument("--profile", action="store_true",
                        help="instead, show where the instructions of tapvm's hits go")
    options = parser.parse_args()
    for name in options.only:
        if name not in (*TRACERS, *names):
            parser.error(f"--only {name}: choose from {', '.join((*TRACERS, *names))}")
    selection = Selection(tuple(options.target or USUAL_TARGETS),
                          tuple(name for name in TRACERS if name in options.only) or TRACERS,
                          tuple(options.only))
    chosen = [known for known in MEASUREMENTS if {known.name, *known.parts} & {*options.only}]
    report = stored.Report(machine.describe(selection.targets))
    for measurement in [profile.MEASUREMENT] if options.profile else chosen or MEASUREMENTS:
        for table in measurement.measure(selection):
            print(text.render(table), flush=True)
            report.tables[table.name] = table
            if options.output:
                options.output.mkdir(parents=True, exist_ok=True)
                stored.save(report, options.output / stored.FILE_NAME)
    return int(any(table.failed for table in report.tables.values()))


if __name__ == "__main__":
    entry_point(main)

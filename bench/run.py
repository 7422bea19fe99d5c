# SPDX-License-Identifier: GPL-2.0-or-later
"""./dev bench: doc/benchmarks.md has the method."""

import argparse
import re
import textwrap
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

from bench import hits, profile, scripts
from bench.catalog import MEASUREMENTS
from bench.device import kit
from bench.measurement import ENGINES, TRACERS, USUAL_TRACERS, Measurement, Selection
from bench.report import folder, machine, page, stored, text
from bench.report.stored import Report
from bench.results import Failure, Table
from tools.common.host import DevError, entry_point, say
from tools.common.targets import TARGETS, USUAL_TARGETS, Target

NAMES = (*TRACERS, *(name for known in MEASUREMENTS for name in (known.name, *known.parts)))
PLAN_OPTIONS = ("threads", "transports", "sinks", "timed")


def _matching(pattern: str, advice: str) -> Callable[[str], str]:
    def check(given: str) -> str:
        if not re.fullmatch(pattern, given):
            raise argparse.ArgumentTypeError(f"{given!r}: give {advice}")
        return given

    return check


def _count(given: str) -> int:
    return int(_matching("[1-9][0-9]{0,8}", "a whole number from 1 to 999999999")(given))


def _listed(known: Measurement) -> str:
    parts = textwrap.wrap(f"({', '.join(known.parts)})") if known.parts else []
    return f"\n{'':14}".join([f"  {known.name:12}{known.summary}", *parts])


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "./dev bench", formatter_class=argparse.RawDescriptionHelpFormatter,
        epilog="\n".join(["measurements, and their parts:", *map(_listed, MEASUREMENTS),
                          f"tracers: {', '.join(TRACERS)}"]))
    add = parser.add_argument
    add("--target", action="append", choices=TARGETS,
        help=f"default: {' and '.join(USUAL_TARGETS)}; the others only for the cost per hit "
             "and your own scripts")
    add("--only", action="extend", type=lambda names: names.split(","), default=[],
        metavar="NAME,...", help="just these measurements, parts or tracers")
    add("--calls", type=_count, metavar="N", help="the driver's calls in a round")
    add("--rounds", type=_count, metavar="N", help="samples for each figure")
    add("--output", type=Path, metavar="DIR", help="write JSON, tables and charts there")

    add = parser.add_argument_group("to measure your own scripts, in which TEST is the probe point"
                                    ).add_argument
    add("files", nargs="*", type=Path, metavar="FILE.st")
    add("-e", dest="snippets", action="append", default=[], metavar="SNIPPET",
        help="a handler's statements, or a whole script")
    add("--raw", action="append", default=[], metavar="C", help="a kprobe handler's statements")
    add("--threads", metavar="T,...", help="default: 1,2",
        type=_matching("[1-9][0-9]?(,[1-9][0-9]?)*", "numbers from 1 to 99, such as 1,2,4"))
    add("--transport", dest="transports", choices=("stream", "bulk"), help="default: both")
    add("--to", dest="sinks", choices=("file", "null"), help="default: both")
    add("--timed", action="store_true", help="go by the clock, with CPUs that run at once")

    add = parser.add_argument_group("instead").add_mutually_exclusive_group().add_argument
    add("--profile", action="store_true", help="show where the instructions of tapvm's hits go")
    add("--pack", type=Path, metavar="DIR", help="put the kit for a device like --target there")
    add("--from", dest="stored", action="append", type=Path, metavar="RESULTS",
        help="show stored results; later ones replace the figures of earlier ones")
    parser.add_argument("--publish", action="store_true",
                        help="with --from: rewrite the tables and charts of doc/benchmarks.md")
    return parser


def _unusual_targets(options: argparse.Namespace) -> list[Target]:
    return [TARGETS[name] for name in options.target or () if name not in USUAL_TARGETS]


def _misuse(options: argparse.Namespace, subjects: kit.Subjects) -> str | None:
    for name in options.only:
        if name not in (ENGINES if subjects else NAMES):
            return f"--only {name}: choose from {', '.join(ENGINES if subjects else NAMES)}"
    if options.publish and not options.stored:
        return "--publish needs --from RESULTS"
    if subjects and (options.stored or options.profile):
        return "--from and --profile take no scripts"
    if options.pack and (len(options.target or ()) != 1 or options.snippets):
        return "--pack needs one --target, and takes no -e: give that to tapvm-bench"
    if any(getattr(options, name) for name in PLAN_OPTIONS) and (options.pack or not subjects):
        return "--threads, --transport, --to and --timed are for measuring FILE.st, -e or --raw"
    others = _unusual_targets(options)
    if not subjects and not options.pack and not all(other.workstation for other in others):
        return f"the measurements run only on {' and '.join(USUAL_TARGETS)}, and other x86 guests"
    return None


def _chosen(options: argparse.Namespace, subjects: kit.Subjects) -> Sequence[Measurement]:
    if subjects:
        plan = scripts.Plan(subjects, **{name: getattr(options, name) for name in PLAN_OPTIONS
                                         if getattr(options, name)})
        return [Measurement("scripts", "", partial(scripts.tables, "scripts", "Scripts", plan))]
    if options.profile:
        return [profile.MEASUREMENT]
    possible = (hits.MEASUREMENT, hits.HELD_OUT) if _unusual_targets(options) else MEASUREMENTS
    named = [known for known in MEASUREMENTS if {known.name, *known.parts} & {*options.only}]
    if unfit := [known.name for known in named if known not in possible]:
        raise DevError(f"{unfit[0]} runs only on {' and '.join(USUAL_TARGETS)}; leave out --target")
    return named or [known for known in possible if not (known.held_out and options.only)]


def tables_of(measurements: Sequence[Measurement], selection: Selection) -> Iterable[Table]:
    """When one of several breaks down, the others still run, and the results say so."""
    for measurement in measurements:
        try:
            yield from measurement.measure(selection)
        except DevError as error:
            if len(measurements) == 1:
                raise
            table = Table(f"{measurement.name}-unfinished", f"Unfinished: {measurement.name}", "")
            table.add(measurement.name, "Outcome", Failure(str(error)))
            yield table


def _measure(options: argparse.Namespace, subjects: kit.Subjects) -> Report:
    subjects.check()
    tracers = tuple(name for name in TRACERS if name in options.only) or USUAL_TRACERS
    selection = Selection(tuple(dict.fromkeys(options.target or USUAL_TARGETS)), tracers,
                          tuple(options.only), options.calls, options.rounds)
    report = Report(machine.describe(selection.targets))
    for table in tables_of(_chosen(options, subjects), selection):
        print(text.render(table), flush=True)
        report.tables[table.name] = table
        if options.output:
            folder.write_figures(report, options.output)
    if not report.tables:
        raise DevError("nothing was measured: those targets and tracers have no part in it; "
                       "leave out --target, or name more with --only")
    report.machine = machine.describe(selection.targets)  # The peers may be newly installed.
    print(text.render_machine(report.machine), end="")
    return report


def _recall(paths: Sequence[Path]) -> Report:
    report = Report({})
    for path in paths:
        report.take(stored.load(path))
    print(text.render_all(report.machine, report.tables.values()), end="")
    return report


def main() -> int:
    parser = _parser()
    options = parser.parse_intermixed_args()
    subjects = kit.Subjects(options.files, options.snippets, options.raw)
    if misuse := _misuse(options, subjects):
        parser.error(misuse)
    if options.pack:
        kit.pack(TARGETS[options.target[0]], subjects, options.pack)
        say(f"copy {options.pack} to the device, and run {kit.RUNNER} -h there")
        return 0
    if options.output:
        folder.prepare(options.output)
    report = _recall(options.stored) if options.stored else _measure(options, subjects)
    if options.output:
        folder.write(report, options.output)
        folder.write_tables(report, options.output)
    if options.publish:
        page.publish(report)
    return int(any(table.failed for table in report.tables.values()))


if __name__ == "__main__":
    entry_point(main)

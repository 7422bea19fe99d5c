# SPDX-License-Identifier: GPL-2.0-or-later
"""./dev examples: compiles SystemTap's example scripts, and runs them in the x86 guest."""

import argparse
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools.building import product
from tools.common.host import JOBS, DevError, entry_point
from tools.common.targets import TARGETS
from tools.kernels.kernel import kernel_of
from tools.peers import systemtap

from .catalog import NEEDS, Example, read_examples, unlisted_scripts
from .compiling import Compiler, Refused
from .outcome import Outcome
from .running import Job, run_jobs


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "./dev examples", description="Compile SystemTap's example scripts, and run under load "
        "those that need only kernel probes.")
    parser.add_argument("--compile-only", action="store_true", help="start no guest")
    parser.add_argument("--ask-systemtap", action="store_true",
                        help="instead, check what the list says that SystemTap elaborates")
    parser.add_argument("--needs", action="append", choices=NEEDS, help="just these scripts")
    parser.add_argument("--together", type=int, choices=range(1, 33), default=12, metavar="N",
                        help="how many run side by side (default: %(default)s)")
    parser.add_argument("-I", dest="include", action="append", default=[], type=Path,
                        metavar="DIR", help="search DIR for library scripts")
    parser.add_argument("-v", "--verbose", action="store_true",
                        help="show all messages, and the start of each script's output")
    parser.add_argument("patterns", nargs="*", metavar="NAME",
                        help="just the scripts whose FOLDER/NAME contains this")
    return parser.parse_args()


def chosen(needs: Sequence[str], patterns: Sequence[str]) -> list[Example]:
    examples = [example for example in read_examples() if example.needs in needs]
    for pattern in patterns:
        if not any(pattern in example.name for example in examples):
            raise DevError(f"no script's FOLDER/NAME contains '{pattern}'; "
                           "tests/examples/examples.tsv lists them")
    return [example for example in examples
            if not patterns or any(pattern in example.name for pattern in patterns)]


def outcomes(examples: Sequence[Example], compiler: Compiler,
             options: argparse.Namespace) -> Iterator[Outcome]:
    def prepare(number: int, example: Example) -> Outcome | Job:
        try:
            program = compiler.compile(example, f"example{number}")
            if options.compile_only or example.needs != "kernel":
                return Outcome(example)
            return Job(example, program, compiler.probes(example))
        except Refused as error:
            return Outcome(example, "does not compile", str(error))

    jobs = []
    with ThreadPoolExecutor(JOBS) as pool:
        for step in pool.map(prepare, range(len(examples)), examples):
            if isinstance(step, Job):
                jobs.append(step)
            else:
                yield step
    yield from run_jobs(jobs, options.together)


def check_verdicts(examples: Sequence[Example]) -> int:
    wrong = 0
    for example in examples:
        refusal = systemtap.refusal_of_newest(TARGETS["x86"], example.path, example.arguments)
        is_right = example.systemtap == (refusal is None)
        print("ok  " if is_right else "FAIL", example.name, refusal or "elaborates", flush=True)
        wrong += not is_right
    return int(wrong > 0)


def main() -> int:
    options = parse_options()
    examples = chosen(options.needs or NEEDS, options.patterns)
    if options.ask_systemtap:
        return check_verdicts(examples)
    for name in unlisted_scripts():
        print(f"new  {name} is not in tests/examples/examples.tsv yet")
    target = TARGETS["x86"]
    includes = [f"-I{path.resolve()}" for path in options.include]
    results = []
    with tempfile.TemporaryDirectory(prefix="tapvm-examples-") as directory:
        compiler = Compiler(product.commands(target) / "tapvm", kernel_of(target).tree,
                            Path(directory), includes)
        for outcome in outcomes(examples, compiler, options):
            print(outcome.text(options.verbose), flush=True)
            results.append(outcome)
    for needs in options.needs or NEEDS:
        works = [(r.example.systemtap, not r.fault) for r in results if r.example.needs == needs]
        theirs, others = ([ok for stap, ok in works if stap == side] for side in (True, False))
        print(f"{needs}: {sum(theirs)} of the {len(theirs)} that SystemTap elaborates, "
              f"and {sum(others)} of the other {len(others)}")
    failed = sum(result.failed for result in results)
    print(f"{sum(not result.fault for result in results)} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    entry_point(main)

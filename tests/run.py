# SPDX-License-Identifier: GPL-2.0-or-later
"""./dev test: unit tests, script cases, guest suites, fuzzing, examples and packages."""

import argparse
import json
import re
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from tests.guest.harness.suite import run_suites
from tools.building import product
from tools.common import toolchains
from tools.common.host import JOBS, ROOT, DevError, entry_point, install, run
from tools.common.targets import ARMEL, PORTS, TARGETS, USUAL_TARGETS, Target

Counts = tuple[int, int]  # Passed, failed
STAGES = ("unit", "cases", "guest", "fuzz", "examples", "packages", "ports")
PLACES = ("user", *TARGETS)
MOST_AT_ONCE = 3  # An x86 guest takes up to 2 GB.


def count(name: str, command: Sequence[str], directory: str) -> Counts:
    """Runs a test program, showing all that it said only if it fails."""
    start = time.monotonic()
    done = subprocess.run(command, cwd=directory, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, text=True, errors="replace")
    if totals := re.findall(r"^(?:\w+: )?(\d+) passed, (\d+) failed", done.stdout, re.MULTILINE):
        passed, failed = map(int, totals[-1])
    elif summary := re.search(r"^\[  PASSED  \] (\d+) test", done.stdout, re.MULTILINE):
        failures = re.findall(r"^ *(\d+) FAILED TEST|^\[  SKIPPED \] (\d+) test", done.stdout,
                              re.MULTILINE)
        passed, failed = int(summary[1]), sum(int(a or b) for a, b in failures)
    else:
        passed, failed = int(done.returncode == 0), 0
    if done.returncode != 0 or passed == 0:
        failed = max(failed, 1)
    if failed:
        print(done.stdout)
    print(f"{'FAIL' if failed else 'ok  '} {name}: {passed} of {passed + failed} "
          f"({time.monotonic() - start:.1f} s)", flush=True)
    return passed, failed


def unit_tests() -> list[Counts]:
    # They compile, compress and serve fixtures with known debug information, draw charts, and
    # ask ssh for its settings.
    install(["clang", "dwz", "libdebuginfod1", "openssh-client", "pahole", "python3-matplotlib",
             "rustc", "xz-utils", "zstd"])
    toolchains.provide(ARMEL)
    build = product.host_build("all")
    counts = []
    for test in json.loads(run("ctest", "--test-dir", build, "--show-only=json-v1"))["tests"]:
        properties = {item["name"]: item["value"] for item in test["properties"]}
        counts.append(count(f"unit {test['name']}", test["command"],
                            properties["WORKING_DIRECTORY"]))
    return counts


def script_cases(place: str) -> list[Counts]:
    product.host_build(*product.COMMANDS)
    return [count(f"cases {place}", [sys.executable, "tests/cases/run.py", "--target", place],
                  str(ROOT))]


def guest_suites(target: str, patterns: Sequence[str], full: bool) -> list[Counts]:
    return [run_suites([target], patterns, full)]


def fuzzing() -> list[Counts]:
    return [count("fuzz", [sys.executable, "-m", "tests.fuzz.run", "--short"], str(ROOT))]


def examples(full: bool) -> list[Counts]:
    command = [sys.executable, "-m", "tests.examples.run", "--needs", "kernel", "--needs", "guru",
               "--needs", "user", *([] if full else ["--compile-only"])]
    return [count("examples", command, str(ROOT))]


def packages(module: str) -> list[Counts]:
    return [count(f"packages {module}", [sys.executable, "-m", f"tests.packaging.{module}_test"],
                  str(ROOT))]


def port(target: Target) -> list[Counts]:
    product.check_module(target)
    print(f"ok   ports {target.name}", flush=True)
    return [(1, 0)]


def attempt(stage: str, job: Callable[[], list[Counts]]) -> list[Counts]:
    try:
        return job()
    except DevError as error:
        print(f"FAIL {stage}: {error}", flush=True)
        return [(0, 1)]


def main() -> int:
    parser = argparse.ArgumentParser("./dev test", description="Set up, then run the tests.")
    parser.add_argument("--full", action="store_true",
                        help="include the slow guest suites and the packages, and run the examples")
    parser.add_argument("--only", action="append", choices=STAGES, help="run just this stage")
    parser.add_argument("--target", action="append", choices=PLACES,
                        help="run script cases and guest suites just here "
                             f"(default: user, {', '.join(USUAL_TARGETS)})")
    parser.add_argument("patterns", nargs="*", metavar="NAME",
                        help="run just the guest tests whose FILE.CLASS.TEST contains this")
    options = parser.parse_args()
    places = options.target or ("user", *USUAL_TARGETS)
    extras = {*(options.only or ()), *["packages", "ports"] * (options.full and not options.target)}
    # The longest come first, since they run side by side.
    stages: dict[str, list[Callable[[], list[Counts]]]] = {
        "guest": [partial(guest_suites, target, options.patterns, options.full)
                  for target in TARGETS if target in places],
        "packages": [partial(packages, module) for module in ("debian", "tarball")
                     if "packages" in extras],
        "ports": [partial(port, target) for target in PORTS if "ports" in extras],
        "examples": [partial(examples, options.full)] if "x86" in places else [],
        "cases": [partial(script_cases, place) for place in (*TARGETS, "user") if place in places],
        "unit": [unit_tests],
        "fuzz": [fuzzing] if "user" in places else [],
    }
    chosen = options.only or (["guest"] if options.patterns else STAGES)
    if "guest" in chosen and any(TARGETS[name].workstation for name in places if name in TARGETS):
        # This can upgrade the C library, which a running guest borrows, so it cannot wait.
        toolchains.provide_i386()
    with ProcessPoolExecutor(min(JOBS, MOST_AT_ONCE)) as pool:
        running = [pool.submit(attempt, stage, job)
                   for stage, jobs in stages.items() if stage in chosen for job in jobs]
        counts = [counted for job in running for counted in job.result()]
    passed, failed = (sum(column) for column in zip((0, 0), *counts))
    print(f"{passed} passed, {failed} failed")
    return int(failed > 0 or passed == 0)


if __name__ == "__main__":
    entry_point(main)

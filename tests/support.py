# SPDX-License-Identifier: GPL-2.0-or-later
"""./dev support: tests in every guest, and writes the outcome into the manual."""

import argparse
import re
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from tests.guest.harness.passes import RESULTS, Passes
from tests.guest.harness.suite import run_suites
from tests.run import MOST_AT_ONCE, Counts, attempt, script_cases
from tools.common import toolchains
from tools.common.host import JOBS, ROOT, DevError, entry_point, run
from tools.common.targets import TARGETS
from tools.kernels.kernel import kernel_of

SLOWEST = "x86-debug"  # It starts first.
TABLE = re.compile(r"(?<=<!-- table support -->\n).*?(?=<!-- end -->)", re.DOTALL)


def _suites(target: str, passes: Passes) -> list[Counts]:
    return [run_suites([target], [], False, passes)]


def _cases(target: str, passes: Passes) -> list[Counts]:
    mark = passes.of_cases(target)
    if earlier := mark.count():
        return [(earlier, 0)]
    [(passed, failed)] = script_cases(target)
    if not failed:
        mark.record(passed)
    return [(passed, failed)]


def _commit() -> str:
    if run("git", "status", "--porcelain", "--", f":!{RESULTS.relative_to(ROOT)}", cwd=ROOT):
        raise DevError("the table names the commit that was tested; commit your changes first")
    return run("git", "rev-parse", "--short", "HEAD", cwd=ROOT).strip()


def with_table(page: str, commit: str, rows: list[tuple[str, str, Counts, Counts]]) -> str:
    """A row has a guest, its kernel's release, and the counts of its cases and its suites."""
    def cell(passed: int, failed: int) -> str:
        return f"{passed} pass, **{failed} fail**" if failed else f"All {passed} pass"

    lines = ["", f"At commit {commit}, `./dev support` gave this.", "",
             "| Guest | Kernel | Script cases | Guest tests |", "|---|---|---|---|",
             *(f"| `{guest}` | {release} | {cell(*cases)} | {cell(*suites)} |"
               for guest, release, cases, suites in rows), "", ""]
    page, replaced = TABLE.subn("\n".join(lines), page)
    if replaced != 1:
        raise DevError(f"{RESULTS} lacks the lines '<!-- table support -->' and '<!-- end -->'; "
                       "put them where the table belongs")
    return page


def main() -> int:
    argparse.ArgumentParser(
        "./dev support", description="Run the script cases and the ordinary suites in every guest, "
        "and write the table of doc/support.md. A test that has passed is not run again until a "
        "file that it depends on changes.").parse_args()
    commit, passes = _commit(), Passes()
    with_table(RESULTS.read_text(), commit, [])
    toolchains.provide_i386()
    # A guest is idle for much of its time.
    with ProcessPoolExecutor(min(JOBS + 1, MOST_AT_ONCE)) as pool:
        running = {(stage, target): pool.submit(attempt, target, partial(stage, target, passes))
                   for target in sorted(TARGETS, key=lambda name: name != SLOWEST)
                   for stage in (_suites, _cases)}
        counts = {key: job.result()[0] for key, job in running.items()}
    if _commit() != commit:
        raise DevError("the checkout has changed meanwhile; run this again")
    RESULTS.write_text(with_table(RESULTS.read_text(), commit, [
        (name, kernel_of(target).release, counts[_cases, name], counts[_suites, name])
        for name, target in TARGETS.items()]))
    passed, failed = map(sum, zip(*counts.values()))
    print(f"{passed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    entry_point(main)

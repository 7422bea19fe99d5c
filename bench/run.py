# SPDX-License-Identifier: GPL-2.0-or-later
"""./dev bench: doc/benchmarks.md has the method."""

import argparse
from collections.abc import Collection

from bench import native, profile, startup, syscalls
from bench.hits import STUDY, UPROBE, HitCosts
from bench.tracers import ENGINES, TRACERS
from bench.workload import WORKLOADS
from tests.guest.harness.host import entry_point
from tests.guest.harness.targets import TARGETS, USUAL_TARGETS

STARTUP = "startup"
MEASUREMENTS = (*WORKLOADS, STUDY, UPROBE, STARTUP)


def main() -> int:
    parser = argparse.ArgumentParser(
        "./dev bench", description="Measure tapvm beside raw kprobes, SystemTap and bpftrace. "
        "The status is 0 unless a measurement failed; goals do not change it.")
    parser.add_argument("--target", action="append", choices=USUAL_TARGETS, help="default: both")
    parser.add_argument("--only", action="extend", type=lambda text: text.split(","), default=[],
                        metavar="NAME,...", help=f"tracers ({', '.join(TRACERS)}) and "
                        f"measurements ({', '.join(MEASUREMENTS)})")
    parser.add_argument("--profile", action="store_true",
                        help="instead, show where the instructions of tapvm's hits go")
    options = parser.parse_args()
    for name in options.only:
        if name not in (*TRACERS, *MEASUREMENTS):
            parser.error(f"--only {name}: choose from {', '.join((*TRACERS, *MEASUREMENTS))}")

    def chosen(names: Collection[str]) -> list[str]:
        return [name for name in names if name in options.only] or list(names)

    tracers, measurements = chosen(TRACERS), chosen(MEASUREMENTS)
    targets = options.target or list(USUAL_TARGETS)
    engines = [tracer for tracer in tracers if tracer in ENGINES]
    if options.profile:
        for target in targets:
            profile.report(TARGETS[target], engines, chosen(WORKLOADS))
        return 0
    failures = 0
    if per_hit := [name for name in measurements if name != STARTUP]:
        for target in targets:
            costs = HitCosts(TARGETS[target], tracers)
            costs.report(per_hit)
            failures += costs.failures
    if STARTUP in measurements and engines:
        if "x86" in targets:
            startup.report_host(with_peer="systemtap" in tracers)
        if "x86" in targets and "native" in engines:
            native.report_build(with_peer="systemtap" in tracers)
        if "n800" in targets:
            startup.report_device()
            syscalls.report_device()
    return int(failures > 0)


if __name__ == "__main__":
    entry_point(main)

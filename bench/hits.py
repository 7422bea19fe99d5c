# SPDX-License-Identifier: GPL-2.0-or-later
"""Cost per hit: instructions per call above a raw kprobe, in a guest that counts instructions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from bench.measurement import ENGINES, LABELS, PEERS, Measurement, Selection
from bench.results import Chart, Failure, Figure, Table
from bench.tracers import Bench, Instructions, Subject
from bench.workload import CALLS, DIRECTORY, DRIVER, ROUNDS, WORKLOADS, Workload
from tests.guest.harness import cache
from tests.guest.harness.channel import GuestFault
from tests.guest.harness.guest import PARTS, Guest
from tests.guest.harness.host import DevError, install, say
from tests.guest.harness.kernels import kernel_of
from tests.guest.harness.targets import TARGETS, Target

GETUID = {"x86": Subject("getuid", "__x64_sys_getuid"), "arm": Subject("getuid", "sys_getuid")}
UPROBE = "uprobe"
UPROBE_WORKLOADS = ("count", "latency")


@dataclass(frozen=True)
class Baseline:
    unprobed: float
    kprobe: float
    kretprobe: float

    def under(self, workload: Workload) -> float:
        return self.kretprobe if workload.returns else self.kprobe

    def least_if_attached(self, workload: Workload) -> float:
        """Halfway between having all of the workload's probes and lacking one."""
        return (self.under(workload) + (self.kprobe if workload.returns else self.unprobed)) / 2


@dataclass(frozen=True)
class Outcome:
    cost: Instructions
    earlier: bool = False


Outcomes = dict[str, Outcome | Failure]  # By tracer


class HitCosts:
    def __init__(self, bench: Bench, target: Target, tracers: Sequence[str]) -> None:
        self._bench = bench
        self._target = target
        self._tracers = tracers

    def workloads(self, workloads: Sequence[Workload]) -> Table:
        subject = GETUID[self._target.architecture.kernel]
        baseline = _baseline(self._bench, subject)
        table = Table(
            f"hits-{self._target.name}", f"Cost per hit on {self._target.name}",
            "instructions per call above raw probes", "Workload", Chart.LOG_BARS,
            f"A call takes {baseline.unprobed:.0f} unprobed, {baseline.kprobe:.0f} with a raw "
            f"kprobe, and {baseline.kretprobe:.0f} with a kretprobe too.")
        for workload in workloads:
            outcomes = self._outcomes(subject, workload, baseline)
            goals = {engine: workload.goal(engine) for engine in ENGINES}
            _add_row(table, f"`{workload.name}`", outcomes, baseline.under(workload), goals)
            if workload.prints:
                _add_row(table, f"`{workload.name}`, reader aside", outcomes,
                         baseline.under(workload), goals, with_reader=False)
        return table

    def uprobes(self) -> Table:
        subject = self._bench.user_subject()
        unprobed = self._bench.unprobed(subject)
        # The output of these workloads shows that their probes fired.
        baseline = Baseline(unprobed, unprobed, unprobed)
        table = Table(f"uprobes-{self._target.name}", f"User-space probes on {self._target.name}",
                      "instructions per call above an unprobed one", "Workload")
        for name in UPROBE_WORKLOADS:
            _add_row(table, f"`{name}`", self._outcomes(subject, WORKLOADS[name], baseline),
                     unprobed, dict.fromkeys(ENGINES, 1))
        return table

    def _outcomes(self, subject: Subject, workload: Workload, baseline: Baseline) -> Outcomes:
        outcomes: Outcomes = {}
        for tracer in (*ENGINES, *PEERS):
            if tracer == "bpftrace" and not self._target.workstation:
                continue
            memo = self._memo(tracer, subject, workload)
            if tracer not in self._tracers:
                if tracer in PEERS and memo.exists():
                    outcomes[tracer] = Outcome(Instructions.parse(memo.read_text()), earlier=True)
                continue
            what = f"{self._target.name} {workload.name} {tracer}"
            try:
                cost = self._bench.traced(tracer, subject, workload)
                if cost.total < baseline.least_if_attached(workload):
                    raise DevError(f"{cost.total} instructions: a probe cannot have fired")
            except GuestFault:
                raise
            except DevError as error:
                say(f"{what} failed: {error}")
                outcomes[tracer] = Failure(str(error))
                continue
            say(f"{what}: {cost.total - baseline.under(workload):.0f}")
            outcomes[tracer] = Outcome(cost)
            memo.write_text(cost.text)
        return outcomes

    def _memo(self, tracer: str, subject: Subject, workload: Workload) -> Path:
        key = cache.digest(kernel_of(self._target).identity, repr(subject), workload.script(""),
                           workload.bpftrace_script(""), DRIVER, DIRECTORY / "tracers.py",
                           f"{self._bench.calls} {self._bench.rounds}")
        (cache.DIRECTORY / "figures").mkdir(exist_ok=True)
        return cache.DIRECTORY / "figures" / f"{tracer}-{key}"


def _baseline(bench: Bench, subject: Subject) -> Baseline:
    return Baseline(bench.unprobed(subject), bench.raw(subject, False), bench.raw(subject, True))


def _add_row(table: Table, row: str, outcomes: Outcomes, above: float, shares: dict[str, float],
             with_reader: bool = True) -> None:
    """An engine's goal is its share of the cheaper peer's figure."""
    def figure(outcome: Outcome) -> Figure:
        rounds = outcome.cost.totals if with_reader else outcome.cost.driver_only
        return replace(Figure.of([round(cost - above) for cost in rounds], min),
                       earlier=outcome.earlier)

    figures = {tracer: figure(outcome) for tracer, outcome in outcomes.items()
               if isinstance(outcome, Outcome)}
    peer = min((figures[tracer].value for tracer in PEERS if tracer in figures), default=None)
    for tracer, outcome in outcomes.items():
        goal = shares[tracer] * peer if peer and tracer in shares else None
        table.add(row, LABELS[tracer],
                  outcome if isinstance(outcome, Failure) else figures[tracer].at_most(goal))


def _measure(selection: Selection) -> Iterator[Table]:
    parts = selection.among(MEASUREMENT.parts)
    workloads = [WORKLOADS[name] for name in parts if name in WORKLOADS]
    for target in map(TARGETS.__getitem__, selection.targets):
        if "bpftrace" in selection.tracers and target.workstation:
            install(["bpftrace"])
        # Of what is measured, only the reader of printf's output runs in the commands.
        with Guest(target.name, icount=True, bare=True,
                   optimized=any(workload.prints for workload in workloads),
                   without=() if selection.engines else PARTS) as guest:
            bench = Bench(guest, selection.calls or CALLS, selection.rounds or ROUNDS)
            costs = HitCosts(bench, target, selection.tracers)
            if workloads:
                yield costs.workloads(workloads)
            if UPROBE in parts:
                yield costs.uprobes()


MEASUREMENT = Measurement("hits", "instructions per hit, beside the peers", _measure,
                          (*WORKLOADS, UPROBE))

# SPDX-License-Identifier: GPL-2.0-or-later
"""Cost per hit: instructions per call above a raw kprobe, in a guest that counts instructions."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from pathlib import Path

from bench.table import print_table, verdict
from bench.tracers import ENGINES, PEERS, Bench, Instructions, Subject
from bench.workload import DIRECTORY, WORKLOADS, Workload
from tests.guest.harness import cache
from tests.guest.harness.channel import GuestFault
from tests.guest.harness.guest import PARTS, Guest
from tests.guest.harness.host import DevError, install, say
from tests.guest.harness.kernels import kernel_of
from tests.guest.harness.targets import Target

GETUID = {"x86": Subject("getuid", "__x64_sys_getuid"), "arm": Subject("getuid", "sys_getuid")}
# The micro benchmark of a 2008 study of SystemTap on the Nokia N800.
STUDY = "study"
STUDY_SUBJECT = Subject("gettimeofday", "ktime_get_real_ts64")
STUDY_GOAL = 600
UPROBE = "uprobe"
UPROBE_WORKLOADS = {UPROBE: "count", f"{UPROBE} and return": "latency"}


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
class Figure:
    instructions: float
    without_reader: float
    earlier: bool = False  # A peer's, remembered from another run

    def text(self, above: float = 0) -> str:
        return f"{self.instructions - above:.0f}{'*' if self.earlier else ''}"


class HitCosts:
    def __init__(self, target: Target, tracers: Sequence[str]) -> None:
        self._target = target
        self._engines = [engine for engine in ENGINES if engine in tracers]
        self._columns = [*self._engines,
                         *(peer for peer in PEERS if target.workstation or peer != "bpftrace")]
        self._tracers = tracers
        self._used_earlier = False
        self.failures = 0

    def report(self, names: Sequence[str]) -> None:
        workloads = [WORKLOADS[name] for name in names if name in WORKLOADS]
        if "bpftrace" in self._tracers and self._target.workstation:
            install(["bpftrace"])
        # Of what is measured, only the reader of printf's output runs in the commands.
        with Guest(self._target.name, icount=True, bare=True,
                   optimized=any(workload.prints for workload in workloads),
                   without=() if self._engines else PARTS) as guest:
            bench = Bench(guest)
            if workloads:
                self._report_workloads(bench, workloads)
            if STUDY in names and self._target.name == "n800":
                self._report_study(bench)
            if UPROBE in names:
                self._report_uprobes(bench)
        if self._used_earlier:
            print("* From an earlier run.\n")

    def _report_workloads(self, bench: Bench, workloads: Sequence[Workload]) -> None:
        subject = GETUID[self._target.architecture.kernel]
        baseline = _baseline(bench, subject)
        rows = []
        for workload in workloads:
            figures = self._figures(bench, subject, workload, baseline)
            views = {workload.name: figures}
            if workload.prints:
                views[f"{workload.name}, reader aside"] = {
                    tracer: replace(figure, instructions=figure.without_reader)
                    for tracer, figure in figures.items()}
            above = baseline.under(workload)
            rows += [[name, *self._cells(view, above),
                      *(_judge(view, above, engine, workload) for engine in self._engines)]
                     for name, view in views.items()]
        print(f"{self._target.name}: instructions per call above raw probes. "
              f"Unprobed: {baseline.unprobed:.0f}. Raw kprobe: {baseline.kprobe:.0f}. "
              f"With a kretprobe: {baseline.kretprobe:.0f}.")
        print_table(["workload", *self._columns,
                     *(f"{engine}: ratio, goal" for engine in self._engines)], rows)

    def _report_study(self, bench: Bench) -> None:
        baseline = _baseline(bench, STUDY_SUBJECT)
        figures = self._figures(bench, STUDY_SUBJECT, WORKLOADS["pair"], baseline)
        ours = figures.get("interpreter")
        print(f"{self._target.name}: instructions per gettimeofday, entry and return probed.")
        print_table(["", "unprobed", "raw", *self._columns, "goal", ""], [[
            STUDY, f"{baseline.unprobed:.0f}", f"{baseline.kretprobe:.0f}",
            *self._cells(figures, 0), str(STUDY_GOAL),
            verdict(ours.instructions, STUDY_GOAL) if ours else ""]])

    def _report_uprobes(self, bench: Bench) -> None:
        subject = bench.user_subject()
        unprobed = bench.unprobed(subject)
        # The output of these workloads shows that their probes fired.
        baseline = Baseline(unprobed, unprobed, unprobed)
        rows = []
        for name, workload in UPROBE_WORKLOADS.items():
            figures = self._figures(bench, subject, WORKLOADS[workload], baseline)
            peers = [figures[peer].instructions for peer in PEERS if peer in figures]
            ours = [figures[engine].instructions for engine in ENGINES if engine in figures]
            rows.append([f"{name} ({workload})", *self._cells(figures, unprobed),
                         verdict(max(ours), min(peers)) if ours and peers else ""])
        print(f"{self._target.name}: instructions per call of a probed user function, the kernel's "
              f"trap included. Unprobed: {unprobed:.0f}.")
        print_table(["workload", *self._columns, "goal: the cheapest"], rows)

    def _cells(self, figures: dict[str, Figure], above: float) -> list[str]:
        return [figures[tracer].text(above) if tracer in figures
                else "FAILED" if tracer in self._tracers else "-" for tracer in self._columns]

    def _figures(self, bench: Bench, subject: Subject, workload: Workload,
                 baseline: Baseline) -> dict[str, Figure]:
        figures = {}
        for tracer in self._columns:
            memo = self._memo(tracer, subject, workload)
            if tracer not in self._tracers:
                if tracer in PEERS and memo.exists():
                    kept = Instructions.parse(memo.read_text())
                    figures[tracer] = Figure(kept.total, kept.in_driver, earlier=True)
                    self._used_earlier = True
                continue
            what = f"{self._target.name} {workload.name} {tracer}"
            try:
                cost = bench.traced(tracer, subject, workload)
                if cost.total < baseline.least_if_attached(workload):
                    raise DevError(f"{cost.total} instructions: a probe cannot have fired")
            except GuestFault:
                raise
            except DevError as error:
                say(f"{what} failed: {error}")
                self.failures += 1
                continue
            say(f"{what}: {cost.total - baseline.under(workload):.0f}")
            figures[tracer] = Figure(*astuple(cost))
            memo.write_text(f"{cost.total} {cost.in_driver}")
        return figures

    def _memo(self, tracer: str, subject: Subject, workload: Workload) -> Path:
        key = cache.digest(kernel_of(self._target).identity, repr(subject), workload.script(""),
                           workload.bpftrace_script(""), DIRECTORY / "programs/driver.c")
        (cache.DIRECTORY / "figures").mkdir(exist_ok=True)
        return cache.DIRECTORY / "figures" / f"{tracer}-{key}"


def _baseline(bench: Bench, subject: Subject) -> Baseline:
    return Baseline(bench.unprobed(subject), bench.raw(subject, False), bench.raw(subject, True))


def _judge(figures: dict[str, Figure], above: float, engine: str, workload: Workload) -> str:
    peers = [figure.instructions for tracer, figure in figures.items() if tracer in PEERS]
    goal = workload.goal(engine)
    if engine not in figures or not peers:
        return f"-, {goal:g}"
    ratio = (figures[engine].instructions - above) / (min(peers) - above)
    return f"{ratio:.2f}, {goal:g} {verdict(ratio, goal)}"

# SPDX-License-Identifier: GPL-2.0-or-later
"""The interpreter on the real CPU, which shows what instruction counts are blind to."""

import json
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from bench.measurement import Measurement, Selection
from bench.results import Cell, Chart, Failure, Figure, Table
from bench.scripts import ours
from bench.workload import WORKLOADS, subject_of
from tools.building import product
from tools.common.host import install, run
from tools.common.targets import TARGETS
from tools.kernels.kernel import kernel_of

BUILDS = {"With retpolines": "core-retpoline", "Without": "core-plain"}
# The workloads that need nothing of a kernel but what task.c stands in for.
TIMED = ("empty", "pair", "count", "filter", "map", "match", "latency", "timed", "printf", "loop")
ROUNDS = 5
ROUND_SECONDS = 0.1
LEAST_RUNNING = 0.8  # The share of a round for which contending threads must have their CPUs


def parse(output: str) -> dict[tuple[str, int], Cell]:
    """Google Benchmark's JSON, as CPU time per call, by script and number of threads."""
    rounds: dict[tuple[str, int], list[float]] = {}
    failures = {}
    for result in json.loads(output)["benchmarks"]:
        key = result["run_name"].partition("/")[0], result["threads"]
        if result.get("error_occurred"):
            failures[key] = Failure(result["error_message"])
        elif result["run_type"] == "iteration":
            rounds.setdefault(key, []).append(result["cpu_time"])
            # Both times are divided by the hits of all threads.
            running = result["cpu_time"] / (result["real_time"] * result["threads"])
            if result["threads"] > 1 and running < LEAST_RUNNING:
                failures[key] = Failure("the threads took turns with other work, and so seldom "
                                        "met; measure on an idle machine")
    return {**{key: Figure.of(samples) for key, samples in rounds.items()}, **failures}


def _time(program: Path, scripts: Sequence[Path], threads: int,
          rounds: int) -> dict[tuple[str, int], Cell]:
    """The bytecode is the same that the x86 guest runs."""
    x86 = TARGETS["x86"]
    point = f'kprobe.function("{subject_of(x86).symbol}")'
    with tempfile.TemporaryDirectory() as scratch:
        for script in scripts:
            run(product.commands(x86, optimized=True) / "tapvm", "-p4", "-m", script.stem,
                "-r", kernel_of(x86).tree, "-e", script.read_text().replace("TEST", point),
                cwd=Path(scratch))
        return parse(run(program, "--benchmark_format=json", f"--benchmark_repetitions={rounds}",
                         f"--benchmark_min_time={ROUND_SECONDS}", str(threads),
                         *(f"{script.stem}.tvm" for script in scripts), cwd=Path(scratch)))


def _build() -> Path:
    install(["libbenchmark-dev"])
    run("cmake", product.host_build(optimized=True))  # It may have been configured without that.
    return product.host_build(*BUILDS.values(), optimized=True) / "bin"


def _measure(selection: Selection) -> Iterator[Table]:
    if "interpreter" not in selection.tracers or "x86" not in selection.targets:
        return
    programs, rounds = _build(), selection.rounds or ROUNDS
    table = Table("core", "The interpreter on the host's CPU", "nanoseconds per call", "Workload",
                  Chart.LOG_BARS)
    scripts = [WORKLOADS[name].file("st") for name in selection.among(TIMED)]
    for column, program in BUILDS.items():
        for (name, _), cell in _time(programs / program, scripts, 1, rounds).items():
            table.add(f"`{name}`", column, cell)
    yield table

    table = Table("core-contention", "Contention on the host's CPUs, with retpolines",
                  "nanoseconds of CPU time per hit", "Script", Chart.BARS)
    for (name, threads), cell in _time(programs / "core-retpoline", ours("contention"), 2,
                                       rounds).items():
        table.add(f"`{name}`", "1 CPU" if threads == 1 else f"{threads} CPUs", cell)
    yield table


MEASUREMENT = Measurement("core", "the interpreter on the real CPU, alone and on two", _measure)

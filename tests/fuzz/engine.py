# SPDX-License-Identifier: GPL-2.0-or-later
"""Builds the fuzz targets, and runs one under libFuzzer."""

import os
import re
import resource
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tools.building import product
from tools.common import cache
from tools.common.host import ROOT, install

from . import seeds

PACKAGES = ("clang", "libclang-rt-dev", "llvm")  # LLVM's tools name the lines.
CORPORA = cache.DIRECTORY / "fuzz/corpus"
FINDINGS = cache.DIRECTORY / "fuzz/findings"
LONGEST_INPUT = 8192
# This is not CPU time, so it leaves room for a busy machine.
HANG_SECONDS = 300
# The compiler gives its parser a stack like this.
STACK_BYTES = 320 << 20
LEAST_SHARE_ACCEPTED = 0.5
PROGRESS = re.compile(r"^(#\d+\t|accepted \d|INFO: |Base64: |stat::|0x..,).*\n", re.MULTILINE)


@dataclass(frozen=True)
class FuzzTarget:
    name: str
    seeds: Callable[[], list[bytes]]
    short_runs: int  # Beyond the seeds


FUZZ_TARGETS = {target.name: target for target in (
    FuzzTarget("run", seeds.programs, 5000),
    FuzzTarget("tvm", seeds.programs, 5000),
    FuzzTarget("script", seeds.scripts, 3000),
    FuzzTarget("index", seeds.indexes, 1000),
    FuzzTarget("bulk", seeds.bulk_traces, 5000),
)}


@dataclass(frozen=True)
class Report:
    target: FuzzTarget
    status: int
    log: str
    cpu_seconds: float

    @property
    def share_accepted(self) -> float | None:
        counts = re.findall(r"^accepted (\d+) of (\d+) mutants", self.log, re.MULTILINE)
        return int(counts[-1][0]) / int(counts[-1][1]) if counts else None

    def faults(self) -> list[str]:
        if self.status != 0:
            said = PROGRESS.sub("", self.log)
            return [f"status {self.status}", *said.splitlines()[:80],
                    *(f"to repeat: ./dev fuzz {self.target.name} --replay {file}"
                      for file in re.findall(r"Test unit written to (\S+)", self.log))]
        if (share := self.share_accepted) is not None and share < LEAST_SHARE_ACCEPTED:
            return [f"the verifier accepted only {share:.0%}: teach tests/fuzz/programs/ its rules"]
        return []

    def __str__(self) -> str:
        def last(pattern: str) -> int:
            return int(["0", *re.findall(pattern, self.log)][-1])

        executions, edges = last(r"number_of_executed_units: (\d+)"), last(r" cov: (\d+)")
        text = f"{executions:,} executions in {self.cpu_seconds:.0f} s of CPU, {edges:,} edges"
        share = self.share_accepted
        return text if share is None else f"{text}, {share:.0%} of mutants accepted"


def _build(target: FuzzTarget) -> Path:
    install([*product.BUILD_PACKAGES, *PACKAGES])
    directory = product.BUILD / "fuzz"
    with cache.locked(directory):
        product.configure(ROOT, directory, *product.CCACHE_OPTIONS, "-DTAPVM_FUZZ=ON",
                          "-DCMAKE_C_COMPILER=clang", "-DCMAKE_CXX_COMPILER=clang++")
        product.build(directory, f"fuzz-{target.name}")
    return directory / "bin" / f"fuzz-{target.name}"


def _deepen_stack() -> None:
    _, most = resource.getrlimit(resource.RLIMIT_STACK)
    size = STACK_BYTES if most == resource.RLIM_INFINITY else min(most, STACK_BYTES)
    resource.setrlimit(resource.RLIMIT_STACK, (size, most))


def _cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def _execute(target: FuzzTarget, arguments: Sequence[str], scratch: Path,
             cpu_seconds: float | None = None) -> Report:
    FINDINGS.mkdir(parents=True, exist_ok=True)
    program = _build(target)
    command = [str(program), f"-max_len={LONGEST_INPUT}",
               f"-timeout={HANG_SECONDS}", f"-report_slow_units={HANG_SECONDS}", "-reload=0",
               "-print_final_stats=1", "-print_funcs=0",
               f"-artifact_prefix={FINDINGS}/{target.name}-", *arguments]
    environment = {"PATH": "/usr/bin", "UBSAN_OPTIONS": "print_stacktrace=1",
                   "ASAN_OPTIONS": "quarantine_size_mb=32:malloc_context_size=6:print_legend=0"}
    used = 0.0
    with open(scratch / "log", "w") as log, subprocess.Popen(
            command, cwd=scratch, env=environment, stdin=subprocess.DEVNULL, stdout=log,
            stderr=log, preexec_fn=_deepen_stack) as fuzzer:
        while fuzzer.poll() is None:
            time.sleep(0.2)
            used = _cpu_seconds(fuzzer.pid)
            if cpu_seconds is not None and used >= cpu_seconds:
                fuzzer.send_signal(signal.SIGUSR1)  # It stops after the input at hand.
    return Report(target, fuzzer.returncode, (scratch / "log").read_text(errors="replace"), used)


def _lay_out_seeds(target: FuzzTarget, scratch: Path) -> list[str]:
    """Returns their names, which keep an order that a directory's listing would not."""
    usable = [seed for seed in target.seeds() if 0 < len(seed) <= LONGEST_INPUT]
    names = [f"seed-{number}" for number in range(len(usable))]
    for name, seed in zip(names, usable):
        (scratch / name).write_bytes(seed)
    (scratch / "seeds").write_text(",".join(names))
    return names


def short_run(target: FuzzTarget, corpus: Path) -> Report:
    """Tries the same inputs every time, given an empty corpus."""
    with tempfile.TemporaryDirectory() as name:
        runs = len(_lay_out_seeds(target, Path(name))) + 1 + target.short_runs
        # Compared values, which it would copy into inputs, can be addresses.
        return _execute(target, ["-seed=1", f"-runs={runs}", "-use_cmp=0", "-seed_inputs=@seeds",
                                 str(corpus)], Path(name))


def long_run(target: FuzzTarget, cpu_seconds: float) -> Report:
    """Goes on from the corpus that earlier runs left in the cache."""
    corpus = CORPORA / target.name
    corpus.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as name:
        _lay_out_seeds(target, Path(name))
        return _execute(target, ["-seed_inputs=@seeds", str(corpus)], Path(name), cpu_seconds)


def replay(target: FuzzTarget, file: Path) -> Report:
    with tempfile.TemporaryDirectory() as name:
        return _execute(target, [str(file.resolve())], Path(name))

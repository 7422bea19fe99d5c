# SPDX-License-Identifier: GPL-2.0-or-later
"""Script cases and generated programs do the same on every engine."""

import io
import shlex
import tarfile
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.cases.harness.case import DIRECTORY, LIBRARY, select
from tests.cases.harness.script import Outcome, Script
from tests.generator.program import LIMITS, generate
from tests.guest.harness.suite import LATE_TIMER
from tests.guest.suites.native.base import NativeCase
from tests.guest.suites.native.corners import CORNERS
from tools.common.host import JOBS
from tools.guests.image import BUSYBOX

PROGRAMS_PER_MODULE = 40


def generated(seeds):
    # Short strings and a small budget bring out the places where engines cut and count.
    variations = ((), ("-DMAXSTRINGLEN=16",), ("-u",), ("-DMAXACTION_INTERRUPTIBLE=40",))
    return {f"seed-{seed}": Script(generate(seed).encode(),
                                   ("-w", *LIMITS, *variations[seed % len(variations)]))
            for seed in seeds}


class Parity(NativeCase):
    def engines(self):
        return ["interpreter", *["jit"] * self.kernel.has("JIT"), "native"]

    def compile_all(self, scripts):
        """Writes programs/NUMBER.tvm for each script that compiles, and returns their names."""
        (self.scratch / "programs").mkdir()
        (self.scratch / LIBRARY).symlink_to(DIRECTORY / LIBRARY)
        names = []
        for name, script in scripts.items():
            (self.scratch / "script.stp").write_bytes(script.text)
            stem = f"programs/{len(names)}"
            self.host("-m", stem, "-p4", *script.options, "script.stp", *script.arguments)
            if (self.scratch / f"{stem}.tvm").exists():
                names.append(name)
        return names

    def build_modules(self, count):
        def build(first):
            numbers = range(first, min(first + PROGRAMS_PER_MODULE, count))
            return self.host("--make-native", f"programs/{first // PROGRAMS_PER_MODULE}.ko",
                             *(f"programs/{number}.tvm" for number in numbers))

        with ThreadPoolExecutor(JOBS) as pool:
            for result in pool.map(build, range(0, count, PROGRAMS_PER_MODULE)):
                self.output(result)

    def run_all(self, zones):
        """Returns the files that the runs leave, by name. A device holds one module's at a time."""
        files = {}
        for first in range(0, len(zones), PROGRAMS_PER_MODULE):
            files |= self.run_module(list(enumerate(zones))[first:first + PROGRAMS_PER_MODULE])
        return files

    def run_module(self, programs):
        module = f"{programs[0][0] // PROGRAMS_PER_MODULE}.ko"
        batch = Path(tempfile.mkdtemp(dir=self.scratch), "programs")
        batch.mkdir()
        for name in (module, *(f"{number}.tvm" for number, _ in programs)):
            (self.scratch / "programs" / name).rename(batch / name)
        lines = []
        for number, zone in programs:
            for engine in self.engines():
                stem = f"done/{number}-{engine}"
                lines.append(f"TZ={shlex.quote(zone)} tapvm-run --engine={engine} "
                             f"{f'--native-module {module}' if engine == 'native' else ''} "
                             f"--save-profile {stem}.profile {number}.tvm "
                             f"> {stem}.out 2> {stem}.err; echo $? > {stem}.status\n")
        (batch / "run.sh").write_text("".join(lines))
        self.guest.put(batch)
        done = self.guest.run(f"cd programs; mkdir done; sh run.sh && {BUSYBOX} tar c -C done .",
                              timeout=300 + 10 * len(programs))
        self.guest.check("rm -r programs")
        self.assertEqual((done.status, done.err), (0, ""))
        with tarfile.open(fileobj=io.BytesIO(done.stdout)) as archive:
            return {member.name.removeprefix("./"): archive.extractfile(member).read()
                    for member in archive if member.isfile()}

    def agreed_outcomes(self, scripts):
        """By name, for the scripts that compile: the outcome, which is the same on every engine."""
        names = self.compile_all(scripts)
        self.build_modules(len(names))
        files = self.run_all([scripts[name].zone for name in names])
        outcomes = {}
        for number, name in enumerate(names):
            for engine in self.engines():
                stem = f"{number}-{engine}"
                outcome = Outcome(int(files[f"{stem}.status"]), files[f"{stem}.out"],
                                  LATE_TIMER.sub(b"", files[f"{stem}.err"]))
                with self.subTest(script=name, engine=engine):
                    self.assertEqual(outcome, outcomes.setdefault(name, outcome))
                    sites = files.get(f"{stem}.profile", b"").splitlines()[2:]
                    self.assertEqual({site.split()[3].decode() for site in sites}, {engine})
        return outcomes

    def check(self, cases, others):
        outcomes = self.agreed_outcomes({**{case.name: case.script for case in cases}, **others})
        # Options such as -p1 leave no program. tests/cases/run.py checks what the cases print.
        runnable = {case.name for case in cases if case.status == 0 and not case.script.options}
        self.assertEqual({*runnable, *others} - set(outcomes), set())
        return outcomes


class SomePrograms(Parity):
    def test_same_on_every_engine(self):
        corners = {name: Script(text.encode(), options) for name, (text, options, _) in
                   CORNERS.items()}
        outcomes = self.check(select([])[::60], {**generated(range(4)), **corners})
        for name, (_, _, expected) in CORNERS.items():
            with self.subTest(corner=name):
                self.assertRegex((outcomes[name].stdout + outcomes[name].stderr).decode(), expected)


class AllPrograms(Parity):
    full_only = True

    def test_cases(self):
        self.check(select([]), {})

    def test_generated(self):
        self.check([], generated(range(4, 124)))

# SPDX-License-Identifier: GPL-2.0-or-later
"""What the benchmark kit's programs accept, refuse and read. Nothing here needs a guest."""

import json
import subprocess
import tempfile
import unittest
from pathlib import Path

from bench import run
from bench.core import timing
from bench.measurement import Measurement, Selection
from bench.report import stored
from bench.results import Failure, Figure, Table
from bench.tracers import Instructions
from bench.workload import DIRECTORY, DRIVER, WORKLOADS
from tools.building import fixtures
from tools.common.host import ROOT, DevError
from tools.common.targets import TARGETS


class Commands(unittest.TestCase):
    def setUp(self):
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.scratch / "good.st").write_text("probe TEST { }")

    def call(self, *command):
        return subprocess.run(command, cwd=self.scratch, capture_output=True, text=True)

    def assert_refused(self, program, cases):
        before = {file: file.read_bytes() for file in self.scratch.iterdir()}
        for words, message in cases:
            with self.subTest(words):
                done = self.call(*program, *words.split())
                self.assertIn(done.returncode, (2, 125))
                self.assertIn(message, done.stderr)
        self.assertEqual({file: file.read_bytes() for file in self.scratch.iterdir()}, before)

    def test_dev_bench_refuses(self):
        self.assert_refused([ROOT / "dev", "bench"], (
            ("--only cuont", "--only cuont: choose from"),
            ("good.st --only systemtap", "choose from auto, interpreter, jit, native"),
            ("--calls 0", "give a whole number"),
            ("good.st --threads 1,,2", "such as 1,2,4"),
            ("--threads 2", "are for measuring FILE.st"),
            ("absent.st", "absent.st: not a script's file"),
            ("good.st ./good.st", "another file has this name"),
            ("--output good.st", "name a directory"),
            ("--target arm64", "only on x86 and n800"),
            ("--pack kit", "needs one --target"),
            ("--pack . --target x86", "is not empty"),
            ("--publish", "needs --from"),
            ("--from good.st", "good.st: not JSON")))

    def test_runner_refuses(self):
        (self.scratch / "fixed.st").write_text("probe begin { LATEST = 1 }")
        (self.scratch / "notes").write_text("TEST")
        self.assert_refused([DIRECTORY / "device/tapvm-bench", "-f", "function"], (
            ("", "nothing to measure"),
            ("-n 1e6 good.st", "-n 1e6: give a whole number"),
            ("-t 0 good.st", "-t 0: give numbers"),
            ("-m relay good.st", "-m relay: give stream"),
            ("-o pipe good.st", "-o pipe: give file"),
            ("-f a/b good.st", "-f a/b: give the name"),
            ("-j fixed.st good.st", "that names a script"),
            ("absent.st", "absent.st: not a file"),
            ("fixed.st", "fixed.st: has no TEST"),
            ("notes", "notes: give a script that ends in .st"),
            ("good.st good.st", "another file has this name")))

    def test_driver(self):
        driver = fixtures.build_program(TARGETS["x86"], DRIVER)
        self.assert_refused([driver], (("-n 0", "-n 0: give"), ("-t 1,", "-t : give"),
                                       ("-s exec", "-s exec: give"), ("5", "5: not an option")))
        lines = self.call(driver, "-n", "10", "-t", "1,3", "-r", "2").stdout.splitlines()
        self.assertEqual([line.split()[0] for line in lines], ["threads", "1", "1", "3", "3"])

    def test_stored_results_become_tables_and_charts(self):
        (self.scratch / "records").write_text(
            "fact\tDevice\ta \"board\"\n"
            "unprobed\tUnprobed\t1\t100 300 90\n"
            "samples\ta\\b\t1\t1100 150 130 170\n"
            "samples\ta\\b\t2\t500\n"
            "failure\tc\t1\tdropped 5\n")
        done = self.call("env", "JSON=r.json", "awk", "-v", "calls=9", "-v", "rounds=4",
                         "-f", DIRECTORY / "device/report.awk", "records")
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stdout, r"\na\\b +60 \(30 to 1000\) +FAILED\n")
        report = stored.load(self.scratch / "r.json")
        self.assertEqual(report.machine, {"Device": 'a "board"'})
        self.assertEqual(report.tables["scripts"].rows, {
            "a\\b": {"1 thread": Figure(60, (30, 50, 70, 1000)),
                     "2 threads": Failure("there is no unprobed figure")},
            "c": {"1 thread": Failure("dropped 5")}})
        done = self.call(ROOT / "dev", "bench", "--from", "r.json", "--output", "out")
        self.assertEqual(done.returncode, 1)
        self.assertEqual({file.name for file in (self.scratch / "out").iterdir()},
                         {"results.json", "results.md", "scripts.svg"})
        self.assertEqual((self.scratch / "out/results.md").read_text(), done.stdout)


class Reading(unittest.TestCase):
    def test_driver_results(self):
        self.assertEqual(Instructions.parse("heading\n1 5.0 9.0 7.0\n1 6.0 8.0 7.0\n"),
                         Instructions((9, 8), (7, 7)))
        for cut in ("", "heading\n", "heading\n1 5.0 9.0 7.0\n1 6"):
            with self.assertRaisesRegex(DevError, "gave no results"):
                Instructions.parse(cut)

    def test_lost_hits_are_a_fault(self):
        for name, whole, short in (("printf", "7 driver\n" * 3, "7 driver\n" * 2),
                                   ("count", "n=0x3\n", "@n: 2\n")):
            self.assertIsNone(WORKLOADS[name].fault_in(whole, 3))
            self.assertIn("2 of 3 calls", WORKLOADS[name].fault_in(short, 3))

    def test_google_benchmark(self):
        def result(name, threads, time, **more):
            return {"run_name": f"{name}/threads:{threads}", "threads": threads, "cpu_time": time,
                    "real_time": time / threads, "run_type": "iteration", **more}

        self.assertEqual(timing.parse(json.dumps({"benchmarks": [
            result("a", 1, 4), result("a", 1, 6), result("a", 1, 99, run_type="aggregate"),
            result("a", 2, 0, error_occurred=True, error_message="lost"), result("a", 2, 1)]})),
            {("a", 1): Figure(5, (4, 6)), ("a", 2): Failure("lost")})
        busy = timing.parse(json.dumps({"benchmarks": [result("a", 2, 10, real_time=10)]}))
        self.assertIn("idle machine", busy["a", 2].reason)

    def test_a_run_outlasts_a_broken_measurement(self):
        def broken(_):
            raise DevError("no guest")

        first, second = run.tables_of(
            [Measurement("a", "", broken), Measurement("b", "", lambda _: [Table("b", "", "")])],
            Selection(()))
        self.assertEqual((first.rows, second.name), ({"a": {"Outcome": Failure("no guest")}}, "b"))

    def test_names_are_unique(self):
        self.assertEqual(sorted(run.NAMES), sorted(set(run.NAMES)))

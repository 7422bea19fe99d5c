# SPDX-License-Identifier: GPL-2.0-or-later
"""Profiles of the whole machine, in which no file is named."""

import re
import shlex
import tempfile
from pathlib import Path

from tests.guest.harness.suite import GuestCase, needing
from tools.common.host import install, run

from .base import TABLES, build, folded, weight_of

PROFILE = "tapvm --example cpu-profile"


def build_busy(guest, name, *flags):
    return build(guest, name, "-O2", "-static", f"-DNAME={name}_work", "-fno-omit-frame-pointer",
                 *TABLES, *flags, source="busy.c")


def pprof(profile, *options):
    install(["golang-go"])
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "cpu.pb.gz").write_bytes(profile)
        return run("go", "tool", "pprof", *options, "cpu.pb.gz", cwd=Path(folder),
                   env={"HOME": folder})


def top_function(report):
    return re.search(r"flat%.*\n(?: +\S+){5} +(.*)", report)[1]


class MachineCase(GuestCase):
    # The guest's clock then stands still while the host is busy.
    icount = True

    def profile(self, load, *options, tracer=PROFILE, before=":"):
        """The tracer has no target, and ends with the load, which starts when it is ready."""
        result = self.guest.run(f"""{before}
            : > progress; {tracer} -v {shlex.join(options)} -o profile 2> progress & tracer=$!
            until grep -q 'starting run' progress; do kill -0 $tracer || break; sleep 0.05; done
            {load}
            kill -INT $tracer; wait $tracer || {{ cat progress >&2; exit 1; }}
            ! grep WARNING progress >&2""", timeout=900)
        self.output(result)
        return self.guest.read("profile")

    def stacks(self, load, *options, **rest):
        return folded(self.profile(load, "--format=folded", *options, **rest).decode())

    def assert_all_whole(self, weights, name, at_least):
        """Every sample in the program's own function has all of its callers."""
        work = weight_of(weights, f"{name}_work")
        self.assertGreaterEqual(work, at_least, weights)
        self.assertEqual(sum(weight for stack, weight in weights.items()
                             if stack[:2] == (name, "_start") and f"{name}_work" in stack), work)
        self.assertEqual(weight_of(weights, name, "[cut]", "[unknown]"), 0, weights)


class Machine(MachineCase):
    @classmethod
    def prepare(cls, guest):
        for name in ("first", "second", "brief"):
            build_busy(guest, name)

    def test_programs_at_the_same_addresses_that_run_already_start_late_or_are_soon_gone(self):
        weights = self.stacks(
            "./second 200; mkdir -p gone; cp brief gone; gone/brief 50; rm -r gone; kill $old",
            before="./first 100000 & old=$!")
        for name, samples in (("first", 15), ("second", 15), ("brief", 3)):
            self.assert_all_whole(weights, name, samples)

    def test_a_known_split_shows_in_tapvm_run(self):
        weights = self.stacks("./first 1000", tracer="tapvm-run cpu.tvm",
                              before=f"{PROFILE} 499 -p4 -m cpu > /dev/null")
        most, least = (weight_of(weights, "main", part, "first_work") for part in ("most", "least"))
        self.assertAlmostEqual(most + least, 500, delta=40)
        self.assertAlmostEqual(most / (most + least), 0.8, delta=0.03)
        self.assertEqual(weight_of(weights, "[tapvm-run]"), 0)

    def test_a_file_that_is_overwritten_is_read_again(self):
        weights = self.stacks("cp first same; ./same 100; sleep 1; cat second > same; ./same 100")
        for name in ("first", "second"):
            self.assertAlmostEqual(weight_of(weights, "most", f"{name}_work"), 8, delta=2)

    def test_a_program_in_another_root(self):
        weights = self.stacks("mkdir -p jail; cp second jail/first; chroot jail /first 200")
        self.assertAlmostEqual(weight_of(weights, "main", "most", "second_work"), 16, delta=2)

    def test_code_that_is_made_at_run_time_is_named_and_marked(self):
        weights = self.stacks("./first 200 made")
        self.guest.check("rm /tmp/perf-*.map")
        self.assertAlmostEqual(weight_of(weights, r"JS:made\x3b here_[fp]", "most", "first_work"),
                               16, delta=2, msg=weights)
        self.assert_all_whole(weights, "first", 14)

    def test_a_full_table_of_stacks_loses_no_sample(self):
        script = """global n probe timer.profile.freq.hz(999) { if (!n) for (; n < 2048; n++)
                    samples[sprint(n), "", ""]++ }"""
        weights = self.stacks("./first 200", "-E", script, "-DMAXACTION=100000")
        self.assertAlmostEqual(weight_of(weights, "main", "most", "first_work"), 16, delta=2)

    @needing("CONFIG_TRACEPOINTS")
    def test_a_thread_that_sleeps_from_the_start_is_named(self):
        weights = self.stacks("kill -KILL $old", tracer="tapvm --example offcpu-profile",
                              before="./first 100000 & old=$!; sleep 0.1; kill -STOP $old")
        stack = max((stack for stack in weights if stack[0] == "first"), key=weights.get)
        self.assertEqual(stack[1], "_start")
        self.assertIn("main", stack)


class Formats(MachineCase):
    targets = ("x86",)
    needs = ("CONFIG_TRACEPOINTS",)

    @classmethod
    def prepare(cls, guest):
        cls.whole = build_busy(guest, "lines", "-g")
        build(guest, "shapes", "-O2", "-g", source="shapes.cc")

    def test_cxx_names_are_demangled_and_inlined_calls_shown(self):
        weights = self.stacks("./shapes")
        self.assertGreater(weight_of(weights, "main", "shapes::Square<long>::grow",
                                     "shapes::Square<long>::measure"), 35, weights)

    def test_pprof_reads_the_profile(self):
        profile = self.profile("./lines 1000", "--format=pprof")
        top = pprof(profile, "-top", "-symbolize=none", "-tagfocus=process=lines")
        self.assertEqual(top_function(top), "inlined_loop (inline)")
        self.assertRegex(top, r"Type: cpu_time\n(.*\n)?Duration: \d")
        most = re.search(r"([\d.]+)ms +\S+ +most\n", pprof(profile, "-top", "-unit=ms"))
        self.assertAlmostEqual(float(most[1]), 800, delta=30)
        raw = pprof(profile, "-raw", "-symbolize=none")
        build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", self.whole))[1]
        self.assertRegex(raw, rf"/work/lines {build_id} \[FN\]")
        self.assertRegex(raw, r"inlined_loop \S+/busy\.c:\d+ .*\n +lines_work \S+/busy\.c:\d+")

    def test_a_stripped_programs_profile_is_named_later_by_its_build_id(self):
        with tempfile.TemporaryDirectory() as folder:
            run("strip", self.whole, "-o", f"{folder}/stripped")
            self.guest.put(Path(folder) / "stripped")
        profile = self.profile("./stripped 500", "--format=pprof")
        self.assertEqual(top_function(pprof(profile, "-top", "-symbolize=none")), "[stripped]")
        self.guest.check("mkdir -p built/deep && cp stripped built && cp lines built/deep/any-name")
        named = folded(self.guest.check("tapvm --symbolize profile built").out)
        self.assertAlmostEqual(weight_of(named, "main", "most", "lines_work", "inlined_loop"), 40,
                               delta=3)
        again = self.guest.check("tapvm --symbolize profile built --format=pprof").stdout
        self.assertEqual(top_function(pprof(again, "-top", "-noinlines", "-symbolize=none")),
                         "lines_work")
        self.assertRegex(self.guest.check("tapvm --symbolize profile stripped").err,
                         r"found no symbols for /work/stripped, whose build id is \w+")
        self.guest.write("again", again)
        self.assertEqual(folded(self.guest.check("tapvm --symbolize again stripped").out), named)

    def test_a_flame_graph_says_what_was_measured(self):
        picture = self.profile("./lines 300", "--format=flamegraph").decode()
        self.assertIn(">Flame graph of CPU time<", picture)
        total, seconds = re.search(r">A total of (\d+) samples at 99 Hz over ([\d.]+) seconds,",
                                   picture).groups()
        self.assertTrue(29 <= int(total) <= 99 * float(seconds) + 2, (total, seconds))

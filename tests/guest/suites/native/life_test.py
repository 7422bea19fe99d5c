# SPDX-License-Identifier: GPL-2.0-or-later
"""How native modules come and go, and what happens when they cannot."""

import re
from pathlib import Path

from tests.guest.suites.native.base import COUNT, HIT, NativeCase, engines_in
from tests.guest.suites.system.base import EITHER_CALLED
from tools.building.fixtures import build_program
from tools.guests.guest import Guest
from tools.guests.image import BUSYBOX

RUN = "tapvm-run -t -c './calls alone 7'"


def started(name, command):
    """Shell lines that start a tapvm command and wait for its probes. $NAME is its process id."""
    return f"""
        : > {name}.err
        {command} -v > {name}.out 2> {name}.err &
        {name}=$!
        until grep -q 'starting run' {name}.err; do kill -0 ${name} || exit 99; sleep 0.1; done
    """


class Stored(NativeCase):
    def setUp(self):
        super().setUp()
        self.install("count", COUNT, "--engine=native")

    def assert_counted(self, result, native):
        self.assertEqual((result.status, result.out.splitlines()[0]), (0, "7"), result.err)
        self.assertEqual([engine == "native" for engine in engines_in(result.out)], [native] * 2)

    def test_one_file_carries_both(self):
        result = self.guest.run(f"{RUN} count.tvm")
        self.assert_counted(result, native=True)
        self.assertEqual(result.err, "")
        self.assert_counted(self.guest.run(f"{RUN} --engine=interpreter count.tvm"), native=False)
        # Neither an initial value nor a limit makes it another program.
        changed = self.guest.run(f"{RUN} --engine=native -DMAXSTRINGLEN=64 count.tvm n=100")
        self.assertEqual(self.output(changed).splitlines()[0], "107")
        self.assert_nothing_left()

    def test_held_while_in_use_and_inert_once_killed(self):
        result = self.guest.run(f"""
            {started("one", "tapvm-run count.tvm")} {started("two", "tapvm-run count.tvm")}
            ls /sys/module/tapvm/holders | wc -l
            for name in $(ls /sys/module/tapvm/holders); do
                {BUSYBOX} rmmod $name 2> /dev/null || echo held
            done
            kill $one; wait $one
            kill -KILL $two; wait $two 2> /dev/null
            cat /sys/kernel/debug/kprobes/list /sys/module/tapvm/holders/*/refcnt""")
        self.assertEqual(result.out.split(), ["2", "held", "held", "0"], result.err)
        self.assertEqual(len(self.native_modules()), 1)
        self.assert_still_counts()
        self.assert_nothing_left()

    def test_stale_native_code(self):
        self.output(self.host("--make-native", "count.ko", "count.tvm"))
        module = (self.scratch / "count.ko").read_bytes()
        self.install("other", COUNT.replace("n++", "n += 1 + !pid()"))

        def spoilt(key):
            return re.sub(key + b"=..", key + b"=zz", module)

        for program, content, reason in (
                ("other", module, "made from another program"),
                ("count", spoilt(b"tapvm_runtime"), "another version of tapvm.ko"),
                ("count", spoilt(b"tapvm_kernel"), "another build of this kernel"),
                ("count", spoilt(b"vermagic"), "it is for kernel zz"),
                ("count", b"text", "not a module that tapvm made")):
            with self.subTest(reason):
                self.guest.write("given.ko", content)
                command = f"{RUN} --native-module given.ko {program}.tvm"
                fallen_back = self.guest.run(command)
                self.assert_counted(fallen_back, native=False)
                self.assertRegex(fallen_back.err, f"WARNING: running the bytecode: .*{reason}")
                refused = self.guest.run(f"{command} --engine=native")
                self.assertEqual((refused.status, refused.out), (1, ""))
                self.assertRegex(refused.err, f"ERROR: .*{reason}")

    def test_stale_part_of_a_file(self):
        self.guest.write("stale.tvm", self.made_stale("count"))
        result = self.guest.run(f"{RUN} stale.tvm")
        self.assert_counted(result, native=False)
        self.assertIn("the native code is stale", result.err)

    def test_the_kernel_checks_for_itself(self):
        self.output(self.host("--make-native", "count.ko", "count.tvm"))
        self.guest.put(self.scratch / "count.ko")
        for parameters in ("", "session=0"):
            self.assertNotEqual(self.guest.run(f"{BUSYBOX} insmod count.ko {parameters}").status, 0)


class WithoutToolchain(NativeCase):
    targets = ("device",)

    def test_falls_back_unless_it_cannot(self):
        fallen_back = self.tapvm(COUNT, "--native", "-c", "./calls alone 7")
        self.assertEqual((fallen_back.status, fallen_back.out), (0, "7\n"))
        self.assertIn("WARNING: running the bytecode: there are no kernel headers", fallen_back.err)
        for script, option in ((COUNT, "--engine=native"),
                               ("probe oneshot { print(%{ 1 %}) }", "-g")):
            refused = self.tapvm(script, option)
            self.assertEqual((refused.status, refused.out), (1, ""))
            self.assertIn("ERROR: there are no kernel headers", refused.err)


class WithoutCompiler(NativeCase):
    targets = ("x86",)

    def test_writes_bytecode_unless_it_cannot(self):
        options = ("-p4", "-m", "count", "-B", "CC=/nonexistent", "-e", COUNT)
        refused = self.host("--engine=native", *options)
        self.assertEqual((refused.status, list(self.scratch.iterdir())), (1, []))
        self.assertRegex(refused.err, r"(?s)ERROR: the native module cannot be built.*/nonexistent")
        fallen_back = self.host("--native", *options)
        self.assertEqual(fallen_back.status, 0)
        self.assertRegex(fallen_back.err, r"(?s)WARNING: writing only the bytecode.*/nonexistent")
        self.guest.put(self.scratch / "count.tvm")
        self.assertEqual(self.output(self.guest.run("tapvm-run -c './calls alone 7' count.tvm")),
                         "7\n")


class SignaturesEnforced(NativeCase):
    targets = ("x86",)
    full_only = True

    def test_falls_back_unless_it_cannot(self):
        self.install("one", "probe oneshot { println(1) }", "--native")
        # Enforcing cannot be undone, so this needs a guest of its own.
        with Guest(self.guest.target.name, put=[self.scratch / "one.tvm"]) as guest:
            guest.check("echo Y > /sys/module/module/parameters/sig_enforce")
            for option, status, printed in (("--native", 0, "1\n"), ("--engine=native", 1, "")):
                result = guest.run(f"tapvm-run {option} one.tvm")
                self.assertEqual((result.status, result.out), (status, printed))
                self.assertIn("this kernel takes only signed modules", result.err)


class Profiles(NativeCase):
    targets = ("n800",)

    def test_a_profile_drives_a_cross_build(self):
        script = f"""
            global n, reads
            probe {HIT}.return {{ if (pid() == target()) n += @entry(pid()) == pid() }}
            probe kprobe.function("sys_sched_setaffinity") {{ reads++ }}
            probe end {{ println(n, " ", reads) }}"""
        self.install("trace", script)
        command = "tapvm-run -c './calls alone 1000' trace.tvm"
        self.assertEqual(self.output(self.guest.run(f"{command} --save-profile taken")), "1000 1\n")
        (self.scratch / "taken").write_bytes(self.guest.read("taken"))

        self.install("trace", script, "--use-profile", "taken")
        report = self.output(self.guest.run(f"{command} -t"))
        self.assertEqual(report.splitlines()[0], "1000 1")
        self.assertEqual([("ktime_get" in line, line.endswith("engine: native"))
                          for line in report.splitlines()[2:]].count((False, False)), 2)
        self.assertRegex(report, rf"{EITHER_CALLED}.*engine: native\n")
        self.assertIn("the native engine has no code for probe",
                      self.guest.run(f"{command} --engine=native").err)


class TierUp(NativeCase):
    SCRIPT = f"""
        global n, shared, sizes
        probe {HIT} {{ if (execname() == "steady") {{ n++; sizes <<< 3; shared = shared + 1 }} }}
        probe end {{ println(n, " ", shared, " ", @sum(sizes) / 3) }}"""

    def check_swap(self, command, timeout):
        """One process keeps calling from before the swap until after it, and counts its calls."""
        self.guest.put(build_program(self.guest.target, Path(__file__).parent / "steady.c"))
        result = self.guest.run(f"""
            {started("hot", f"{command} --native=hot -t")}
            ./steady > made & load=$!
            until grep -q -e 'took over' -e WARNING hot.err; do kill -0 $hot || break; sleep 1; done
            kill $load; wait $load
            kill $hot; wait $hot; echo $?; cat made hot.out; cat hot.err >&2""", timeout=timeout)
        status, made, counts, report = result.out.split("\n", 3)
        self.assertEqual((status, counts.split()), ("0", [made] * 3), result.err)
        self.assertNotIn("WARNING", result.err)
        self.assertRegex(report, rf"{EITHER_CALLED}.*engine: (interpreter|jit) for [1-9]\d* "
                                 r"hits at \d+avg, then native for [1-9]\d* hits at \d+avg\n")
        return report


class TierUpFromAFile(TierUp):
    def test_exact_count(self):
        self.install("hot", self.SCRIPT, "--native", "-DSTP_NO_OVERLOAD")
        self.check_swap("tapvm-run hot.tvm", timeout=300)


class TierUpWithABuild(TierUp):
    targets = ("headers",)
    full_only = True

    def test_exact_count(self):
        self.guest.write("hot.stp", self.SCRIPT)
        report = self.check_swap("tapvm -DSTP_NO_OVERLOAD --disable-cache hot.stp", timeout=1500)
        self.assertNotIn("native", next(line for line in report.splitlines() if line[:3] == "end"))
        self.assertEqual(self.output(self.guest.run("ls /tmp | grep tapvm-native; true")), "")

    def test_built_at_the_start_and_cached(self):
        for how in ("built", "found cached"):
            result = self.tapvm(COUNT, "--engine=native", "-tv", "-c", "./calls alone 7",
                                timeout=900)
            self.assertEqual((result.out[:2], engines_in(result.out)), ("7\n", ["native"] * 2))
            self.assertIn(f"{how} a native module", result.err)

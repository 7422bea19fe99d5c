# SPDX-License-Identifier: GPL-2.0-or-later
"""Sessions start, stop, are killed and lose their output while the machine is busy."""

import collections
import random
import re
import time

from tests.guest.suites.safety.base import skipped
from tests.guest.suites.system.base import in_background

from .base import BUSY, CALL, EVERY_KIND, StressCase

FLAT_OUT = "./calls alone 1000000000 & load=$!; %s; status=$?; kill $load; wait; exit $status"
PRINTER = f'probe {CALL} {{ if (execname() == "calls") printf("%100s\\n", execname()) }}'


class Sessions(StressCase):
    def test_six_scripts_at_once_each_account_for_every_call(self):
        points = (CALL, f"{CALL}.return", "syscall.gettimeofday")
        runs = [(point, engine) for point in points for engine in ("interpreter", "jit")]
        script = 'global n probe %s { if (execname() == "calls") n++ } probe end { println(n) }'
        self.guest.run("".join(
            in_background(f"s{number}", script % point, *BUSY, f"--engine={engine}")
            for number, (point, engine) in enumerate(runs))
            + "./calls together 10000; kill $s0 $s1 $s2 $s3 $s4 $s5; wait", timeout=1200)
        self.assertEqual(self.output(self.guest.run("cat s[0-5].out")), "20000\n" * 6)

    def test_cycles_with_sigkill_at_random_moments(self):
        lanes, cycles = 4, 1000 if self.is_debug else 40
        self.compile(EVERY_KIND + " probe timer.ms(100) { exit() }", *BUSY)

        def run(delays):
            for lane in range(lanes):
                self.guest.write(f"delays{lane}", "\n".join(map(str, delays[lane::lanes])))
            result = self.guest.run(self.under_load(f"""
                for lane in $(seq 0 {lanes - 1}); do
                    for delay in $(cat delays$lane); do
                        tapvm-run program.tvm > /dev/null 2>&1 & run=$!
                        [ $delay = never ] || {{ sleep $delay; kill -KILL $run; }}
                        wait $run; echo $?
                    done &
                done; wait"""), timeout=7200)
            return collections.Counter(result.out.split())

        # Whole runs show how long a life is on this host.
        start = time.monotonic()
        self.assertEqual(run(["never"] * lanes), {"0": lanes})
        life = time.monotonic() - start
        moments = random.Random(8)
        statuses = run([round(moments.uniform(0.001, life), 3) for _ in range(cycles)])
        self.assertEqual(statuses["0"] + statuses["137"], cycles, statuses)
        self.assertGreater(statuses["137"], 0)
        self.assertEqual(self.output(self.guest.run("ls /proc/systemtap")), "")

    def test_a_script_that_eats_a_cpu_is_stopped_with_the_reason(self):
        script = f"global n probe {CALL} {{ for (i = 0; i < 500000; i++) n = n * 3 + i }}"
        self.compile(script, "-DMAXACTION=1000000")
        result = self.guest.run(FLAT_OUT % "tapvm-run program.tvm")
        self.assertEqual(result.status, 1)
        self.assertIn("handlers took over 80% of a CPU", result.err)

    def test_the_deepest_recursion_stays_off_the_kernels_stack(self):
        script = f"""function down(n) {{ return n ? down(n - 1) + 1 : 0 }}
                     probe {CALL} {{ if (pid() == target()) println(down(4000)) }}"""
        for engine in ("interpreter", "jit"):
            result = self.tapvm(script, "-DMAXNESTING=4096", "-DMAXACTION=100000",
                                f"--engine={engine}", "-c", "./calls alone 1")
            self.assertEqual(self.output(result), "4000\n")


class Readers(StressCase):
    def test_lines_seen_and_lost_add_up_as_the_reader_stops_and_goes(self):
        self.guest.write("stall", """for round in 1 2 3 4; do
                                         kill -STOP $1; ./calls together 12000
                                         kill -CONT $1; ./calls together 500
                                     done""")
        result = self.tapvm(PRINTER, *BUSY, "-s", "1", "-c", "sh stall $PPID", timeout=1200)
        lines = result.out.splitlines()
        self.assertEqual(set(lines), {f"{'calls':>100}"})
        dropped = re.search(r"dropped the output of (\d+) hits", result.err)
        self.assertTrue(dropped, result.err)
        self.assertEqual((len(lines) + int(dropped[1]), skipped(result)), (100000, 0))

    def test_a_handler_that_waits_for_its_reader_can_be_killed(self):
        script = 'probe begin { for (;;) printf("%1000s\\n", execname()) }'
        self.compile(script, "-DMAXACTION_INTERRUPTIBLE=4000000000")
        result = self.guest.run("""
            rm -f pipe; mkfifo pipe; tapvm-run program.tvm > pipe & loader=$!; exec 3< pipe
            until grep -qs wait_for_reader /proc/$loader/task/*/stack; do sleep 0.1; done
            kill -KILL $loader; wait $loader""")
        self.assertEqual(result.status, 137)

    def test_a_full_disk_ends_the_script_with_the_reason(self):
        self.guest.check("mkdir small && mount -t tmpfs -o size=64k none small")
        self.addCleanup(self.guest.check, "umount small && rmdir small")
        self.compile(PRINTER, *BUSY)
        result = self.guest.run(FLAT_OUT % "tapvm-run -o small/out program.tvm")
        self.assertEqual(result.status, 1)
        self.assertIn("No space left on device", result.err)

    def test_a_closed_pipe_ends_the_script(self):
        self.compile(PRINTER, *BUSY)
        result = self.guest.run(self.under_load("tapvm-run program.tvm | head -n 1"))
        self.assertEqual(result.out.split(), ["calls"])

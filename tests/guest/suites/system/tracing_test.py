# SPDX-License-Identifier: GPL-2.0-or-later
"""Scripts see exactly the events that a program causes, and their output arrives whole."""

import os
import re
import tempfile
from pathlib import Path

from tests.guest.suites.system.base import COUNT, HIT, SystemCase, in_background
from tools.building import product
from tools.common.host import run
from tools.common.targets import TARGETS
from tools.kernels.kernel import kernel_of

# A program that does nothing but hit a probe would otherwise be stopped as an overload.
BUSY = "-DSTP_NO_OVERLOAD"


class WithoutDebugInformation(SystemCase):
    bare = True

    def test_counts_calls(self):
        debug_files = self.guest.run("ls /usr/lib/debug/* /lib/modules/*/tapvm.index")
        self.assertEqual(debug_files.out, "")
        self.assertEqual(self.output(self.tapvm(COUNT, "-c", "./calls alone 1234")), "1234\n")

    def test_counts_returns(self):
        script = COUNT.replace(HIT, f"{HIT}.return")
        self.assertEqual(self.output(self.tapvm(script, "-c", "./calls alone 321")), "321\n")


class CompiledOnTheHost(SystemCase):
    bare = True
    SCRIPT = """probe kernel.function("vfs_read") {
                  if (pid() == target()) printf("%d %#x\\n", $count, $file->f_flags) }"""

    def put_compiled_for(self, target):
        with tempfile.TemporaryDirectory() as scratch:
            Path(scratch, "reads.stp").write_text(self.SCRIPT)
            run(product.commands(TARGETS["x86"]) / "tapvm", "-v", "-p", "4", "-k", "-m", "reads",
                "reads.stp", "-r", kernel_of(target).tree, cwd=Path(scratch),
                env={"TMPDIR": scratch})
            self.guest.put(Path(scratch, "reads.tvm"))

    def test_reads_parameters_and_members(self):
        self.put_compiled_for(self.guest.target)
        flags = os.O_RDWR | os.O_APPEND | os.O_NONBLOCK
        # A 64-bit kernel adds O_LARGEFILE.
        flags |= {"arm": 0, "arm64": 0o400000}.get(self.guest.target.architecture.kernel, 0o100000)
        result = self.guest.run("tapvm-run reads.tvm -c './calls read 12345'")
        self.assertEqual(self.output(result), f"12345 {flags:#x}\n")

    def test_another_architecture_refuses_the_file(self):
        other = TARGETS["n800" if "x86" in self.guest.target.traits else "x86"]
        self.put_compiled_for(other)
        result = self.guest.run("tapvm-run reads.tvm -c './calls read 1'")
        self.assertEqual((result.status, result.out), (1, ""))
        self.assertRegex(result.err, r"x86_64.*(arm|riscv)|arm.*x86_64")

    def test_another_build_of_the_kernel_refuses_the_file(self):
        self.put_compiled_for(self.guest.target)
        notes = self.guest.read("/sys/kernel/notes")
        build_id = re.search(rb"\x14\0\0\0\x03\0\0\0GNU\0(.{20})", notes, re.DOTALL)[1]
        self.guest.write("notes", notes.replace(build_id, b"\xab" * 20))
        result = self.guest.run("""
            mount --bind notes /sys/kernel/notes
            tapvm-run reads.tvm -c './calls read 1'; status=$?
            umount /sys/kernel/notes; exit $status""")
        self.assertEqual((result.status, result.out), (1, ""))
        self.assertIn(build_id.hex(), result.err)
        self.assertIn("ab" * 20, result.err)


class Concurrency(SystemCase):
    def test_totals_are_exact_while_a_timer_sums_and_clears(self):
        script = f"""
            global counter, array, aggregate, total, rounds
            function collect() {{
              total["counter"] += counter
              foreach (value = [parity, place] in array) total["array"] += value
              total["count"] += @count(aggregate)
              if (@count(aggregate)) total["sum"] += @sum(aggregate)
              counter = 0; delete array; delete aggregate
            }}
            probe {HIT} {{
              if (pid() != target()) next
              counter++; array[tid() % 2, cpu()] += 2; aggregate <<< 3
            }}
            probe timer.ms(10) {{ if (counter) rounds++; collect() }}
            probe end {{
              collect()
              printd(" ", total["counter"], total["array"], total["count"], total["sum"], rounds)
            }}"""
        result = self.tapvm(script, BUSY, "-c", "./calls together 100000")
        *totals, rounds = map(int, self.output(result).split())
        self.assertEqual(totals, [200000, 400000, 200000, 600000])
        self.assertGreater(rounds, 1)

    def test_a_shared_counter_gives_each_number_once_and_in_order(self):
        script = f"""global n
                     probe {HIT} {{ if (pid() == target()) printf("%d %d\\n", ++n, cpu()) }}"""
        lines = self.output(self.tapvm(script, BUSY, "-s", "2", "-c", "./calls together 5000"))
        numbers, cpus = zip(*(map(int, line.split()) for line in lines.splitlines()))
        self.assertTrue(numbers == tuple(range(1, 10001)), "numbers are missing or out of order")
        self.assertEqual(set(cpus), set(range(self.guest.target.cpus)))

    def test_lines_are_whole_and_in_the_order_of_events(self):
        # No global is shared, so no lock helps with the order.
        script = f"""probe {HIT} {{
                       if (pid() != target()) next
                       word = tid() == pid() ? "first" : "second"
                       print(word); printf(" %40s ", word); println(word) }}"""
        lines = self.output(self.tapvm(script, BUSY, "-c", "./calls in-turn 500")).splitlines()
        expected = [f"{word} {word:>40} {word}" for word in ("first", "second")] * 500
        self.assertTrue(lines == expected, "\n".join(lines[:20]))


class Output(SystemCase):
    def test_an_end_probe_prints_a_large_array_whole(self):
        script = """global squares[100000]
                    probe begin { for (i = 0; i < 100000; i++) squares[i] = i * i; exit() }
                    probe end { foreach (i+ in squares) printf("%d %d\\n", i, squares[i]) }"""
        lines = self.output(self.tapvm(script)).splitlines()
        self.assertEqual(len(lines), 100000)
        self.assertTrue(lines == [f"{i} {i * i}" for i in range(100000)], "some line is wrong")

    def test_a_line_after_a_burst_arrives_while_the_script_runs(self):
        # A burst that ends during a read must not leave the reader asleep.
        script = f'probe {HIT} {{ if (execname() == "calls") println(1) }}'
        result = self.guest.run(in_background("a", script, BUSY) + """
            lines=0
            for burst in 300 1 900 1 1500 1 2100 1 2700 1 3300 1 3900 1 4500 1; do
                ./calls alone $burst; lines=$((lines + burst)); tries=0
                until [ $(wc -l < a.out) = $lines ]; do
                    [ $((tries += 1)) -lt 300 ] || break 2
                    sleep 0.1
                done
            done
            wc -l < a.out; kill $a; wait""")
        self.assertEqual(self.output(result).strip(), "19208")

    def test_lines_seen_and_lines_dropped_add_up(self):
        script = f'probe {HIT} {{ if (execname() == "calls") printf("%s %d\\n", execname(), 42) }}'
        self.guest.write("stall", "kill -STOP $PPID; ./calls alone 60000; kill -CONT $PPID")
        result = self.tapvm(script, BUSY, "-s", "1", "-c", "sh stall")
        lines = result.out.splitlines()
        self.assertEqual(set(lines), {"calls 42"})
        dropped = re.search(r"dropped the output of (\d+) hits", result.err)
        self.assertTrue(dropped, result.err)
        self.assertEqual(len(lines) + int(dropped[1]), 60000)

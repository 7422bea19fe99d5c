# SPDX-License-Identifier: GPL-2.0-or-later
"""Probes in the kernel's most delicate code, and on code and CPUs that come and go."""

import shlex
from pathlib import Path

from tests.guest.harness.suite import needing
from tests.guest.suites.probes.fixture import FixtureCase, play
from tests.guest.suites.safety.base import skipped
from tests.guest.suites.system.base import in_background
from tools.building.fixtures import build_module

from .base import BUSY, CALL, EVERY_KIND, ONLINE, StressCase

WORK = "ls -lR /sys/class/tty /proc/self/ > /dev/null; ./calls in-turn 20; sleep 0.05"
# Every call into the kernel that a handler can make. It prints to have the reader woken.
HELPERS = """function help() {
               try {
                 n = strlen(symname(addr()) . backtrace() . pexecname()) + gettimeofday_ns()
                 n += kernel_long(pid2task(tid())) + user_long(0x400000)
               } catch (message) { n = strlen(message) }
               printf("%s", n ? "" : "?")
             }"""


class Places(StressCase, FixtureCase):
    @classmethod
    def prepare(cls, guest):
        StressCase.prepare(guest)
        FixtureCase.prepare(guest)

    def probe_all(self, source, points, helps_every):
        """The points are hit, and two globals that the handlers share stay in step."""
        self.install(source, f"""
            global a, b, hits; {HELPERS}
            probe {", ".join(points)} {{
              a[cpu()]++; b[cpu()]++
              if (hits++ % {helps_every} == 0) help()
            }}
            probe timer.profile {{ b[cpu()]++; a[cpu()]++ }}
            probe end {{ foreach (c in a) torn += a[c] != b[c]; printdln(" ", hits > 100, torn) }}
            """, *BUSY)
        result = self.run_installed(WORK)
        self.assertEqual((result.status, result.out), (0, "1 0\n"), result.err)
        return result

    def test_whole_subsystems(self):
        for files in ("kernel/locking/*.c", "kernel/sched/*.c", "mm/slub.c mm/page_alloc.c",
                      "kernel/time/*.c", "kernel/rcu/* kernel/softirq.c kernel/irq_work.c"):
            with self.subTest(files=files):
                self.probe_all("dwarf", (f'kernel.function("*@{file}").call'
                                         for file in files.split()), 997)

    def test_returns_from_locks_the_scheduler_the_allocator_and_timers(self):
        patterns = ("_raw_spin_*", "mutex_*lock", "*schedule", "finish_task_switch*",
                    "try_to_wake_up", "kmem_cache_*", "kfree", "__alloc_pages*", "hrtimer_*",
                    "tick_nohz_*", "call_rcu", "*_idle")
        self.probe_all("symbols", (f'kprobe.function("{each}").return?' for each in patterns), 997)

    def test_what_handlers_themselves_call(self):
        patterns = ("copy_from_*_nofault*", "__virt_addr_valid", "vmalloc_to_page", "sprint_symbol",
                    "kallsyms_lookup*", "unwind_*", "find_pid_ns", "pid_task", "irq_work_*",
                    "ktime_get_*_fast_ns", "vsnprintf", "strlen", "strnlen", "__rcu_read_*lock",
                    "search_exception_tables", "fixup_exception", "rethook_*")
        points = (f'kprobe.function("{each}"){suffix}?'
                  for each in patterns for suffix in ("", ".return"))
        self.assertIn("inside another handler", self.probe_all("symbols", points, 7).err)

    def test_the_modules_own_functions_are_refused(self):
        result = self.tapvm('probe kprobe.module("tapvm").function("*") { println(1) }')
        self.assertEqual((result.status, result.out), (1, ""))
        self.assertIn("part of the tracer itself", result.err)

    def test_a_probed_module_comes_and_goes(self):
        rounds = 10
        self.install("dwarf", f"""
            global n
            probe FIX.function("chain_*").call, FIX.function("chain_*").return,
                  FIX.function("loaded").call {{ n[pn()]++ }}
            probe {CALL} {{ n["kernel"] = {rounds} }}
            probe end {{ foreach (count = [name] in n) println(count) }}""")
        self.guest.check("rmmod fix")
        cycle = f"for i in $(seq {rounds}); do insmod fix.ko; {play('chain')}; rmmod fix; done"
        result = self.guest.run(self.under_load(
            f"tapvm-run -c {shlex.quote(cycle)} trace.tvm"), timeout=1200)
        self.assertEqual(self.output(result).split(), [str(rounds)] * 8)


class Cpus(StressCase):
    def test_a_cpu_comes_and_goes_under_every_kind_of_probe(self):
        self.addCleanup(self.guest.check, f"echo 1 > {ONLINE}")
        self.compile(EVERY_KIND + " probe timer.ms(100) { exit() }", *BUSY)
        late = """probe kprobe.function("cpuhp_*")?, kprobe.function("*_cpu_dying")?,
                        kprobe.function("*_dying_cpu")? { println(cpu()) }"""
        result = self.guest.run(self.under_load(
            in_background("a", EVERY_KIND + late, *BUSY) + f"""
            set -e
            for round in $(seq 10); do
                tapvm-run program.tvm > /dev/null 2>&1 & brief=$!
                echo 0 > {ONLINE}; sleep 0.$round; echo 1 > {ONLINE}
                wait $brief
            done
            kill $a; wait $a; grep -x '[01]' a.out | sort -u"""), timeout=1200)
        self.assertEqual(self.output(result), "0\n1\n")

    @needing("CONFIG_X86")
    def test_nmis_that_interrupt_a_handler_are_counted(self):
        self.guest.put(build_module(self.guest.target, Path(__file__).parent / "nmi"))
        count = 200
        busy = """global n probe kprobe.function("write_null") {
                    for (i = 0; i < 900; i++) n = n * 3 + i }"""
        for suffix in ("", ".return"):
            with self.subTest(suffix=suffix):
                self.guest.check("insmod nmi.ko")
                self.compile(f"""global n probe kprobe.module("nmi").function("nmi_sample"){suffix}
                                 {{ n++ }} probe end {{ println(n) }}""")
                self.guest.check("rmmod nmi")
                result = self.guest.run(in_background("busy", busy, *BUSY) + f"""
                    taskset 2 dd if=/dev/zero of=/dev/null bs=1 & load=$!
                    tapvm-run -c 'taskset 1 insmod nmi.ko count={count}' program.tvm
                    kill $load $busy; wait; rmmod nmi""", timeout=1200)
                self.assertGreater(skipped(result), 0)
                self.assertEqual(int(result.out) + skipped(result), count, result.err)

# SPDX-License-Identifier: GPL-2.0-or-later
"""What a kernel was built without is refused, with the name of the option that provides it."""

from tests.guest.harness.suite import needing
from tests.guest.suites.probes.fixture import FixtureCase, play
from tests.guest.suites.system.base import COUNT, HIT, SystemCase


class Lacking(SystemCase):
    def assert_refused(self, option, script, *options):
        """Nothing of the script or of its command has run."""
        with self.subTest(script=script, options=options):
            result = self.tapvm(f'probe begin {{ println("begun") }} {script}', *options)
            self.assertEqual((result.status, result.out), (1, ""), result.err)
            self.assertRegex(result.err, rf"\b{option}\b")
            self.assert_nothing_left()

    def assert_points_refused(self, option, *points):
        for point in points:
            self.assert_refused(option, f'probe {point} {{ println("hit") }}', "-c", "echo ran")

    @needing("!CONFIG_TRACEPOINTS")
    def test_tracepoints(self):
        self.assert_points_refused("CONFIG_TRACEPOINTS", 'kernel.trace("sched_switch")',
                                   'kernel.trace("*")', 'kernel.trace("sched:*")')

    @needing("!CONFIG_TRACEPOINTS")
    def test_aliases_of_tracepoints(self):
        self.assert_points_refused("CONFIG_TRACEPOINTS", "scheduler.ctxswitch", "softirq.entry",
                                   "irq_handler.entry", "signal.send", "vm.kmalloc",
                                   "workqueue.execute")

    @needing("!CONFIG_TRACEPOINTS")
    def test_system_calls(self):
        self.assert_points_refused("CONFIG_TRACEPOINTS", "syscall.read", "syscall.read.return",
                                   "syscall.*", "nd_syscall.read", "syscall_any", "process.syscall")

    @needing("!CONFIG_TRACEPOINTS")
    def test_lifetimes_of_processes(self):
        self.assert_points_refused("CONFIG_TRACEPOINTS", "process.begin", "process.end",
                                   "process.thread.begin", 'process("./calls").end')

    @needing("!CONFIG_UPROBES")
    def test_user_probes(self):
        self.assert_points_refused("CONFIG_UPROBES", 'process("./calls").function("main")',
                                   'process("./calls").function("main").return')

    @needing("!CONFIG_PERF_EVENTS")
    def test_perf_events(self):
        self.assert_points_refused("CONFIG_PERF_EVENTS", "perf.sw.cpu_clock",
                                   "perf.type(1).config(2).sample(1)")

    @needing("!CONFIG_NETFILTER")
    def test_netfilter(self):
        self.assert_points_refused("CONFIG_NETFILTER", "netfilter.ip.local_in",
                                   'netfilter.hook("NF_INET_LOCAL_IN").pf("NFPROTO_IPV4")')

    @needing("!JIT")
    def test_the_jit_is_refused_by_name_and_else_the_interpreter_runs(self):
        self.assert_refused("CONFIG_BPF_JIT", COUNT, "--engine=jit", "-c", "echo ran")
        report = self.output(self.tapvm(COUNT, "-t", "-c", "./calls alone 7"))
        self.assertRegex(report, r"(?s)\A7\n.*hits: .*engine: interpreter")

    @needing("!CONFIG_UNIX")
    def test_detaching(self):
        self.assert_refused("CONFIG_UNIX", COUNT, "-F", "-m", "away")

    @needing("!CONFIG_STACKTRACE")
    def test_a_backtrace_needs_registers(self):
        result = self.tapvm("probe timer.ms(1) { print_backtrace(); exit() }")
        self.assertEqual((result.status, result.out), (1, ""))
        self.assertRegex(result.err, r"ERROR: .*CONFIG_STACKTRACE")
        script = f"probe {HIT} {{ if (pid() == target()) print_backtrace() }}"
        self.assertIn("sys_gettimeofday", self.output(self.tapvm(script, "-c", "./calls alone 1")))


class LackingDataSymbols(FixtureCase):
    needs = ("!CONFIG_KALLSYMS_ALL",)

    def test_only_the_globals_of_a_module_are_hidden(self):
        script = """probe FIX.function("take") {
                      println(kernel_string_n(&@var("linux_banner"), 5)); println($fix_counter)
                    }"""
        result = self.trace("dwarf", script, play("structures"))
        self.assertEqual((result.status, result.out), (1, "Linux\n"))
        self.assertRegex(result.err, r"ERROR: .*CONFIG_KALLSYMS_ALL")

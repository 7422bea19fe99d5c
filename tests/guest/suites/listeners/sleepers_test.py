# SPDX-License-Identifier: GPL-2.0-or-later
"""Calls that sleep under a return probe."""

import re
import shlex

from tests.guest.harness.suite import needing
from tests.guest.suites.system.base import in_background
from tools.guests import image

from .base import SLEEP, SLEEPER, ListenerCase

CROWD = 3000
RELOAD = f"rmmod tapvm; insmod {image.MODULE}"
OWN_ID = "@entry(tid()) == tid()"
OWN_TEXT = "@entry(sprint(tid())) == sprint(tid())"
# One for each way in which a return is awaited.
RETURNS = (f"probe {SLEEP}.return {{ n += returnval() + @entry(tid()) }}",
           f"probe {SLEEP}.return {{ n += strlen(@entry(execname())) }}",
           "probe syscall.read.return { n += retval + @entry(tid()) }")
# The system call's function ends with a jump to this one, which gets a kretprobe.
TAIL_CALLED = 'kprobe.function("ksys_read").return'


class CrowdCase(ListenerCase):
    def assert_all_return(self, point, check):
        script = f"""global n probe {point} {{ if ({SLEEPER} && {check}) n++ }}
                     probe end {{ println(n) }}"""
        result = self.tapvm(script, "-c", f"./sleepers {CROWD}", timeout=1200)
        self.assertEqual(self.output(result), f"{CROWD}\n")


class Crowds(CrowdCase):
    def test_a_kernel_function(self):
        self.assert_all_return(f"{SLEEP}.return", f"{OWN_ID} && returnval() == 1")


class MoreCrowds(CrowdCase):
    full_only = True

    def test_a_kernel_function_that_saves_a_string(self):
        self.assert_all_return(f"{SLEEP}.return", OWN_TEXT)

    @needing("CONFIG_TRACEPOINTS")
    def test_a_system_call(self):
        self.assert_all_return("syscall.read.return", f"{OWN_ID} && retval == 1")

    @needing("CONFIG_TRACEPOINTS")
    def test_any_system_call(self):
        self.assert_all_return("syscall_any.return", f'name == "read" && {OWN_ID} && retval == 1')

    @needing("CONFIG_UPROBES")
    def test_a_programs_function(self):
        self.assert_all_return('process("./sleepers").function("doze").return',
                               f"{OWN_ID} && returnval() == 101")


class Endings(ListenerCase):
    needs = ("CONFIG_TRACEPOINTS",)

    def while_asleep(self, script, commands):
        """Ends the script, and runs the commands, while calls sleep under its probes."""
        self.guest.write("ending", f"set -e; kill $1; while [ -e /proc/$1/fd/0 ]; do sleep 0.1; "
                                   f"done; {commands}")
        return self.output(self.guest.run(
            in_background("tracer", f"global n {script} probe end {{ println(n) }}")
            + './sleepers 20 "sh ending $tracer" && wait $tracer'))

    def test_the_module_unloads_before_the_calls_return(self):
        for script in RETURNS:
            with self.subTest(script):
                self.while_asleep(script, RELOAD)

    @needing("CONFIG_X86")
    def test_it_unloads_under_a_kretprobe_on_a_tail_call(self):
        self.while_asleep(f"{RETURNS[2]} probe {TAIL_CALLED} {{ n += strlen(@entry(execname())) }}",
                          RELOAD)

    @needing("CONFIG_X86", "CONFIG_FUNCTION_GRAPH_TRACER")
    def test_it_unloads_under_the_graph_tracer_on_a_tail_call(self):
        self.guest.check("cd /sys/kernel/tracing && echo ksys_read > set_ftrace_filter && "
                         "echo function_graph > current_tracer")
        self.addCleanup(self.guest.check, "cd /sys/kernel/tracing && echo nop > current_tracer && "
                                          "echo > set_ftrace_filter")
        self.while_asleep(RETURNS[2], RELOAD)

    def test_a_later_script_sees_none_of_an_earlier_ones_returns(self):
        later = f"""global n probe {SLEEP}.return {{ if ({SLEEPER}) n++ }}
                    probe end {{ println(n) }}"""
        self.while_asleep(RETURNS[0], in_background("later", later) + "echo $later > later.pid")
        result = self.guest.run("""./sleepers 3; later=$(cat later.pid); kill $later
                                   until [ -s later.out ]; do sleep 0.1; done; cat later.out
                                   while [ -e /proc/$later/fd/0 ]; do sleep 0.1; done""")
        self.assertEqual(self.output(result), "3\n")


class Backtraces(ListenerCase):
    targets = ("x86",)
    needs = ("CONFIG_STACKTRACE",)
    SHOW = shlex.join(["./sleepers", "1", "cat /proc/$SLEEPER/stack"])

    def frames(self, text):
        return re.findall(r"\] (\w+)[\w.]*\+0x\w+/0x\w+$", text, re.MULTILINE)

    @needing("CONFIG_HAVE_RETHOOK")  # An older kernel's own stop at any return probe.
    def test_the_kernels_own_show_every_caller(self):
        untraced = self.frames(self.guest.check(self.SHOW).out)
        self.assertIn("vfs_read", untraced)
        self.guest.write("show", self.SHOW)
        for script in (*RETURNS, 'probe kprobe.function("vfs_read").return, '
                                 'kprobe.function("ksys_read").return { n++ }'):
            with self.subTest(script):
                result = self.tapvm(f"global n {script}", "-c", "sh show")
                self.assertEqual(self.frames(self.output(result)), untraced)

    def test_a_tail_call_returns_to_its_true_caller(self):
        script = f"""probe {TAIL_CALLED} {{
                       if (@entry(execname()) != "sleeper") next
                       println(caller()); print_backtrace()
                     }}"""
        plain, wrapped = (self.output(self.tapvm(each, "-w", "-c", "./sleepers 1"))
                          for each in (script, script + "probe syscall.read.return { }"))
        self.assertIn("do_syscall_64", plain)
        self.assertEqual(wrapped, plain)

    def test_a_scripts_are_the_same_under_return_probes(self):
        script = f"probe {SLEEP} {{ if ({SLEEPER}) print_backtrace() }}"
        above = ('global n probe kprobe.function("vfs_read").return, syscall.read.return { n++ } '
                 'probe end { if (!n) println("no returns") }')
        plain, wrapped = (self.output(self.tapvm(each, "-c", "./sleepers 1"))
                          for each in (script, script + above))
        self.assertIn("do_syscall_64", plain)
        self.assertEqual(wrapped, plain)

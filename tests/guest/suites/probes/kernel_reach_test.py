# SPDX-License-Identifier: GPL-2.0-or-later
"""Numbered tracepoints, systems without debug information, other tasks' stacks and source lines."""

import re
import shlex
import tempfile
from pathlib import Path

from tests.guest.harness.compiling import on_host
from tests.guest.harness.suite import GuestCase, needing
from tools.common.host import run


class Tracepoints(GuestCase):
    needs = ("CONFIG_TRACEPOINTS",)

    def test_arguments_by_number(self):
        script = """
            probe kernel.tracepoint("sched_process_exec") {
                if (pid() == target())
                    printdln("|", pp(), $$name, $$system, $arg1->pid == pid(), $arg2 == pid())
            }"""
        self.assertEqual(self.output(self.tapvm(script, "-c", "/bin/true")),
                         'kernel.tracepoint("sched_process_exec")|sched_process_exec||1|1\n')

    def test_systems_are_known_without_debug_information(self):
        mounts = self.guest.check("cat /proc/mounts").out
        listed = self.output(self.guest.run("tapvm --facts=symbols -l 'kernel.trace(\"irq:*\")'"))
        names = re.findall(r'"irq:(\w+)"', listed)
        self.assertEqual(len(names), len(listed.splitlines()))
        self.assertLessEqual({"irq_handler_entry", "softirq_entry"}, set(names))
        self.assertNotIn("irq_work_entry", names)
        script = """global n
            probe kernel.trace("softirq_entry") { if (!n++) println($$system); exit() }"""
        self.assertEqual(self.output(self.tapvm(script, "--facts=symbols")), "irq\n")
        self.assertEqual(self.guest.check("cat /proc/mounts").out, mounts)

    @needing("CONFIG_TRACING")
    def test_ftrace_gets_a_line_for_each_call(self):
        self.guest.check("mkdir tracing; mount -t tracefs none tracing; echo > tracing/trace")
        self.addCleanup(self.guest.check, "umount tracing; rmdir tracing")
        self.output(self.tapvm('probe oneshot { ftrace("100%s sure"); ftrace("and more\\n") }'))
        self.assertRegex(self.guest.check("cat tracing/trace").out, r" 100%s sure\n.* and more\n$")

    def test_a_bare_name_is_sought_among_every_kind(self):
        listed = self.output(self.guest.run("tapvm -l '*process_fork'; tapvm -l vfs_read"))
        self.assertRegex(listed, r'(?m)^kernel.trace\("sched:sched_process_fork"\)$')
        self.assertRegex(listed, r'(?m)^kernel.function\("vfs_read(@.*)?"\)$')


class OtherStacks(GuestCase):
    def test_a_sleeping_task_has_its_stack_in_any_probe(self):
        pid = self.guest.check("sleep 1000 > /dev/null 2>&1 & echo $!; sleep 1").out.strip()
        self.addCleanup(self.guest.check, f"kill {pid}")
        script = f"""global walked
            probe begin {{ select_stacks({pid}); walked = backtrace() }}
            probe kernel.function("vfs_read") {{
                if (pid() != target()) next
                own = backtrace()
                printdln(" ", task_backtrace(pid2task({pid})) == walked, backtrace() == own,
                         task_backtrace(task_current()) == own)
                print_syms(task_backtrace(pid2task({pid})))
                exit()
            }}"""
        self.output(self.tapvm(script, "-c", "head -n 1 /proc/version", "-o", "out"))
        text = self.guest.check("cat out; rm out").out
        self.assertRegex(text, r"(?s)^1 1 1\n.*nanosleep")

    @needing("CONFIG_TRACEPOINTS")
    def test_a_task_that_is_being_woken_is_marked_as_cut(self):
        script = """global n probe kernel.trace("sched_wakeup") {
            if ($p != task_current() && !n++) { println(task_backtrace($p)); exit() } }"""
        self.assertEqual(self.output(self.tapvm(script, "-c", "sleep 1")), "... \n")


class WithoutDwarf(GuestCase):
    def test_an_address_stands_for_its_line(self):
        script = 'probe oneshot { printdln(" ", symfileline(16), symfile(16), symline(16)) }'
        result = self.tapvm(script, "--facts=symbols")
        self.assertEqual((result.status, result.out), (0, "0x10 0x10 0x10\n"))
        self.assertEqual(result.err.count("only the kernel's DWARF has its source lines"), 1)


class FromDwarf(GuestCase):
    targets = ("workstation",)

    def traced(self, script, command):
        with tempfile.TemporaryDirectory() as directory:
            self.output(on_host("-r", self.kernel.tree, "--facts=dwarf", "-p4", "-m", "trace", "-e",
                                script, directory=directory))
            self.guest.put(Path(directory) / "trace.tvm")
        self.addCleanup(self.guest.check, "rm trace.tvm")
        return self.output(self.guest.run(f"tapvm-run -c {shlex.quote(command)} trace.tvm"))

    def test_a_callee_is_hit_only_from_its_caller(self):
        script = """global ways
            probe kernel.function("vfs_write").callee("rw_verify_area") {
                if (pid() == target() && $count == 77) ways["callee", $read_write]++
            }
            probe kernel.function("rw_verify_area") {
                if (pid() == target() && $count == 77) ways["any", $read_write]++
            }
            probe end { printdln(" ", ways["callee", 0], ways["callee", 1], ways["any", 0]) }"""
        command = "dd if=/dev/zero of=/dev/null bs=77 count=3 status=none"
        self.assertEqual(self.traced(script, command), "0 3 3\n")

    def test_source_lines_are_those_of_addr2line(self):
        script = """probe kernel.function("vfs_read").call {
            if (pid() != target()) next
            printdln(" ", symdata(stack(1) - 1), symfileline(stack(1) - 1), symfile(addr()),
                     symline(stack(1) - 1), symfileline(16))
            print_backtrace_fileline()
            exit()
        }"""
        first, *frames = self.traced(script, "head -c 0 /proc/version").splitlines()
        name, offset, place, own, line, unknown = re.fullmatch(
            r"(\S+)\+(\w+)/\w+ \[kernel\] (\S+) (\S+) (\S+) (\S+)", first).groups()
        image = self.kernel.tree / "vmlinux"
        start = re.search(rf"(?m)^(\w+) [tT] {re.escape(name)}$", run("nm", "-p", image))[1]
        expected = run("addr2line", "-e", image, hex(int(start, 16) + int(offset, 16))).split()[0]
        self.assertTrue(expected.endswith(place), (expected, place))
        self.assertTrue(own.endswith("fs/read_write.c"), own)
        self.assertEqual((line, unknown), (place.split(":")[1], "0x10"))
        self.assertTrue(frames[1].endswith(f"[kernel] at {place}"), frames)

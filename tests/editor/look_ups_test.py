# SPDX-License-Identifier: GPL-2.0-or-later
"""Searching, describing and hints, for the x86 guest's kernel. Give it the build directory."""

import subprocess
import sys
import unittest
from pathlib import Path

from tools.common.targets import TARGETS
from tools.kernels.kernel import kernel_of

TAPVM = Path(sys.argv.pop(1)).resolve() / "bin/tapvm"


def tapvm(*arguments):
    return subprocess.run([TAPVM, "-r", kernel_of(TARGETS["x86"]).tree, "--facts=btf", *arguments],
                          stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)


class LookUps(unittest.TestCase):
    def lines(self, *arguments):
        done = tapvm(*arguments)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return done.stdout.splitlines()

    def refusal(self, *arguments):
        done = tapvm(*arguments)
        self.assertEqual((done.returncode, done.stdout), (1, ""))
        return done.stderr

    def test_a_name_is_sought_among_every_kind(self):
        self.assertEqual(self.lines("-l", "vfs_read"), ['kernel.function("vfs_read")'])
        self.assertIn("$file:struct file*", self.lines("-L", "vfs_read")[0])
        self.assertLessEqual({"syscall.openat", "vfs.open", 'kernel.function("do_sys_openat2")'},
                             set(self.lines("-l", "*open*")))
        self.assertIn('kernel.trace("sched_switch")', self.lines("-l", "sched_sw*"))
        self.assertRegex(self.lines("-l", "getopt_long", "-c", "/bin/ls")[0], r"library.*libc\.so")

    def test_what_is_listed_can_be_probed(self):
        points = self.lines("-l", "*openat*")
        self.lines("-w", "-p2", "-e", f"probe {', '.join(points)} {{ exit() }}")

    def test_a_probe_point_is_not_searched_for(self):
        self.assertEqual(self.lines("-l", "end"), ["end"])
        self.assertIn("did you mean 'begin'?", self.refusal("-l", "begni"))
        self.assertLessEqual({"end", "syscall.sendto"}, set(self.lines("-l", "*end*")))
        self.assertIn("'vfs_read'", self.refusal("-l", "vfs_reed"))
        self.assertIn("-L 'struct task_struct'", self.refusal("-L", "task_struct"))

    def test_members(self):
        self.assertEqual(self.lines("-L", "struct path"), [
            "struct path: 16 bytes", "     0  mnt:struct vfsmount*",
            "     8  dentry:struct dentry*"])
        self.assertIn("     4  len:u32", self.lines("-L", "struct qstr const*"))
        self.assertIn("     3  PIDTYPE_SID", self.lines("-L", "enum pid_type"))
        self.assertIn("    12  doff:__u16 (bits 4 to 7)",
                      self.lines("-L", "struct tcphdr"))
        self.assertIn("fuse_conn", self.lines("-L", "struct fuse_conn fuse")[0])
        self.assertIn('no type "struct nothing"', self.refusal("-L", "struct nothing"))

    def test_descriptions(self):
        self.assertEqual(self.lines("--describe", "pid"),
                         ["function pid:long()", "    The process id."])
        self.assertIn("function user_long:long(address:long)", self.lines("--describe", "user_l*"))
        self.assertIn("function umodbuildid:string(address:long)",
                      self.lines("--describe", "Build ID"))
        self.assertIn("probe vfs.read", self.lines("--describe", "vfs.read"))
        self.assertIn("did you mean 'execname'", self.refusal("--describe", "execnmae"))

    def test_hints(self):
        read = 'probe kernel.function("vfs_read")'
        for script, hint in (
                (read + ' { printf("%s", $buf) }', "kernel_string() reads it"),
                (read + ' { printf("%s", $file->f_path->dentry->d_iname) }',
                 "kernel_string() reads it"),
                (read + " { if (pid == 1) exit() }", "write pid()"),
                (read + ' { if (comm == "a") exit() }', "write execname()"),
                (read + ".return { if (retval) exit() }", "write $return"),
                (read + " { if (arg2) exit() }", "long_arg(3)"),
                (read + " { println(args->count) }", "write $NAME"),
                (read + " { println(str(1)) }", "user_string() or kernel_string()"),
                (read + " /pid == 1/ { exit() }", "if (!(FILTER)) next"),
                (read + " { @x = hist($count) }", "print(@hist_log(NAME))"),
                (read + " { @[comm] = count() }", "NAME++"),
                ("kprobe:vfs_read { }", "write " + read),
                ("probe kretprobe:vfs_read { }", f"write {read}.return"),
                ("tracepoint:syscalls:sys_exit_read { }", "write probe syscall.read.return"),
                ("uprobe:/bin/sh:main { }", 'process("/bin/sh").function("main")'),
                ("interval:s:1 { }", "write probe timer.s(1)"),
                ("BEGIN { }", "write probe begin")):
            self.assertIn(hint, tapvm("-p2", "-e", script).stderr, script)
        self.assertNotIn("bpftrace", self.refusal("-p2", "-e", "probe begin { x = 3 * / 2 }"))


if __name__ == "__main__":
    unittest.main()

# SPDX-License-Identifier: GPL-2.0-or-later
"""tapvm --remote, from this machine to an x86 guest and an N800, over OpenSSH and dropbear."""

import json
import os
import signal
import subprocess

from tests.guest.harness.suite import GuestCase
from tests.guest.suites.remote.rack import Rack
from tests.guest.suites.system.base import HERE
from tests.guest.suites.targets.base import HOME, JAIL, SERVICE, UPGRADE, TargetCase
from tools.building import product
from tools.building.fixtures import build_program
from tools.guests.guest import Guest
from tools.kernels.kernel import kernel_of

BOTH = ("--remote", "x86", "--remote", "root@n800")
# calls.c makes this call as often as it is told.
COUNT = """global n
           probe syscall.gettimeofday { if (pid() == target()) n++ }
           probe end { printf("%s %d %d %s\\n", remote_uri(), n,
                              %( arch == "arm" %? 32 %: 64 %), @1) }"""
WAITS = """probe syscall.sync { println("sync") }
           probe timer.ms(200) { if (!said++) println("up") } global said
           probe end { println("down") }"""
RELEASED = "until [ $(cat /sys/module/tapvm/refcnt) = 0 ]; do sleep 0.2; done"


class RackCase(GuestCase):
    targets = ("workstation",)
    bare = True

    def setUp(self):
        self.board = self.enterContext(Guest("n800", bare=True))
        self.board.check("rm $(which tapvm)")
        self.rack = self.enterContext(Rack())
        for guest in (self.guest, self.board):
            guest.put(build_program(guest.target, HERE / "calls.c"))
            self.rack.add(guest)
        self.pc = self.guest.target.name

    def start(self, *arguments):
        arguments = [self.pc if word == "x86" else word for word in arguments]
        process = self.enterContext(subprocess.Popen(
            [self.rack.tapvm, "--remote-timeout=300", *arguments], env=self.rack.environment,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
            start_new_session=True, cwd=self.rack.directory))
        self.addCleanup(process.kill)
        return process

    def remote(self, *arguments, status=0):
        process = self.start(*arguments)
        out, err = process.communicate(timeout=900)
        self.assertEqual(process.returncode, status, err)
        return out, err


class Containers(RackCase, TargetCase):
    full_only = True

    def setUp(self):
        TargetCase.setUp(self)
        self.rack = self.enterContext(Rack())
        self.rack.add(self.guest)
        self.pc = self.guest.target.name

    def test_the_files_of_a_jailed_and_upgraded_process(self):
        self.guest.check(f"mkdir -p {JAIL}/work && cp -a {HOME} {JAIL}/work/")
        pid = TargetCase.start(self, f"jail={JAIL} workers=1")
        self.guest.check(f"{UPGRADE}; rm {JAIL}{SERVICE}")
        points = ['process.function("serve")', 'process.library("libwork").function("hidden")',
                  f'process("{HOME}/lib/libwork.so.1").function("work")',
                  f'process({pid}).library("libplugin").function("plug")']
        script = f"{self.counter(points)} {self.driver()}"
        out, _ = self.remote("--remote", "x86", "--name", "service", "-e", script)
        self.assertEqual(out.split(), ["10", "10", "10", "5"])


class TwoArchitectures(RackCase):
    def test_one_command_traces_both_and_ends_on_both(self):
        text = "$(reboot) `x`; '\"*"
        out, err = self.remote(*BOTH, "--remote", "unplugged", "--remote-prefix", "-e", COUNT,
                               "-c", "/work/calls alone 23", text, status=1)
        self.assertEqual(sorted(out.splitlines()),
                         [f"0: {self.pc} 23 64 {text}", f"1: root@n800 23 32 {text}"])
        self.assertRegex(err, r"\A2: ssh: .*refused\nERROR: unplugged: ssh could not log in\n"
                              r"  hint: .*\n\Z")

        # One link is cut, and Ctrl-C then goes to the whole group, as from a terminal.
        process = self.start(*BOTH, "--remote-prefix=host", "-e", WAITS)
        self.assertEqual({process.stdout.readline() for _ in range(2)},
                         {f"{self.pc}: up\n", "root@n800: up\n"})
        self.rack.ports[self.pc].cut()
        self.rack.on(self.pc, RELEASED)
        os.killpg(process.pid, signal.SIGINT)
        self.assertEqual(process.stdout.read(), "root@n800: down\n")
        self.assertIn(f"ERROR: {self.pc}: the link was lost", process.stderr.read())
        self.assertEqual(process.wait(), 1)
        self.rack.on("n800", RELEASED)


class KernelsOfDevices(RackCase):
    full_only = True
    READS = """probe kernel.function("vfs_read") {
                 if (pid() == target() && $count == 4321) println(remote_id(), $file->f_pos) }"""
    DD = ("-c", "dd if=/work/calls of=/dev/null bs=4321 count=2 status=none")

    def assert_reads(self, *options):
        out, err = self.remote("-v", *BOTH, *options, "-e", self.READS, *self.DD)
        self.assertEqual(sorted(out.split()), ["00", "04321", "10", "14321"])
        self.assertEqual(err.count("Compiling for Linux"), 2)
        return err

    def test_facts_come_from_each_device_or_from_this_machine(self):
        board = kernel_of(self.board.target)
        out, err = self.remote(*BOTH, "-e", self.READS, *self.DD, status=1)
        self.assertEqual(out.split(), ["00", "04321"])
        self.assertIn(f"root@n800:/lib/modules/{board.release}/tapvm.index", err)
        self.assertIn("ERROR: root@n800: the script does not compile", err)

        err = self.assert_reads("-r", str(board.tree), "-r", str(self.kernel.tree))
        self.assertIn(f"DWARF ({board.tree}/vmlinux)", err)

        with self.rack.ports["n800"].busy:
            self.board.put(product.index(self.board.target))
        self.rack.on("n800", "mkdir -p /lib/modules/$(uname -r); mv tapvm.index /lib/modules/*/")
        err = self.assert_reads()
        self.assertIn(f"BTF ({self.pc}:/sys/kernel/btf/vmlinux)", err)
        self.assertIn(f"(root@n800:/lib/modules/{board.release}/tapvm.index)", err)

    def test_programs_native_code_and_the_check(self):
        out, _ = self.remote(*BOTH, "-c", "/work/calls alone 1", "-e", """
            probe process("/work/calls").function("main") { println(remote_id(), int_arg(1)) }""")
        self.assertEqual(sorted(out.split()), ["03", "13"])

        out, _ = self.remote("--remote", "n800", "-r", str(kernel_of(self.board.target).tree),
                             "-g", "-e", "probe oneshot { println(%{ sizeof(long) %}) }")
        self.assertEqual(out, "4\n")

        out, _ = self.remote(*BOTH, "--check", "--format=json")
        found = {(row["host"], row["name"]): row["ok"] for row in map(json.loads, out.splitlines())}
        self.assertEqual([found[host, name] for host in (self.pc, "root@n800")
                          for name in ("module", "btf", "CONFIG_KPROBES")],
                         [True, True, True, True, False, True])

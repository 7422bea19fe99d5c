# SPDX-License-Identifier: GPL-2.0-or-later
"""Whom -x, --cgroup and --name choose."""

import shlex
import tempfile
from pathlib import Path

from tests.guest.harness.compiling import on_host
from tests.guest.harness.suite import needing

from .base import CALLS, CGROUPS, GETPPID, HOME, LATER, SERVICE, UPGRADE, TargetCase

IS_TARGET = "probe syscall.getppid { if (pid() == target()) n[0]++ }"
POINTS = (GETPPID, IS_TARGET, 'process.function("serve")',
          'process.library("libc").function("getppid")')


class ByPid(TargetCase):
    def test_the_workers_that_exist_are_covered(self):
        master = self.start("workers=2")
        self.start()
        self.assertEqual(self.counts(POINTS, "-x", master), [15, CALLS, 15, 15])

    def test_it_may_be_repeated(self):
        first, second, _ = self.start("workers=1"), self.start(), self.start()
        self.assertEqual(self.counts(POINTS, "-x", first, "-x", second), [15, 10, 15, 15])

    def test_the_report_names_each_member(self):
        master = self.start("idle=2")
        lines = self.output(self.tapvm("probe oneshot { target_set_report() }", "-x", master))
        parents = [line.split()[0] for line in lines.splitlines()[1:]]
        self.assertEqual((len(parents), parents[1:]), (3, [master, master]))

    def test_the_tracer_is_no_target_of_the_shell_that_starts_it(self):
        script = "probe oneshot { println(target_set_pid(target()), target_set_pid(stp_pid())) }"
        self.assertEqual(self.output(self.guest.run(f"tapvm -x $$ -e '{script}'; true")), "10\n")

    def test_a_thread_stands_for_its_process(self):
        pid = self.start("headless")
        thread = self.guest.check("cat run/0/thread").out.strip()
        result = self.trace(self.counter(POINTS), "-x", thread)
        self.assertEqual((result.status, result.out), (0, "5 5 5 5 "), result.err)
        self.assertEqual(result.err,
                         f"{thread} is a thread of process {pid}, which is the target.\n")

    @needing("CONFIG_CHECKPOINT_RESTORE", "CONFIG_PID_NS")
    def test_a_process_that_takes_over_the_id_is_not_probed(self):
        pid = self.guest.check(
            f"cd run; {SERVICE} > /dev/null 2>&1 & "
            "until [ -e ready ]; do sleep 0.05; done; echo $!").out.strip()
        self.addCleanup(self.guest.run, f"[ {SERVICE} -ef /proc/{pid}/exe ] && kill {pid}")
        again = (f"kill {pid}; while [ -d /proc/{pid} ]; do sleep 0.05; done; "
                 "mkdir run/later; cd run/later; touch go; "
                 f"echo {int(pid) - 1} > /proc/sys/kernel/ns_last_pid; {SERVICE} & "
                 "until [ -e done ]; do sleep 0.05; done; echo $! > ../heir; kill $!; wait")
        points = (f'process({pid}).function("serve")', f"process({pid}).begin",
                  f"process({pid}).end", f'process("{SERVICE}").function("serve")')
        self.assertEqual(self.counts(points, command=again), [0, 1, 1, CALLS])
        self.assertEqual(self.guest.check("cat run/heir").out.strip(), pid)

    def test_a_process_that_does_not_exist_is_refused(self):
        result = self.guest.run("tapvm --example opens -x 32000 -T 1")
        self.assertEqual((result.status, result.out), (1, ""))
        self.assertIn("there is no process 32000", result.err)


class ManyDescendants(TargetCase):
    targets = ("workstation",)
    full_only = True

    def test_there_is_no_cap(self):
        master = self.start("idle=4200 workers=1")
        self.assertEqual(self.counts([GETPPID], "-x", master), [10])


class NativeCode(TargetCase):
    full_only = True

    def test_target_is_each_of_several(self):
        with tempfile.TemporaryDirectory() as folder:
            self.output(on_host("-r", self.kernel.tree, "-p4", "-m", "several", "--native", "-e",
                                f"{self.counter([IS_TARGET])} {self.driver()}", directory=folder))
            self.guest.put(Path(folder) / "several.tvm")
        self.start("workers=1")
        result = self.guest.run("tapvm-run --engine=native --name service several.tvm")
        self.assertEqual(self.output(result), "10 ")


class ByName(TargetCase):
    def test_those_that_run_and_those_that_start(self):
        self.guest.check(f"ln {SERVICE} {HOME}/bin/bystander")
        self.start("workers=1")
        self.start("headless")
        self.start(program=f"{HOME}/bin/bystander")
        events = ("process.begin", "process.end")
        counts = self.counts((*POINTS, *events), "--name", "service",
                             command=LATER.format(":", SERVICE))
        self.assertEqual(counts, [20, 20, 20, 20, 4, 2])

    def test_one_that_starts_after_an_upgrade(self):
        self.start()
        self.guest.check(UPGRADE)
        counts = self.counts(POINTS, "--name", "service", command=LATER.format(":", SERVICE))
        self.assertEqual(counts, [10] * 4)

    def test_one_that_takes_the_name(self):
        self.start("rename=reborn")
        self.start()
        points = (GETPPID, f'process("{SERVICE}").function("serve")')
        self.assertEqual(self.counts(points, "--name", "reborn"), [CALLS, CALLS])

    def test_a_name_that_the_kernel_cuts(self):
        for name, arguments in (("a-very-long-name-one", ""),
                                ("a-very-long-name-two", "workers=1")):
            self.guest.check(f"cp {SERVICE} {HOME}/bin/{name}")
            self.start(arguments, program=f"{HOME}/bin/{name}")
        self.assertEqual(self.counts(POINTS, "--name", "a-very-long-name-one"), [CALLS] * 4)

    def test_the_toolbox(self):
        self.guest.check(f"ln {SERVICE} {HOME}/bin/bystander")
        pid = self.start()
        self.start(program=f"{HOME}/bin/bystander")
        options = shlex.join([*self.facts, "--name", "service", "-E", self.driver()])
        text = self.output(self.guest.run(f"tapvm --example opens {options}"))
        (row,) = (line.split() for line in text.splitlines()[1:])
        self.assertEqual((row[1], row[-1].strip('"')), (pid, "done"))

    def test_a_script_that_never_asks_is_told_so(self):
        result = self.tapvm("probe oneshot { println(1) }", "--name", "service")
        self.assertEqual((result.status, result.out), (0, "1\n"))
        self.assertIn("covers the whole machine", result.err)

    @needing("JIT")
    def test_each_engine_agrees(self):
        for engine in ("interpreter", "jit"):
            self.start("workers=1")
            self.assertEqual(self.counts([IS_TARGET], "--name=service", f"--engine={engine}"), [10])
            self.stop()


class ByCgroup(TargetCase):
    needs = ("CONFIG_UPROBES", "CONFIG_CGROUPS")

    def setUp(self):
        super().setUp()
        self.mount_cgroups("web/inner", "webby")

    @staticmethod
    def enter(group):
        return f"echo 0 > {CGROUPS}/{group}/cgroup.procs"

    def test_members_and_those_that_join_start_or_leave(self):
        self.start("workers=1", before=self.enter("web/inner"))
        self.start(f"join={CGROUPS}/web/cgroup.procs")
        self.start(f"join={CGROUPS}/webby/cgroup.procs", before=self.enter("web"))
        self.start(before=self.enter("webby"))
        counts = self.counts(POINTS, "--cgroup", f"{CGROUPS}/web",
                             command=LATER.format(self.enter("web"), SERVICE))
        self.assertEqual(counts, [20] * 4)

    def test_a_cgroup_that_is_made_again(self):
        again = f"rmdir {CGROUPS}/webby; mkdir {CGROUPS}/webby; "
        self.assertEqual(self.counts([GETPPID], "--cgroup", "/webby",
                                     command=again + LATER.format(self.enter("webby"), SERVICE)),
                         [CALLS])

    def test_one_that_does_not_exist_is_refused(self):
        result = self.tapvm("probe oneshot { println(target()) }", "--cgroup", "absent")
        self.assertEqual(result.status, 1)
        self.assertIn(f"there is no cgroup v2 at {CGROUPS}/absent", result.err)

    def test_the_functions(self):
        pid = self.start(before=self.enter("web/inner"))
        inode = self.guest.check(f"stat -c %i {CGROUPS}/web/inner").out.strip()
        script = """probe syscall.getppid { if (pid() == target() && !seen++) {
                      task = task_current()
                      printdln(" ", cgroup_path(), cgroup_id(), task_cgroup_path(pid2task(1)),
                               task_in_cgroup(task, "/web"), task_in_cgroup(task, "/we"),
                               task_in_cgroup(task, "/")) } } global seen"""
        self.assertEqual(self.output(self.trace(script, "-x", pid)),
                         f"/web/inner {inode} / 1 0 1\n")


class Namespaces(TargetCase):
    def test_ids_are_ours_by_default(self):
        script = """probe oneshot { printdln(" ", ns_pid() == pid(), ns_uid(), ns_egid(),
                                             task_ns_euid(task_current())) }"""
        self.assertEqual(self.output(self.tapvm(script, *self.facts)), "1 0 0 0\n")


class ContainersNamespaces(TargetCase):
    targets = ("workstation",)  # busybox's unshare maps no ids.

    @needing("CONFIG_USER_NS", "CONFIG_PID_NS")
    def test_ids_as_a_container_sees_them(self):
        outer = self.start(program=f"unshare -pf --kill-child --map-user=7 --map-group=8 {SERVICE}")
        inner = self.guest.check("pidof service").out.strip()
        script = """probe syscall.getppid { if (target_set_pid(pid()) && !seen++)
                      printdln(" ", pid(), ns_pid(), ns_tid(), ns_ppid(), ns_uid(), ns_euid(),
                               ns_gid(), ns_egid(), task_ns_uid(task_current()),
                               task_ns_pid(pid2task(1))) } global seen"""
        self.assertEqual(self.output(self.trace(script, "-x", outer, "--target-namespaces", inner)),
                         f"{inner} 1 1 0 7 7 8 8 7 0\n")

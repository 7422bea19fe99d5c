# SPDX-License-Identifier: GPL-2.0-or-later
"""A probe is on the file that its process has mapped, whatever has that name here or now."""

import shlex

from tests.guest.harness.suite import needing

from .base import CALLS, HOME, JAIL, LATER, SERVICE, UPGRADE, TargetCase

WORK = f"{HOME}/lib/libwork.so.1"
STACK = """probe process.library("libwork").function("work") {
             if (!seen++) print_ubacktrace_brief() } global seen"""

# 110 is getppid on x86-64.
OF_PROGRAM = (f'process("{SERVICE}").library("libc").function("getppid")',
              f'process("{SERVICE}").function("serve")', f'process("{SERVICE}").begin',
              f'probe process("{SERVICE}").syscall {{ if ($syscall == 110) n[0]++ }}')


def points_for(pid):
    """Each way to name a function of the process."""
    return ['process.function("serve")', 'process("service").function("serve")',
            f'process("{SERVICE}").function("serve")', f'process({pid}).function("serve")',
            f'process("/proc/{pid}/exe").function("serve")',
            f'process("/proc/{pid}/root{SERVICE}").function("serve")',
            f'process("{HOME}/bin/serv*").function("serve")',
            'process.library("libc").function("getppid")',
            'process.library("libwork.so.1").function("work")',
            f'process({pid}).library("libplugin").function("plug")',
            f'process({pid}).library("{WORK}").function("work")',
            f'process("{WORK}").function("work")',
            f'process("/proc/{pid}/root{WORK}").function("work")',
            f'process("{SERVICE}").library("libwork").function("work")']


class MappedFiles(TargetCase):
    def make_jail(self):
        self.guest.check(f"mkdir -p {JAIL}/work && cp -a {HOME} {JAIL}/work/")

    def expect_all_calls(self, pid, *more):
        points = [*points_for(pid), *more]
        self.assertEqual(dict(zip(points, self.counts(points, "-x", pid))),
                         dict.fromkeys(points, CALLS))

    def test_a_jail_whose_paths_lead_to_other_builds_here(self):
        self.make_jail()
        pid = self.start(f"jail={JAIL}")
        self.guest.check(UPGRADE)
        self.expect_all_calls(pid, 'process.library("libwork").function("hidden")')

    def test_a_jail_whose_paths_lead_nowhere_here_with_no_target(self):
        self.make_jail()
        pid = self.start(f"jail={JAIL} headless")
        self.guest.check(f"rm -r {HOME}")
        points = [point for point in points_for(pid) if pid in point]
        self.assertEqual(self.counts([*points, f"process({pid}).begin"]),
                         [CALLS] * len(points) + [1])

    def test_after_an_upgrade_and_the_exit_of_the_first_thread(self):
        pid = self.start("headless")
        self.guest.check(f"{UPGRADE}; rm lib/*.debug")
        self.expect_all_calls(pid)

    def test_a_library_whose_new_version_has_another_name(self):
        pid = self.start()
        self.guest.check(f"rm {SERVICE} {WORK}*; cp {HOME}/other/libwork.so.1.0 {WORK}.1; "
                         f"ln -s libwork.so.1.1 {WORK}")
        self.expect_all_calls(pid)

    def test_stacks_in_a_jail(self):
        self.make_jail()
        self.guest.check(f"cp -a {HOME} kept")
        self.addCleanup(self.guest.check, "rm -r kept")
        for options in (["--ldd"], ["-d", f"{HOME}/lib/libc.so.6"]):
            pid = self.start(f"jail={JAIL}")
            self.guest.check(f"rm {HOME}/lib/libc.so.6; {UPGRADE}")
            frames = self.output(self.trace(STACK, "-x", pid, *options))
            self.assertRegex(frames, r"(?s)\A *work\+.* serve\+.* main\+.* __libc_start_main\+")
            self.stop()
            self.guest.check(f"rm -r {HOME}; cp -a kept {HOME}")

    def test_a_stored_script_finds_the_files_of_its_target(self):
        self.make_jail()
        points = [f'process("{SERVICE}").function("serve")',
                  f'process("{SERVICE}").library("libwork").function("work")']
        script = shlex.quote(f"{self.counter(points)} {self.driver()}")
        self.guest.check(f"tapvm -p4 -m stored -e {script}")
        pid = self.start(f"jail={JAIL}")
        self.assertEqual(self.output(self.guest.run(f"tapvm-run -x {pid} stored.tvm")), "5 5 ")

    def test_a_stored_script_refuses_copies_that_it_would_miss(self):
        self.make_jail()
        first, second = self.start(), self.start(f"jail={JAIL}")
        for point in OF_PROGRAM[:3]:
            self.guest.check(f"tapvm -p4 -m stored -e {shlex.quote(self.counter([point]))}")
            result = self.guest.run(f"tapvm-run -T 1 -x {first} -x {second} stored.tvm")
            self.assertEqual((result.status, result.out), (1, ""), point)
            self.assertRegex(result.err, f"several copies of {HOME}/.* process {second}\n")

    def test_a_link_to_itself_in_a_jail_is_not_followed_here(self):
        self.make_jail()
        pid = self.start(f"jail={JAIL}")
        other = f"{HOME}/other/service"
        self.guest.check(f"ln -sf {other} {JAIL}{other}")
        for options in ([], ["-x", pid]):
            result = self.tapvm(f'probe process("/proc/{pid}/root{other}").function("serve") '
                                "{ exit() }", "-T", "1", *options)
            self.assertEqual(result.status, 1, result.err)
            self.assertIn("no program", result.err)

    def test_two_jails_of_one_name(self):
        self.make_jail()
        self.start(f"jail={JAIL}")
        self.guest.check(UPGRADE)
        self.start("workers=1")
        points = ('process.function("serve")', 'process.library("libwork").function("work")',
                  f'process("{SERVICE}").library("libplugin.so").function("plug")')
        self.assertEqual(self.counts(points, "--name", "service"), [15] * 3)


class Overlays(TargetCase):
    targets = ("workstation",)

    def mount_overlay(self, name):
        top = f"{JAIL}/{name}"
        self.guest.check(
            f"mkdir -p {JAIL}/image/work {top}/upper {top}/scratch {top}/root && "
            f"cp -an {HOME} {JAIL}/image/work/ && mount -t overlay none {top}/root "
            f"-o lowerdir={JAIL}/image,upperdir={top}/upper,workdir={top}/scratch")
        self.addCleanup(self.guest.check, f"umount -l {top}/root")
        return f"{top}/root"

    def start_in_overlay(self, name):
        return self.start(f"jail={self.mount_overlay(name)}")

    def test_a_container_that_starts_later(self):
        self.start_in_overlay("a")
        later = LATER.format(":", f"{SERVICE} jail={self.mount_overlay('b')}")
        # It starts as this machine's copy, which a warning says.
        result = self.trace(self.counter(OF_PROGRAM), "--name", "service", command=later)
        self.assertEqual((result.status, result.out), (0, "10 10 2 10 "))

    def test_events_in_containers_of_one_image_are_each_counted_once(self):
        self.start_in_overlay("a")
        self.start_in_overlay("b")
        self.assertEqual(self.counts(OF_PROGRAM, "--name", "service"), [10, 10, 2, 10])

    def test_a_stored_script_covers_containers_of_one_image(self):
        script = shlex.quote(f"{self.counter(OF_PROGRAM)} {self.driver()}")
        self.guest.check(f"tapvm -p4 -m stored {shlex.join(self.facts)} -e {script}")
        self.start_in_overlay("a")
        self.start_in_overlay("b")
        self.assertEqual(self.output(self.guest.run("tapvm-run --name service stored.tvm")),
                         "10 10 2 10 ")

    def test_containers_of_one_image_are_each_counted_once(self):
        self.start_in_overlay("a")
        self.start_in_overlay("b")
        points = ('process.function("serve")', 'process.library("libc").function("getppid")',
                  f'process("{SERVICE}").library("libwork").function("work")')
        self.assertEqual(self.counts(points, "--name", "service"), [10] * 3)

    def test_files_that_were_copied_up(self):
        pid = self.start_in_overlay("a")
        self.guest.check(f"cd {JAIL}/a/root; chmod 700 .{SERVICE}; touch .{WORK}.0")
        points = points_for(pid)
        self.assertEqual(self.counts(points, "-x", pid), [CALLS] * len(points))

    def test_a_file_that_was_overwritten_is_refused(self):
        pid = self.start_in_overlay("a")
        self.guest.check(f"cat {HOME}/other/libplugin.so > {JAIL}/a/root{HOME}/lib/libplugin.so")
        result = self.tapvm('probe process.library("libplugin").function("plug") { exit() }',
                            "-x", pid)
        self.assertEqual(result.status, 1)
        self.assertIn("has been overwritten in its overlay", result.err)


class Reports(TargetCase):
    def test_a_file_that_the_target_never_loads(self):
        pid = self.start()
        other = f'process("{HOME}/other/service").function("serve")'
        result = self.trace(self.counter([other, f"{other}?", 'process.function("main")']),
                            "-x", pid)
        self.assertEqual((result.status, result.out), (0, "0 0 0 "))
        self.assertRegex(result.err, r"\AWARNING: probe .*other/service.* was never placed: no "
                                     r"target was seen to load /work/service/other/service\n.*\n\Z")

    def test_events_of_a_program_that_no_target_runs(self):
        pid = self.start()
        other = f'process("{HOME}/other/service")'
        points = [f"{other}.syscall", f"{other}.begin", f"{other}.end", f"{other}.thread.end?",
                  f'process("{SERVICE}").thread.end']
        for options in (["-x", pid], ["--name", "service"]):
            result = self.trace(self.counter(points), *options)
            self.assertEqual((result.status, result.out), (0, "0 0 0 0 0 "))
            self.assertEqual(
                [line for line in result.err.splitlines() if line.startswith("WARNING")],
                [f"WARNING: probe {point} never fired: no target was seen to run "
                 f"{HOME}/other/service" for point in points[:3]])

    def test_a_copy_that_comes_and_goes_during_the_trace(self):
        self.guest.check(f"mkdir -p {JAIL}/work && cp -a {HOME} {JAIL}/work/")
        self.start()
        later = LATER.format(":", f"{JAIL}{SERVICE}")
        for point in ('process.function("serve")', f'process("{SERVICE}").syscall'):
            result = self.trace(self.counter([point]), "--name", "service", command=later)
            self.assertIn(f"missed a process that ran another copy of {SERVICE}\n", result.err)

    def test_a_file_that_was_replaced_under_a_process_that_is_no_target(self):
        point = f'process("{WORK}").function("work")'
        self.start()
        self.assertEqual(self.counts([point]), [CALLS])
        self.guest.check(UPGRADE)
        result = self.trace(self.counter([point]))
        self.assertEqual((result.status, result.out), (0, "0 "))
        self.assertIn(f"missed a process that ran another copy of {WORK}", result.err)

    def test_a_beginning_that_is_slept_through_is_counted(self):
        pid = self.start()
        self.guest.check("touch run/0/go; until [ -e run/0/done ]; do sleep 0.05; done")
        result = self.trace(self.counter(["process.begin"]), "-x", pid)
        self.assertEqual((result.status, result.out), (0, "0 "))
        self.assertIn("1 beginning not seen, as the task made no system call", result.err)

    def test_a_target_that_sleeps_throughout_is_no_cause_for_a_warning(self):
        pid = self.start()
        self.guest.check("touch run/0/go; until [ -e run/0/done ]; do sleep 0.05; done")
        self.assertEqual(self.counts([f'process("{SERVICE}").syscall'], "-x", pid), [0])

    @needing("CONFIG_X86")
    def test_an_instruction_that_is_refused_before_any_process_has_it(self):
        result = self.tapvm(f'probe process("{SERVICE}").function("unsteppable") {{ exit() }}',
                            "-T", "1")
        self.assertEqual(result.status, 1)
        self.assertIn("is not attached: the kernel cannot step over", result.err)

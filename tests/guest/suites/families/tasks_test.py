# SPDX-License-Identifier: GPL-2.0-or-later
"""The functions on tasks, and what the families need from debug information."""

from .base import FamilyCase

BLOCK = ("ioblock", "ioblock_trace", "ioscheduler", "ioscheduler_trace")
TARGET_SET = """
    probe kprocess.exit { if (execname() == "known") println(target_set_pid(pid())) }
    probe end { println(target_set_pid(1)) }"""


class Tasks(FamilyCase):
    def test_limits_and_other_small_facts(self):
        limits = ("cpu fsize data stack core rss nproc nofile memlock as locks sigpending msgqueue "
                  "nice rtprio rttime").split()
        sizes = " && ".join(f"proc_mem_{kind}_pid(pid()) == proc_mem_{kind}()"
                            for kind in ("size", "rss", "shr", "txt", "data", "string"))
        word = 4 if self.guest.target.architecture.kernel == "arm" else 8
        self.expect("""
            probe dw_kprocess.create, tp_kprocess.create {
              if (pid() == target())
                printdln(" ", pn(), new_pid == new_tid, task_pid(task_parent(task)) == pid())
            }
            probe kprocess.exit {
              if (!@known) next
              t = task_current()
              printdln(" ", LIMITS)
              printdln(" ", "status", WIFEXITED(code), WEXITSTATUS(code))
              printdln(" ", "words", arch_bytes(), uarch_bytes(), probing_32bit_app())
              printdln(" ", "older", SIZES, task_utime_tid(tid()) == task_utime(),
                       task_stime_tid(tid()) == task_stime(), cpuid() == cpu(), sa_handler(1))
              printdln(" ", "pointers", rcu_dereference(t) == t,
                       container_of_task_rcu(&@task(t)->rcu) == t,
                       get_sigset(&@task(t)->blocked), @type_member_defined("task_struct", se),
                       @type_member_defined("task_struct", in_execve),
                       @type_member_defined("struct task_struct", no_such))
            }""".replace("LIMITS", ", ".join(f"task_rlimit_{limit}(t)" for limit in limits))
                    .replace("SIZES", sizes), "./known limits; true",
                    "dw_kprocess.create 1 1", "tp_kprocess.create 1 1", "status 1 5",
                    " ".join("800" if limit == "nofile" else f"{number}000000"
                             for number, limit in enumerate(limits, 1)),
                    f"words {word} {word} {int(word == 4)}", "older 1 1 1 1 ignored",
                    "pointers 1 1 512 1 1 0")

    def test_properties(self):
        lines = self.trace("""
            probe kprocess.exit {
              if (execname() != "known") next
              t = task_current()
              printdln(" ", "memory", proc_mem_size(), proc_mem_rss(), proc_mem_shr(),
                       proc_mem_txt(), proc_mem_data(pid()), proc_mem_rss(2))
              printdln(" ", "time", cputime_to_msecs(task_utime() + task_stime(tid())) >= 10,
                       task_utime(1 << 30), task_start_time(tid()) > task_start_time(1))
              printdln(" ", "ids", task_uid(t), task_euid(t), task_gid(t), task_egid(t),
                       is_myproc(), task_pid(task_parent(t)) == target(),
                       ns_pid() == pid(), ns_sid() == sid())
              printdln(" ", "running", task_prio(t), task_nice(t), task_state(t),
                       task_cpu(t) == cpu(), pid2task(pid()) == t, pid2execname(2),
                       pid2task(1 << 30))
              printdln(" ", "files", task_open_file_handles(t), task_max_file_handles(t),
                       task_rlimit_nofile(t), task_rlimit(t, "RLIMIT_CPU"), task_fd_lookup(t, 99),
                       task_fd_lookup(t, -1), fullpath_struct_file(t, task_fd_lookup(t, 100))
                         =~ "^pipe:.[0-9]+.$")
              printdln(" ", "paths", fullpath_struct_path(task_cwd_path(t)),
                       fullpath_struct_file(t, current_exe_file()),
                       fullpath_struct_file(t, task_fd_lookup(t, 5))
                         == sprintf("/proc/%d/statm", pid()))
              printdln("|", "words", cmdline_args(1, 3, ","), cmdline_arg(4), cmdline_arg(5),
                       env_var("WORD"), env_var("WOR"), strlen(cmdline_arg(2)))
              printdln(" ", "family", pstrace(t) =~ "^ known.[0-9]+. sh.[0-9]+. tapvm-run",
                       task_ancestry(t, 0) =~ "^swapper.*=>tapvm-run=>sh=>known$")
            }""", "cd /dev; LONG=$(seq 500) WORD=value /work/known properties '' 'a b' last; true")
        facts = dict(line.split(maxsplit=1) for line in lines if not line.startswith("words"))
        statm = next(line for line in lines if line[0].isdigit()).split()
        size, resident, shared, text, data, of_kernel = map(int, facts["memory"].split())
        self.assertEqual((size, text, data, of_kernel),
                         (int(statm[0]), int(statm[3]), int(statm[5]), 0))
        # The kernel batches these two.
        self.assertAlmostEqual(resident, int(statm[1]), delta=64)
        self.assertAlmostEqual(shared, int(statm[2]), delta=64)
        self.assertGreater(resident, shared)
        del facts["memory"], facts[statm[0]]
        # Linux 5.10 gives the table of descriptors a kilobyte at least.
        is_old_and_narrow = self.kernel.version < (6,) and self.guest.target.architecture.bits == 32
        table = 256 if is_old_and_narrow else 128
        self.assertEqual(facts, {
            "time": "1 0 1", "ids": "13 14 11 12 0 1 1 1", "running": "27 7 0 1 1 kthreadd 0",
            "files": f"7 {table} 123 -1 0 0 1", "paths": "/dev /work/known 1", "family": "1 1"})
        self.assertIn("words|properties,,a b|last||value||0", lines)

    def test_target_set_with_and_without_types(self):
        for options in ((), ("--facts=symbols",)):
            with self.subTest(options=options):
                lines = self.trace(TARGET_SET, "sh -c './known processes; true'; true", *options)
                self.assertEqual(lines, ["1", "1", "0"])

    def test_unused_variables_need_no_debug_information(self):
        families = ("vm", "kprocess", "process", "signal", "scheduler", "vfs", "irq_handler",
                    "softirq", "workqueue", *(BLOCK if self.kernel.has("CONFIG_BLOCK") else ()),
                    *(("scsi",) if self.kernel.has("CONFIG_SCSI") else ()))
        points = ", ".join(f"{family}.**" for family in families)
        if self.kernel.has("CONFIG_LTO_CLANG"):  # There signal.wakeup must read a lock.
            points = points.replace("signal.**", ", ".join(f"signal.{c}**" for c in "cdfhps"))
        listing = self.output(self.on_host("--facts=symbols", "-p3", "-e",
                                           f'probe {points} {{ println("hit") }}'))
        self.assertNotRegex(listing, r"\bload|read_kernel")
        self.assertIn("hit", self.trace('probe vfs.read { println("hit"); exit() }',
                                        "read -r line < /proc/version", "--facts=symbols"))

    def test_used_variable_says_what_is_missing(self):
        result = self.on_host("--facts=symbols", "-p2", "-e",
                              "probe scheduler.cpu_on { println(task_prev); exit() }")
        self.assertEqual((result.status, result.err.count("error:")), (1, 1))
        self.assertIn("needs debug information", result.err)

    def test_a_huge_argument_is_cut_within_the_budget(self):
        result = self.tapvm("""probe syscall.exit_group {
                                 if (pid() == target())
                                   printdln(" ", strlen(cmdline_str()), strlen(cmdline_arg(3)))
                               }""", *self.quick_facts, "-DMAXSTRINGLEN=200",
                            "-c", 'sh -c : "$(printf %0120000d 0)"')
        self.assertEqual((result.status, result.out), (0, "199 199\n"), result.err)

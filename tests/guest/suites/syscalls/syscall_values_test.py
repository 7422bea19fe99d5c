# SPDX-License-Identifier: GPL-2.0-or-later
"""The variables of system call probes, for calls that workload.c is known to make."""

import re

from tests.guest.harness.suite import needing

from .base import MINE, SyscallCase

FAR = 0x123456789
# A probe point, the values to print, and lines that must be among what it prints.
KNOWN = [
    ("syscall.openat", "dfd, dfd_str, filename, mode, $dfd, $mode, $filename == filename_uaddr",
     [r'-100 AT_FDCWD "a \"b\"\n" 416 -100 416 1']),
    ("syscall.openat", "filename, filename_unquoted, flags & 3, argstr",
     ["0x8 <unreadable at 0x8> 1 AT_FDCWD, 0x8, O_WRONLY|O_DIRECT"]),
    ("nd_syscall.mkdir", "name, pathname_unquoted, argstr, user_string(pointer_arg(1)), $pathname$",
     ['mkdir /tmp/sys "/tmp/sys", 0750 /tmp/sys "/tmp/sys"']),
    ("tp_syscall.write", "buf_str, count, $count, uint_arg(3)", [r'"hello\n" 6 6 6']),
    ("syscall.pread", "name, count, offset, $pos", [f"pread64 5 {FAR} {FAR}"]),
    ("syscall.pwrite64", "fd, argstr", [f'-1 -1, "xy", 2, {FAR}']),
    ("syscall.preadv", "count, offset", [f"1 {FAR}"]),
    ("syscall.ftruncate", "fd, length", [f"-1 {FAR}"]),
    ("syscall.fallocate", "mode_str, offset, len, longlong_arg(3)",
     [f"FALLOC_FL_KEEP_SIZE|FALLOC_FL_PUNCH_HOLE {FAR} {FAR + 1} {FAR}"]),
    ("syscall.fadvise64", "offset, len, advice_str", [f"{FAR} 7 POSIX_FADV_DONTNEED"]),
    ("syscall.sync_file_range", "offset, nbytes, flags_str", [f"{FAR} 9 SYNC_FILE_RANGE_WRITE"]),
    ("syscall.readahead", "offset, count", [f"{FAR} 11"]),
    ("syscall.lseek", "offset, whence_str, long_arg(2)", ["-2 SEEK_END -2"]),
    ("syscall.fchown", "owner, group, $$parms =~ \"^fd=0x. user=0xf+ group=0x5$\"", ["-1 5 1"]),
    ("syscall.pipe", "name, flag_str", ["pipe2 O_NONBLOCK"]),
    ("syscall.mmap2", "length, prot_str, flags_str, fd, offset, pgoffset, $len",
     ["4096 PROT_READ MAP_SHARED 99 12288 3 4096"]),
    ("syscall.connect", "name, sockfd, uaddr_af, uaddr_ip, uaddr_ip_port, argstr",
     ["connect -1 AF_INET 127.0.0.1 4242 -1, {AF_INET, 127.0.0.1, 4242}, 16",
      'connect -2 AF_UNIX   -2, {AF_UNIX, "/tmp/nobody"}, 110']),
    ("syscall.bind", "uaddr_ip, uaddr_ip_port, uaddr_ipv6_scope_id",
     ["0000:0000:0000:0000:0000:0000:0000:0001 80 3"]),
    ("syscall.sendto", "argstr",
     ['-1, "ping", 4, MSG_DONTWAIT|MSG_NOSIGNAL, {AF_INET, 127.0.0.1, 4242}, 16']),
    ("syscall.msgrcv", "msqid, msgsz, msgtyp, msgflg_str", ["-1 4 6 IPC_NOWAIT|MSG_NOERROR"]),
    ("syscall.{semop,semtimedop}", "semid, nsops, user_short(sops_uaddr + 2)", ["-1 1 1"]),
    ("syscall.kill", "pid == pid(), sig, sig_name", ["1 10 SIGUSR1"]),
    ("syscall.rt_sigprocmask", "how_str, set_str", ["SIG_BLOCK [SIGINT|SIGTERM]"]),
    ("syscall.clock_nanosleep", "clk_id_str, req_str", ["CLOCK_REALTIME [0.000001500]"]),
    ("syscall.futex", 'op, str_replace(argstr, sprintf("%p", futex_uaddr), "A")',
     ["129 A, FUTEX_WAKE_PRIVATE, 1", "0 A, FUTEX_WAIT, 1, [0.000001500]"]),
    ("syscall.prctl", "name, option_str, syscall_name(syscall_nr), syscall_num(name) == syscall_nr",
     ["prctl PR_GET_DUMPABLE prctl 1"]),
    ("syscall.openat.return", "name, retval, retstr, $return, returnval(), returnstr(1), $dfd",
     ["openat -2 -2 (ENOENT) -2 -2 -2 (ENOENT) -100"]),
    ("syscall.mkdir.return", "retval, user_string(@entry($pathname)), int_arg(2)",
     ["0 /tmp/sys 488"]),
    ("syscall.mmap2.return", 'retval > 0, retstr == sprintf("%p", retval), $len', ["1 1 8192"]),
    ("syscall.umask.return", "retstr", ["022"]),
    ("syscall.rt_sigreturn.return", "name", ["rt_sigreturn"]),
    ("syscall_any", "name, syscall_name(syscall_nr), int_arg(1)", ["umask umask 23"]),
    ("syscall_any.return", "name, retval", ["pwrite64 -9", "rt_sigreturn 0"]),
]


class Values(SyscallCase):
    def test_known_calls(self):
        script = "".join(f'probe {point}? {{ {MINE}; printdln(" ", {number}, {values}) }}\n'
                         for number, (point, values, _) in enumerate(KNOWN))
        for abi in self.abis():
            lines = self.trace(script, f"{abi}/workload varied")
            for number, (point, _, expected) in enumerate(KNOWN):
                if "mkdir" in point and abi == "native" and self.has_only_new_calls:
                    continue  # It has only mkdirat.
                seen = [line.partition(" ")[2] for line in lines if line.split()[0] == str(number)]
                for line in expected:
                    with self.subTest(abi=abi, point=point):
                        self.assertIn(line, seen)

    def test_one_prctl_is_one_line(self):
        script = "probe syscall.prctl { if (pid() == target()) println(name) }"
        for abi in self.abis():
            self.assertEqual(self.trace(script, f"{abi}/workload varied"), ["prctl"])

    def test_each_call_is_one_hit_under_any_names(self):
        script = f"""
            global any, wild, both
            probe syscall_any {{ {MINE}; any++ }}
            probe syscall.* {{ {MINE}; wild++ }}
            probe syscall.pipe, syscall.pipe2, syscall.compat_pipe2? {{ {MINE}; both++ }}
            probe end {{ printdln(" ", any > 80, any - wild, both) }}"""
        for abi in self.abis():
            self.assertEqual(self.trace(script, f"{abi}/workload varied"), ["1 0 1"])

    def test_a_global_counter_is_not_an_argument(self):
        script = f"""
            global count, fd
            probe syscall.write {{ {MINE}; count++; fd[name] = 1 }}
            probe end {{ printdln(" ", count, fd["write"]) }}"""
        self.assertEqual(self.trace(script, "native/workload varied"), ["1 1"])

    def test_fork_and_exec_return_once_and_as_themselves(self):
        script = f"""
            probe syscall.clone.return, syscall.fork.return? {{
              {MINE}; println("forked ", retval > 0)
            }}
            probe syscall.execveat {{ println(argstr) }}
            probe syscall.execveat.return {{ printdln(" ", name, retstr, $fd, @entry(execname())) }}
            probe syscall.exit_group {{ {MINE}; println("exit ", status) }}"""
        for old in self.abis():
            for new in self.abis():
                lines = self.trace(script, f"{old}/workload exec {new}/workload")
                self.assertCountEqual(lines, [
                    "forked 1", "exit 3", "execveat 0 -100 workload", "exit 0",
                    f'AT_FDCWD, "{new}/workload", ["{new}/workload", "two words"], '
                    "[/* 2 vars */], 0x0"])

    @needing("CONFIG_SECCOMP_FILTER")
    def test_a_call_that_seccomp_refuses_has_a_return_but_no_entry(self):
        script = f"""probe syscall.getpgid {{ {MINE}; println("entry") }}
                     probe syscall.getpgid.return, syscall.getppid.return {{
                       {MINE}; printdln(" ", name, retval < 0 ? retval : 0)
                     }}"""
        for abi in self.abis():
            self.assertEqual(self.trace(script, f"{abi}/workload refused"),
                             ["entry", "getpgid 0", "getpgid -77", "getppid 0"])

    def test_entry_values_belong_to_their_thread(self):
        script = f"""
            global marks[4000], slept, wrong
            probe syscall.getpgid.return {{
              {MINE}; marks[@entry($pid)]++; wrong += @entry($pid) != $pid
            }}
            probe syscall.*.return {{
              {MINE}
              wrong += @entry(sprint(tid())) != sprint(tid()) || @entry(int_arg(1)) != int_arg(1) &&
                       name != "execve"
              slept += name == "futex"
            }}
            probe end {{
              foreach (mark in marks) once += marks[mark] == 1
              printdln(" ", once, wrong, slept >= 1000)
            }}"""
        result = self.tapvm(script, "-DMAXACTION=10000", "-c", "native/workload threads")
        self.assertEqual(self.output(result), "2000 0 1\n")

    def test_an_argument_that_no_call_has(self):
        result = self.tapvm("probe syscall.umask { println(int_arg(7)) }",
                            "-c", "native/workload varied")
        self.assertEqual(result.status, 1)
        self.assertRegex(result.err, re.escape("no argument 7: a system call has at most 6"))


class Structures(SyscallCase):
    bare = False

    def test_a_parameter_leads_into_user_memory(self):
        script = f"""
            probe syscall.clock_nanosleep {{ {MINE}; println($rqtp->tv_nsec) }}
            probe syscall.connect.return {{ {MINE}; println($uservaddr->sa_family) }}"""
        for abi in self.abis():
            self.assertEqual(self.trace(script, f"{abi}/workload varied"), ["2", "1", "1500"])

# SPDX-License-Identifier: GPL-2.0-or-later
"""The options and reports of tapvm and tapvm-run that only a real kernel can show."""

import re
import shlex

from tests.guest.harness.suite import GuestCase, needing

# Hit once for each write to /dev/null, which only calls() makes.
POINT = 'kprobe.function("write_null")'
COUNTER = f'global n probe {POINT} {{ println(n++) }} probe end {{ println("down") }}'
AWAIT = "await() { until grep -qs \"$1\" $2; do sleep 0.1; done; }\n"


def calls(count):
    return f"dd if=/dev/zero of=/dev/null bs=1 count={count} status=none"


def lines(count):
    return "".join(f"{number}\n" for number in range(count))


class CommandCase(GuestCase):
    def sh(self, commands, script=""):
        """Runs commands in an empty directory, with the script in $S."""
        return self.guest.run(f"cd $(mktemp -d); S={shlex.quote(script)}\n{AWAIT}{commands}")

    def number(self, pattern, text):
        self.assertRegex(text, pattern)
        return int(re.search(pattern, text)[1])


class Output(CommandCase):
    def test_timing_counts_every_hit_of_the_command(self):
        report = self.output(self.tapvm(f"probe {POINT} {{ }}", "-w", "-t", "-c", calls(123)))
        self.assertRegex(report, r'write_null"\), .*hits: 123, nsecs: \d+min/\d+avg/\d+max')

    def test_probes_see_nothing_of_the_command_before_its_exec(self):
        script = """global seen
            probe kernel.function("vfs_read"), kernel.function("vfs_write"),
                  kernel.function("do_sys_poll"), kernel.function("bprm_execve") {
                if (pid() == target() && !seen++) println(ppfunc())
            }"""
        self.assertEqual(self.output(self.tapvm(script, "-c", "true")), "bprm_execve\n")

    def test_printed_and_dropped_hits_add_up(self):
        result = self.sh(
            f"tapvm -s 1 -DSTP_NO_OVERLOAD -e \"$S\" -c '{calls(20000)}; echo done >mark' |"
            "{ await done mark; wc -l; }",
            f'probe {POINT} {{ printf("%s\\n", sprintf("%200d", pid())) }}')
        dropped = self.number(r"dropped the output of (\d+) hits", result.err)
        self.assertEqual(int(result.out) + dropped, 20000)

    @needing("CONFIG_UNIX")
    def test_own_writes_are_traced_only_on_request(self):
        script = """global n
            probe begin { println("up") }
            probe kernel.function("vfs_write") { if (execname() == "tapvm") n++ }
            probe timer.ms(100) { println("tick") }
            probe end { println(n > 0) }"""
        for options, expected in (("", "0\n"), ("--trace-loader", "1\n"), ("-F -m own", "0\n")):
            result = self.sh(f"tapvm {options} -T 1 -o f -e \"$S\" >pid; await '^[01]$' f;"
                             "tail -n 1 f", script)
            self.assertEqual(self.output(result), expected, options)


class TwoCpus(CommandCase):
    needs = ("CONFIG_SMP",)

    def test_files_of_two_cpus_merge_in_order(self):
        both = f"taskset 1 {calls(3000)} & taskset 2 {calls(3000)}; wait"
        result = self.sh(f"tapvm -b -o t -e \"$S\" -c '{both}' && tapvm-run --merge t_0 t_1 &&"
                         "tapvm-run -w --merge t_1 2>lack | grep -c '[0-9]'", COUNTER)
        self.assertEqual(self.output(result), lines(6000) + "down\n3000\n")

    def test_too_many_lock_time_outs_end_the_script(self):
        result = self.sh(
            f"taskset 1 {calls(10**9)} & first=$!; taskset 2 {calls(10**9)} & second=$!\n"
            "tapvm -g -DMAXSKIPPED=2 -DMAXTRYLOCK=1 -DTRYLOCKDELAY=1 -DSTP_NO_OVERLOAD -T 60 "
            '-e "$S"; status=$?; kill $first $second; exit $status',
            f"global n probe {POINT} {{ n = n * 3 + 1; mdelay(1); n = n * 3 }}")
        self.assertEqual(result.status, 1)
        self.assertIn("ERROR: Skipped too many probes", result.err)
        self.assertIn("a lock on a global was not had in time", result.err)


class Detached(CommandCase):
    needs = ("CONFIG_UNIX",)

    def test_hits_are_kept_while_nobody_is_attached(self):
        result = self.sh(f"""
            tapvm -F -m kept -e "$S" && {calls(10)}
            tapvm-run -A kept >first & await 9 first; kill -QUIT $!; wait $! || exit
            {calls(10)}
            tapvm-run -A kept >second & await 19 second; kill -INT $!; wait $! || exit
            cat first second""", COUNTER)
        self.assertEqual((result.status, result.out), (0, lines(20) + "down\n"), result.err)

    def test_quit_detaches_and_removing_frees_the_module(self):
        result = self.sh("""
            tapvm -v -m quit -e "$S" 2>log & await 'starting run' log; kill -QUIT $!; wait $!
            grep -c write_null /sys/kernel/debug/kprobes/list
            tapvm-run -d quit 2>log
            grep -c write_null /sys/kernel/debug/kprobes/list
            until grep -qx 0 /sys/module/tapvm/refcnt; do sleep 0.1; done""", COUNTER)
        self.assertEqual(self.output(result), "1\n0\n")

    def test_a_daemon_writes_its_file(self):
        result = self.sh(f"""
            tapvm -p4 -m daemon -e "$S" >name && pid=$(tapvm-run -D -o f daemon.tvm n=5)
            {calls(2)}; kill $pid; await down f; cat f""", COUNTER)
        self.assertEqual(self.output(result), "5\n6\ndown\n")


class Limits(CommandCase):
    NAPS = "for i in 1 2 3 4 5 6; do sleep 3 & done; wait"
    RETURNS = 'probe kernel.function("hrtimer_nanosleep").return.maxactive(1) { println("back") }'

    def test_missed_returns_are_reported_by_probe(self):
        result = self.tapvm(self.RETURNS, "-c", self.NAPS)
        missed = self.number(r"hrtimer_nanosleep.*: (\d+) returns missed", result.err)
        self.assertEqual((result.status, result.out.count("back") + missed), (0, 6))

    def test_overload_ends_the_script_unless_turned_off(self):
        script = "probe timer.ms(10) { mdelay(1) }"  # A tenth of a CPU, however fast that is.
        options = ("-g", "-DSTP_OVERLOAD_THRESHOLD=10000000")
        result = self.tapvm(script, *options, "-T", "60")
        self.assertEqual(result.status, 1)
        self.assertIn("handlers took over 1% of a CPU", result.err)
        self.assertEqual(self.tapvm(script, *options, "-DSTP_NO_OVERLOAD", "-T", "3").status, 0)

    def test_a_limit_that_the_module_lowers_is_reported(self):
        result = self.tapvm("probe oneshot { println(1) }", "-DMAXACTION=2000000000")
        self.assertEqual((result.status, result.out), (0, "1\n"))
        self.assertIn("MAXACTION is lowered from 2000000000 to 1000000", result.err)


class Starting(CommandCase):
    @needing("CONFIG_PERF_EVENTS")
    def test_a_refused_probe_is_named_and_alone_is_an_error(self):
        refused = 'probe perf.type(1).config(999) { println("hit") }'
        result = self.tapvm(refused, "-c", "echo ran")
        self.assertEqual((result.status, result.out), (1, ""))
        self.assertIn("none of the script's probes could be attached", result.err)
        result = self.tapvm(f"{refused} {COUNTER}", "-c", calls(2))
        self.assertEqual((result.status, result.out), (0, "0\n1\ndown\n"))
        self.assertRegex(result.err, r"^WARNING: probe perf.* is not attached: ")

    def test_a_missing_module_is_named_and_an_installed_one_is_loaded(self):
        result = self.sh("""
            rmmod tapvm; mv /sbin/modprobe /sbin/modprobe.aside 2>log; tapvm -e "$S"; echo $?
            mkdir bin; printf '#!/bin/sh\\nexec insmod /opt/tapvm/$1.ko\\n' >bin/modprobe
            chmod +x bin/modprobe; PATH=$PWD/bin:$PATH tapvm -e "$S"
            mv /sbin/modprobe.aside /sbin/modprobe 2>log
            [ -e /dev/tapvm ] || insmod /opt/tapvm/tapvm.ko""", "probe oneshot { println(7) }")
        self.assertEqual(result.out, "1\n7\n", result.err)
        self.assertRegex(result.err, r"(?s)^ERROR: the tapvm kernel module is not loaded.*insmod")


class ManyProbes(CommandCase):
    full_only = True

    def test_an_interrupt_while_attaching_runs_the_end_probes(self):
        result = self.sh(
            'tapvm -e "$S" >out & await up out; kill -INT $!; wait $! && cat out &&'
            "wc -l </sys/kernel/debug/kprobes/list",
            'probe begin { println("up") } probe kernel.function("*_show").call { println(1) }'
            'probe end { println("down") }')
        self.assertEqual((result.status, result.out), (0, "up\ndown\n0\n"), result.err)

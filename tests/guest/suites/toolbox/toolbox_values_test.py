# SPDX-License-Identifier: GPL-2.0-or-later
"""What each script of the toolbox reports of a workload whose behaviour is known.

A time lies between what the workload slept or spun, and what it measured around that.
"""

import re
import shlex

from tests.guest.harness.suite import needing

from .base import DISK, NAP_US, NASTY, ToolboxCase


class Events:
    def test_opens(self):
        report = self.tool("opens", scene="opens")
        results = [f'3 "{NASTY}"', '4 "/proc/version"', '-2 (ENOENT) "/no/such"',
                   "-14 (EFAULT) 0x10"]
        if not self.has_only_new_calls:
            results += ['-20 (ENOTDIR) "/proc/version/x"', '-21 (EISDIR) "/"']
        self.assertEqual(report.events(), [f"{report.facts['pid']} {NASTY} {r}" for r in results])

    def test_opens_of_every_process_that_fail(self):
        start = 'probe begin { system(sprintf("./scenes alone opens; kill -INT %d", stp_pid())) }'
        report = self.report(
            self.guest.run(f"tapvm --example opens -G failed=1 -o report -E {shlex.quote(start)}"))
        self.assertEqual([event.split()[2] for event in report.events()][:2], ["-2", "-14"])

    def test_execs(self):
        report = self.tool("execs", "-Gmax_args=1000", scene="execs")
        facts = report.facts
        self.assertEqual([" ".join(row[1:]) for row in report.rows('"nothing"|missing')], [
            f'{facts["few"]} {facts["pid"]} {NASTY} "first" "alone" "nothing" "two words" "" '
            f'"{NASTY}"',
            f'{facts["many"]} {facts["pid"]} scenes "many" "alone" "nothing"'
            + ' "x"' * 97 + " ...",
            f'{facts["long"]} {facts["pid"]} scenes "long" "alone" "nothing" "{"y" * 195}"... ...'])

    def test_exits(self):
        report = self.tool("exits", scene="exits")
        facts = report.facts
        rows = report.rows(rf"^ *\S+ +\d+ +{facts['pid']} ")
        self.assertEqual([(int(row[1]), row[3], " ".join(row[5:])) for row in rows],
                         [(facts["napper"], NASTY, "status 0"),
                          (facts["threads"], NASTY, "status 3"),
                          (facts["leaderless"], NASTY, "status 5"),
                          (facts["killed"], NASTY, "SIGKILL")])
        for row in rows[0], rows[2]:
            self.between(NAP_US // 1000, row[4], facts["took_us"] // 1000)

    def test_exits_that_fail(self):
        report = self.tool("exits", "-Gfailed=1", scene="exits")
        self.assertEqual([event.split()[-1] for event in report.events()], ["3", "5", "SIGKILL"])

    def test_one_signal(self):
        report = self.tool("signals", "-Gonly=14", scene="signals")
        self.assertEqual(report.events(), [f"0 kernel SIGALRM {report.facts['pid']} {NASTY}"])

    def test_signals(self):
        report = self.tool("signals", scene="signals")
        us, child = (f"{report.facts[key]} {NASTY}" for key in ("pid", "child"))
        self.assertEqual(report.events(), [
            f"{us} SIGUSR1 {us}", f"{us} SIGUSR2 {us}", f"0 kernel SIGALRM {us}",
            f"{us} SIGKILL {child}", f"0 kernel SIGCHLD {us}"])

    def connections(self, scene, host):
        report = self.tool("tcp-connections", scene=scene)
        server, client, refused = (f"{host}:{report.facts[key]}"
                                   for key in ("server", "client", "refused"))
        owner = f"{report.facts['pid']} {NASTY}"
        events = [event.split() for event in report.events()]
        self.assertCountEqual([" ".join(words[:5] + words[6:]) for words in events], [
            f"connect {owner} {client} {server}", f"close {owner} {client} {server} 5 2",
            f"accept {owner} {server} {client}", f"close {owner} {server} {client} 2 5",
            f"connect {owner} {refused} {server}",
            f"fail {owner} {refused} {server} 0 0 ECONNREFUSED"])
        for lasted_ms in (words[5] for words in events if words[0] == "close"):
            self.between(NAP_US // 1000, lasted_ms, report.facts["took_us"] // 1000)

    def test_tcp_retransmits(self):
        report = self.report(self.over_command("./scenes alone retransmits", "tcp-retransmits"))
        self.assertEqual({tuple(row[1:]) for row in report.rows(r"^ *\d")},
                         {(f"127.0.0.1:{report.facts['client']}",
                           f"127.0.0.1:{report.facts['server']}", "TCP_SYN_SENT")})

    def test_scheduler_timeline(self):
        report = self.tool("scheduler-timeline", scene="queue")
        for thread in report.facts["pid"], report.facts["child"]:
            runs = [row for row in report.rows(r"^ *\d") if int(row[2]) == thread]
            for column in 4, 5:
                self.between(NAP_US, max(int(row[column]) for row in runs), report.facts["took_us"])

    def test_tcp_connections(self):
        self.connections("tcp4", "127.0.0.1")

    def test_tcp_connections_remembers_thousands(self):
        report = self.report(self.over_command("./scenes alone throng", "tcp-connections"))
        self.assertEqual(len(report.rows(" close ")), report.facts["connections"])

    def test_tcp_connections_of_one_port(self):
        self.assertEqual(self.tool("tcp-connections", "-Gport=7", scene="tcp4").events(), [])

    @needing("CONFIG_IPV6")
    def test_tcp_connections_over_ipv6(self):
        self.connections("tcp6", "[0000:0000:0000:0000:0000:0000:0000:0001]")

    def test_slow_syscalls(self):
        report = self.tool("slow-syscalls", f"-Gslow_us={NAP_US}", scene="calls")
        [(_, pid, process, us, _, result)] = report.rows("clock_nanosleep")
        self.assertEqual((int(pid), process, result), (report.facts["pid"], NASTY, "0"))
        self.between(NAP_US, us, report.facts["took_us"])
        self.assertGreaterEqual(min(int(row[3]) for row in report.rows(r"^ *\d")), NAP_US)

    def call_graph(self, *arguments, scene):
        report = self.tool("call-graph", *arguments, scene=scene)
        lines = report.text.splitlines()[1:]
        for line in lines:
            self.assertEqual(line[:23].split(), [str(report.facts["pid"]), NASTY])
            if "<-" in line:
                self.between(NAP_US, line[24:34], report.facts["took_us"])
        return [line[35:] for line in lines]

    @needing("CONFIG_UPROBES")
    def test_call_graph_of_a_program(self):
        self.assertEqual(self.call_graph("step_*", "./scenes", scene="steps"), [
            "-> step_root", "  -> step_branch", "    -> step_leaf", "    <- step_leaf",
            "  <- step_branch", "  -> step_leaf", "  <- step_leaf", "<- step_root"])

    @needing("CONFIG_UPROBES")
    def test_call_graph_looks_in_the_target(self):
        self.assertEqual(self.call_graph("step_r*t", scene="steps"),
                         ["-> step_root", "<- step_root"])

    def test_call_graph_to_a_depth(self):
        self.assertEqual(self.call_graph("[hd]*_nanosleep", "-Gmax_depth=1", scene="naps"),
                         ["-> hrtimer_nanosleep", "<- hrtimer_nanosleep"] * 3)

    def test_call_graph_within_a_kernel_function(self):
        self.assertEqual(
            self.call_graph("*_nanosleep", "-Gwithin=hrtimer_nanosleep", scene="naps"),
            ["-> hrtimer_nanosleep", "  -> do_nanosleep", "  <- do_nanosleep",
             "<- hrtimer_nanosleep"] * 3)


class Tables:
    def test_syscall_top(self):
        report = self.tool("syscall-top", "-Grows=99", scene="calls")
        calls, processes = ({row[3]: list(map(int, row[:3])) for row in map(str.split, rows)}
                            for _, *rows in map(str.splitlines, report.text.split("\n\n")[1:]))
        self.assertEqual([(name, row[0]) for name, row in calls.items()][:3],
                         [("getpgid", 300), ("fchdir", 200), ("chdir", 100)])
        [(count, total, most)] = [row for name, row in calls.items() if "nanosleep" in name]
        self.assertEqual((count, total), (1, most))
        self.between(NAP_US, total, report.facts["took_us"])
        self.assertEqual(processes[NASTY][0], 602)  # With the nap, and the call that names it.

    def test_failed_syscalls(self):
        report = self.tool("failed-syscalls", "-Grows=2", scene="calls")
        self.assertEqual(report.rows(r"^ *\d"), [["200", NASTY, "fchdir", "EBADF"],
                                                 ["100", NASTY, "chdir", "ENOENT"]])

    def test_file_top(self):
        report = self.tool("file-top", scene="files")
        file = [NASTY, str(report.facts["inode"]), f'"{NASTY}"']
        self.assertEqual(report.rows(re.escape(NASTY)),
                         [["1234", "3", "write", *file], ["534", "2", "read", *file]])

    def test_file_top_counts_copies_at_both_ends(self):
        report = self.tool("file-top", scene="copies")
        self.assertEqual([row[:3] for row in report.rows(re.escape(NASTY))],
                         [["721", "3", "read"], ["321", "3", "write"]])

    @needing("CONFIG_PERF_EVENTS", "CONFIG_BLK_DEV_LOOP")
    def test_page_faults(self):
        self.attach_disk()
        report = self.tool("page-faults", scene="faults")
        self.assertGreaterEqual(report.facts["minor"], 200)
        self.assertEqual(report.rows("faulting"),
                         [[str(report.facts["minor"]), "5", r"faulting\n"]])

    def crowded(self, name, count_column, *options):
        """Each of 2100 names counts once in its row, or else in the warning."""
        result = self.over_command("./scenes alone crowd", name, "-Grows=9999", *options)
        self.assertEqual(result.status, 0, result.err)
        [left_out] = re.findall(r"(\d+) \w+ found \w+ table full", result.err) or [0]
        rows = [line.split() for line in self.guest.read("report").decode().splitlines()
                if " crowd" in line]
        return sum(int(row[count_column]) for row in rows), int(left_out)

    def test_a_table_grows_to_hold_every_row(self):
        for name, column in ("failed-syscalls", 0), ("file-top", 1):
            self.assertEqual(self.crowded(name, column), (2100, 0))

    def test_a_full_table_counts_what_it_leaves_out(self):
        for name in "failed-syscalls", "page-faults":
            shown, left_out = self.crowded(name, 0, "-DMAXMAPENTRIES=2048")
            self.assertGreater(shown, 2000)
            self.assertGreaterEqual(shown + left_out, 2100)
        self.assertEqual(self.crowded("file-top", 1, "-DMAXMAPENTRIES=2048"), (2048, 52))
        shown, left_out = self.crowded("syscall-top", 0, "-DMAXMAPENTRIES=64")
        self.assertGreater(shown, 0)
        self.assertGreaterEqual(shown + left_out, 3 * 2100)

    def test_an_interval_reports_and_starts_afresh(self):
        # A timer has a smaller budget than the end, so the table is a full one.
        result = self.over_command(
            "./scenes alone calls; ./scenes alone crowd; "
            "until grep -q crowd1000 report; do sleep 0.2; done; ./scenes alone calls",
            "syscall-top", "-Ginterval=1", "-Grows=9999")
        self.assertEqual(result.status, 0, result.err)
        counts = re.findall(r"(?m)^ *(\d+) .* getpgid$", self.guest.read("report").decode())
        self.assertEqual(sum(map(int, counts)), 600)
        self.assertLessEqual(max(map(int, counts)), 300)

    def test_an_interval_counts_nothing_twice(self):
        command = "./scenes alone calls; ./scenes alone naps; sleep 1.2; ./scenes alone calls"
        for pattern, total, *tool in (
                (r"(\d+) \S+ +fchdir", 400, "failed-syscalls"),
                (r"do_nanosleep: (\d+)", 6, "function-latency", "do_nanosleep")):
            report = self.report(self.over_command(command, *tool, "-Ginterval=1"))
            self.assertEqual(sum(map(int, re.findall(pattern, report.text))), total, report.text)
            self.assertGreaterEqual(len(report.rows(r"^\w{3} \w{3} +\d+ \d\d:\d\d:\d\d \d{4}")), 2)

    def test_irq_time(self):
        def counts(name):
            """By the first word of each line of /proc/interrupts and /proc/softirqs."""
            return {key: sum(map(int, numbers.split())) for key, numbers
                    in re.findall(r"(?m)^ *(\w+):((?: +\d+\b)+)", self.guest.read(name).decode())}

        save = "cat /proc/interrupts /proc/softirqs >"
        self.guest.check(f"{save} irqs0")
        report = self.report(self.over_command(
            f"{save} irqs1; ./scenes alone packets; echo > /dev/console; sleep 0.1; {save} irqs2",
            "irq-time", "-Grows=99"))
        self.guest.check(f"{save} irqs3")
        before, first, last, after = (counts(f"irqs{n}") for n in range(4))
        rows = [row for row in report.rows(r"^ *\d") if row[5] != "IPI"]
        for count, total, most, kind, number, name, *_ in rows:
            key = name if kind == "soft" else number
            self.between(last[key] - first[key], count, after[key] - before[key])
            self.between(int(most), total, (int(most) + 1) * int(count))
        self.assertIn("hard", [row[3] for row in rows])
        [(count, total, *_)] = report.rows("soft +3 NET_RX")
        self.assertGreaterEqual(int(count), 50)
        self.between(1, total, report.facts["took_us"])


class Stacks:
    @needing("CONFIG_UPROBES")
    def test_memory_leaks(self):
        report = self.tool("memory-leaks", "-w", scene="leaks")
        self.assertEqual([report.weight(f";_start;.*;leak_{kind} ")
                          for kind in ("plain", "grown", "aligned", "nothing")],
                         [10000, 200000, 777, 0], report.text)

    def test_kernel_leaks(self):
        self.guest.check("mkdir leaky")
        self.addCleanup(self.guest.check, "rm -r leaky")
        report = self.tool("kernel-leaks", "-Grows=9999", scene="kernel_leaks")
        inodes = report.weight("symlink.*alloc_inode")
        self.assertEqual(inodes % 30, 0, report.text)
        self.between(250, inodes // 30, 4096)
        self.assertEqual(report.weight("alloc_pipe_info"), 0, report.text)

    @needing("CONFIG_FUTEX")
    def test_futex_waits(self):
        report = self.tool("futex-waits", scene="locks")
        self.between(2 * NAP_US, report.weight(";_start;.*;wait_for_lock;"),
                     report.facts["took_us"] - NAP_US)
        self.assertEqual(report.rows("wake_nobody|nap"), [])


class Histograms:
    @needing("CONFIG_BLK_DEV_LOOP")
    def test_io_latency(self):
        self.attach_disk()
        report = self.report(
            self.over_command("./scenes alone blocks", "io-latency", f"-Gdisk={DISK}"))
        writes, reads = (report.histogram(f"{DISK} {kind}") for kind in ("write", "read"))
        self.assertEqual((writes[0], reads[0]), (7, 3))
        self.between(10, 7 * writes[1] + 3 * reads[1], report.facts["took_us"])

    @needing("CONFIG_BLK_DEV_LOOP")
    def test_io_latency_names_the_disks_that_a_wrong_name_missed(self):
        self.attach_disk()
        report = self.report(
            self.over_command("./scenes alone blocks", "io-latency", f"-Gdisk={DISK}p1"))
        self.assertIn(f"There were some for {DISK}, not {DISK}p1.", report.text.splitlines())

    def test_runqueue_latency(self):
        report = self.tool("runqueue-latency", f"-Gslow_us={NAP_US}", scene="queue")
        parent, child = report.facts["pid"], report.facts["child"]
        name = re.escape(NASTY)
        for waiter in parent, child:
            waits = [int(row[4]) for row in report.rows(rf"{name} \({waiter}\) waited")]
            self.between(NAP_US, max(waits, default=0), report.facts["took_us"])
        slow = [int(row[4]) for row in report.rows("waited")]
        self.assertGreaterEqual(min(slow), NAP_US)
        self.assertEqual(report.histogram("run queue")[2], max(slow))

    def test_an_empty_report_says_so(self):
        disks = [("requests", "io-latency", "-Gdisk=none")] * self.kernel.has("CONFIG_BLOCK")
        for what, *arguments in (*disks, ("calls", "function-latency", "hrtimer_nanosleep")):
            report = self.report(self.over_command("./scenes alone nothing", *arguments))
            self.assertEqual(report.text.splitlines()[1:3], ["", f"No {what} were seen."])

    def three_naps(self, function, *where):
        report = self.tool("function-latency", function, *where, f"-Gslow_us={NAP_US}",
                           scene="naps")
        count, mean, most = report.histogram(function)
        self.assertEqual(count, 3)
        self.between(NAP_US, mean // 1000, report.facts["took_us"] // 3)
        slow = report.rows(rf"{re.escape(NASTY)} \({report.facts['pid']}\) spent .* in {function}$")
        self.assertEqual((len(slow), max(int(row[4]) for row in slow)), (3, most // 1000))

    def test_function_latency(self):
        self.three_naps("hrtimer_nanosleep")

    @needing("CONFIG_UPROBES")
    def test_function_latency_in_a_program(self):
        self.three_naps("nap", "./scenes")


class ToolboxWithBtf(Events, Tables, Stacks, Histograms, ToolboxCase):
    """As on a stock kernel with nothing else installed."""

    needs = ("CONFIG_TRACEPOINTS", "CONFIG_DEBUG_INFO_BTF")
    bare = True

    @needing("CONFIG_X86", "CONFIG_BLK_DEV_LOOP")
    def test_function_latency_in_a_module(self):
        self.attach_disk()
        report = self.report(
            self.over_command("./scenes alone blocks", "function-latency", "lo_release", "loop"))
        self.assertEqual(report.histogram("lo_release")[0], 1)

    @needing("CONFIG_X86")
    def test_runqueue_latency_names_a_thread_that_is_starved_to_the_end(self):
        spin = "taskset 1 %s sh -c 'while :; do :; done' > /dev/null 2>&1 & echo $! >> spinners"
        turns = "grep nonvoluntary /proc/$(head -n 1 spinners)/status"
        # The scheduler gives even an idle thread a rare turn, and then there is nothing to report.
        for _ in range(4):
            try:
                # The one to be starved starts first, or it might still be starting at the end.
                report = self.report(self.over_command(
                    f"{spin % 'chrt -i 0'}; sleep 1; {spin % 'nice -n -20'}; sleep 1; "
                    f"{turns} > turns; sleep 2", "runqueue-latency"))
                starved = self.guest.read("spinners").split()[0].decode()
                if self.guest.check(turns).stdout == self.guest.read("turns"):
                    break
            finally:
                self.guest.check("kill $(cat spinners); rm spinners")
        self.assertRegex(report.text, rf"\({starved}\) is still waiting, after \d{{4}} ms")

    @needing("CONFIG_X86", "CONFIG_BLK_DEV_NULL_BLK")
    def test_io_latency_counts_requests_that_have_not_ended(self):
        self.guest.check("modprobe null_blk irqmode=2 completion_nsec=4000000000")
        self.addCleanup(self.guest.check, "until rmmod null_blk; do sleep 0.5; done")
        report = self.report(self.over_command(
            "dd if=/dev/nullb0 count=1 iflag=direct > /dev/null 2>&1 & sleep 0.5",
            "io-latency", "-Gdisk=nullb0"))
        self.assertRegex(report.text, r"\n1 requests had not ended, the oldest after \d+ ms")


class ToolboxWithIndex(Events, Tables, Stacks, Histograms, ToolboxCase):
    needs = ("CONFIG_TRACEPOINTS", "!CONFIG_DEBUG_INFO_BTF")
    targets = ("device",)


class ToolboxWithKprobes(ToolboxCase):
    """These scripts need no tracepoint, unless they are to follow a target."""

    needs = ("!CONFIG_TRACEPOINTS",)
    call_graph, three_naps = Events.call_graph, Histograms.three_naps
    test_call_graph = Events.test_call_graph_within_a_kernel_function
    test_function_latency = Histograms.test_function_latency

    def tool(self, name, *arguments, scene):
        # A sleep would be traced too.
        return self.report(self.guest.run(f"""
            : > progress
            tapvm -v --example {name} {shlex.join(arguments)} -o report 2> progress & tool=$!
            until grep -q 'starting run' progress; do kill -0 $tool || exit; done
            ./scenes alone {scene}; kill $tool; wait $tool"""))

    def test_cpu_profile(self):
        report = self.tool("cpu-profile", "-Gidle=1", scene="naps")
        self.assertTrue(report.rows(r"^swapper/\d;.*;do_idle_\[k\];.* [1-9]\d*$"), report.text)

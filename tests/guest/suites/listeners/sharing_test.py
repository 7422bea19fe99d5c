# SPDX-License-Identifier: GPL-2.0-or-later
"""A function has room for one direct call, and yet each tracer of it sees each call once."""

from tests.guest.harness.suite import needing
from tests.guest.suites.system.base import CALLED as FUNCTION, CALLED_LATER, in_background
from tools.peers.bpftrace import add_bpftrace

from .base import SLEEP, SLEEPER, TRACED, ListenerCase, bpftrace, stop

POINT = f'kprobe.function("{FUNCTION}")'
COUNTER = f"""global calls, returns
              probe {POINT} {{ if (execname() == "calls") calls++ }}
              probe {POINT}.return {{
                if (execname() == "calls" && @entry(tid()) == tid()) returns++
              }}
              probe end {{ printdln(" ", calls, returns) }}"""
BUSY = "-DSTP_NO_OVERLOAD"


class SharingCase(ListenerCase):
    targets = ("x86",)
    needs = ("CONFIG_DYNAMIC_FTRACE_WITH_DIRECT_CALLS",)

    def for_kernel(self, text):
        return text.replace(FUNCTION, CALLED_LATER) if self.kernel.version >= (7,) else text

    def counts(self, commands, *names):
        self.output(self.guest.run(self.for_kernel(commands), timeout=1200))
        return [self.guest.read(f"{name}.out").decode().strip() for name in names]


class Scripts(SharingCase):
    @needing("CONFIG_HAVE_RETHOOK")  # Older kernels have no direct calls that can be shared.
    def test_a_script_alone_is_called_directly(self):
        result = self.tapvm(COUNTER, "-c", f"grep -A 1 -w {FUNCTION} {TRACED}")
        self.assertRegex(self.output(result), r"direct-->tapvm_wrap_\d")

    def test_the_first_and_the_second_may_each_end_first(self):
        for order, expected in ((("a", "b"), ["110 110", "1100 1100"]),
                                (("b", "a"), ["1110 1110", "100 100"])):
            with self.subTest(order):
                self.assertEqual(self.counts(
                    in_background("a", COUNTER) + "./calls alone 10" + in_background("b", COUNTER)
                    + f"./calls alone 100; {stop(order[0])} ./calls alone 1000; {stop(order[1])}",
                    "a", "b"), expected)

    @needing("CONFIG_KPROBE_EVENTS")
    def test_beside_a_kprobe_of_tracefs(self):
        self.guest.check("cd /sys/kernel/debug/tracing && " +
                         self.for_kernel(f"echo 'r:beside {FUNCTION}' > kprobe_events"))
        switch = "/sys/kernel/debug/tracing/events/kprobes/beside/enable"
        self.addCleanup(self.guest.check,
                        f"echo 0 > {switch} && cd /sys/kernel/debug/tracing && : > kprobe_events")
        self.assertEqual(self.counts(in_background("a", COUNTER) + f"""
            : > /sys/kernel/debug/tracing/trace
            ./calls alone 1; echo 1 > {switch}; ./calls alone 10; echo 0 > {switch}
            ./calls alone 100; {stop("a")}
            grep -c 'calls-.*beside' /sys/kernel/debug/tracing/trace > peer.out
            """, "a", "peer"), ["111 111", "10"])
        self.doCleanups()


class Bystanders(SharingCase):
    def test_other_system_calls_do_not_take_the_slow_path(self):
        watcher = """global n
                     probe kprobe.function("syscall_trace_enter*") !,
                           kprobe.function("trace_syscall_enter") { n += execname() == "calls" }
                     probe end { println(n > 0) }"""
        for points, is_slowed in (("syscall.openat, syscall.read.return", "0"),
                                  ("syscall_any, syscall_any.return", "1")):
            with self.subTest(points):
                self.assertEqual(self.counts(
                    in_background("a", watcher) + in_background("b", f"probe {points} {{ }}", "-w")
                    + f"./calls alone 10; {stop('a', 'b')}", "a"), [is_slowed])


class Bpftrace(SharingCase):
    needs = (*SharingCase.needs, "CONFIG_DEBUG_INFO_BTF", "CONFIG_BPF_EVENTS")
    full_only = True
    PEER = bpftrace(f"""fentry:{FUNCTION} /comm == "calls"/ {{ @calls = count() }}
                        fexit:{FUNCTION} /comm == "calls"/ {{ @returns = count() }}""")

    @classmethod
    def prepare(cls, guest):
        super().prepare(guest)
        add_bpftrace(guest)

    def test_it_comes_first(self):
        ours, theirs = self.counts(
            self.PEER + "./calls alone 1" + in_background("a", COUNTER)
            + f"./calls alone 10; {stop('peer')} ./calls alone 100; {stop('a')}", "a", "peer")
        self.assertEqual(ours, "110 110")
        self.assertRegex(theirs, r"@calls: 11\n(.*\n)*@returns: 11\b")

    def test_it_comes_second(self):
        ours, theirs = self.counts(
            in_background("a", COUNTER) + "./calls alone 1" + self.PEER
            + f"./calls alone 10; {stop('a')} ./calls alone 100; {stop('peer')}", "a", "peer")
        self.assertEqual(ours, "11 11")
        self.assertRegex(theirs, r"@calls: 110\n(.*\n)*@returns: 110\b")

    def test_it_comes_and_goes_while_calls_are_made(self):
        ours, made = self.counts(in_background("a", COUNTER, BUSY) + f"""
            touch loaded; made=0
            {{ while [ -e loaded ]; do ./calls together 500; made=$((made + 1000)); done
               echo $made $made > made.out; }} & load=$!
            {self.PEER} {stop("peer")} rm loaded; wait $load; {stop("a")}""", "a", "made")
        self.assertEqual(ours, made)

    def test_calls_that_slept_through_its_coming_return_once(self):
        script = f"""global n
                     probe {SLEEP}.return {{ if ({SLEEPER} && @entry(tid()) == tid()) n++ }}
                     probe end {{ println(n) }}"""
        function = "anon_pipe_read" if self.kernel.version >= (6, 15) else "pipe_read"
        self.guest.write("come", bpftrace(f"fexit:{function} {{ @ = count() }}") + stop("peer"))
        self.assertEqual(self.counts(
            in_background("a", script) + f"./sleepers 20 'sh come' && ./sleepers 3 && {stop('a')}",
            "a"), ["23"])

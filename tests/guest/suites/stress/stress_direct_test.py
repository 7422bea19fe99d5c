# SPDX-License-Identifier: GPL-2.0-or-later
"""Direct calls are taken away while both CPUs are in them, and while the kernel's threads sleep."""

import re
from dataclasses import replace

from tests.guest.harness.suite import needing
from tests.guest.suites.listeners.base import bpftrace, stop
from tests.guest.suites.system.base import in_background
from tools.guests import image
from tools.peers.bpftrace import add_bpftrace

from .base import BUSY, CALL, StressCase

# Every task that sleeps does so under several of these, of which some end in tail calls.
WRAPS = f"""global n
            probe kprobe.function("schedule*").return, kprobe.function("*nanosleep").return,
                  kprobe.function("do_wait").return, kprobe.function("vfs_read").return,
                  {CALL}.return, syscall.wait4.return, syscall.gettimeofday.return {{
              if (@entry(tid()) != tid()) error("another call's return")
              n++
            }}
            probe end {{ println(n > 0) }}"""


class DirectCalls(StressCase):
    needs = ("CONFIG_DYNAMIC_FTRACE_WITH_DIRECT_CALLS", "CONFIG_DEBUG_INFO_BTF")

    def test_the_module_comes_and_goes_under_sleeping_calls(self):
        rounds = 10
        self.addCleanup(self.guest.check, f"[ -d /sys/module/tapvm ] || insmod {image.MODULE}")
        self.compile(WRAPS, *BUSY)
        result = self.guest.run(self.under_load(f"""
            set -e
            for round in $(seq {rounds}); do
                tapvm-run -w -c 'sleep 0.5' program.tvm 2> errors
                rmmod tapvm; insmod {image.MODULE}
            done"""), timeout=1800)
        self.assertEqual(self.output(result), "1\n" * rounds)

    @needing("CONFIG_BPF_EVENTS")
    def test_bpf_takes_a_function_from_scripts_that_come_and_go(self):
        add_bpftrace(self.guest)
        peer = bpftrace("fentry:ktime_get_real_ts64, fexit:do_wait { @ = count() }")
        result = self.guest.run(self.under_load(f"""
            for round in 1 2; do
                {in_background("a", WRAPS, *BUSY)} {peer} {stop("a")} cat a.out
                {in_background("a", WRAPS, *BUSY)} {stop("peer", "a")} cat a.out
            done"""), timeout=3600)
        # bpftrace works on Linux 5.10, but says that it may not.
        said = re.sub(rb"WARNING: Kernel version .* is lower than .*\n", b"", result.stderr)
        self.assertEqual(self.output(replace(result, stderr=said)), "1\n" * 4)

# SPDX-License-Identifier: GPL-2.0-or-later
"""What the tests of the ways into and out of a function have in common."""

import shlex
from pathlib import Path

from tests.guest.suites.system.base import SystemCase
from tools.building.fixtures import build_program
from tools.guests.guest import Guest

# Each of sleepers.c's threads sleeps in this once, and it gives 1.
SLEEP = 'kprobe.function(%( kernel_v >= "6.15" %? "anon_pipe_read" %: "pipe_read" %))'
SLEEPER = 'execname() == "sleeper"'
TRACED = "/sys/kernel/debug/tracing/enabled_functions"


def bpftrace(script: str) -> str:
    """Shell lines that start it and wait until its probes fire. Its process id is left in $peer."""
    ready = 'interval:ms:100 /!@ready/ { @ready = 1; print("ready") }'
    return f"""
        : > peer.out; bpftrace -q -e {shlex.quote(f"{script} {ready}")} > peer.out & peer=$!
        until grep -q ready peer.out; do kill -0 $peer || exit 99; sleep 0.1; done
    """


def stop(*names: str) -> str:
    return "".join(f"kill ${name}; wait ${name}; " for name in names)


class ListenerCase(SystemCase):
    @classmethod
    def prepare(cls, guest: Guest) -> None:
        super().prepare(guest)
        guest.put(build_program(guest.target, Path(__file__).parent / "sleepers.c"))
        guest.check("echo 20000 > /proc/sys/kernel/threads-max")

    def tearDown(self) -> None:
        self.assert_nothing_left()

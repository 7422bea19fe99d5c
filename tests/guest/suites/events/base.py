# SPDX-License-Identifier: GPL-2.0-or-later
"""What the tests of timers, sampling, watchpoints and procfs have in common."""

import shlex
from pathlib import Path

from tests.guest.harness.suite import GuestCase
from tools.building.fixtures import build_module
from tools.guests.guest import Guest, Result

HERE = Path(__file__).parent


class EventCase(GuestCase):
    def during(self, script: str, commands: str, *options: str) -> Result:
        """Runs shell commands while the script runs. $P is its folder in /proc."""
        lines = f"set -e; P=/proc/systemtap/tapvm_$PPID\n{commands}"
        return self.tapvm(script, *options, "-c", f"sh -c {shlex.quote(lines)}")


class KnownCase(EventCase):
    """With the module of known/ loaded."""

    @classmethod
    def prepare(cls, guest: Guest) -> None:
        guest.put(build_module(guest.target, HERE / "known"))

    def setUp(self) -> None:
        self.guest.check("insmod known.ko")
        self.addCleanup(self.guest.check, "rmmod known")

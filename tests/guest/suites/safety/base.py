# SPDX-License-Identifier: GPL-2.0-or-later
"""What the tests of access, limits and stress have in common."""

import re
from pathlib import Path

from tests.guest.suites.system.base import SystemCase
from tools.building.fixtures import build_program
from tools.common.host import ROOT
from tools.guests.guest import Guest, Result

HERE = Path(__file__).parent
CGROUP = "/sys/fs/cgroup/script"


def skipped(result: Result) -> int:
    """The hits and returns that a run says it missed."""
    total = re.search(r"skipped probes: (\d+)", result.err)
    return int(total[1]) if total else 0


class SafetyCase(SystemCase):
    @classmethod
    def prepare(cls, guest: Guest) -> None:
        super().prepare(guest)
        guest.put(build_program(guest.target, HERE / "session.c", ("-O2", f"-I{ROOT}")))

    def compile(self, script: str, *options: str, name: str = "program") -> None:
        """Leaves NAME.tvm in the guest."""
        self.output(self.tapvm(script, "-p4", "-m", name, *options))

    def make_cgroup(self) -> None:
        self.guest.check(f"mount -t cgroup2 none /sys/fs/cgroup && mkdir {CGROUP} && "
                         "echo +memory > /sys/fs/cgroup/cgroup.subtree_control")
        self.addCleanup(self.guest.check, f"rmdir {CGROUP} && umount /sys/fs/cgroup")

    @property
    def show_charge(self) -> str:
        """A command that prints a word, and then the cgroup's bytes of kernel memory."""
        if self.kernel.version >= (5, 18):
            return f"grep -w kernel {CGROUP}/memory.stat"
        return f"xargs -a {CGROUP}/memory.current echo all"

    def in_cgroup(self, megabytes: int, command: str) -> Result:
        return self.guest.run(f"echo {megabytes}M > {CGROUP}/memory.max && "
                              f"echo 0 > {CGROUP}/cgroup.procs && {command}")

# SPDX-License-Identifier: GPL-2.0-or-later
"""What the tests of system call probes have in common."""

from pathlib import Path

from tests.guest.harness.suite import GuestCase
from tools.building.fixtures import build_program
from tools.common import toolchains
from tools.common.targets import TARGETS
from tools.guests.guest import Guest

SOURCE = Path(__file__).parent / "workload.c"
FLAGS = ("-O1", "-Wno-unused-result")
# Each program of the workload has this name, in a folder for its ABI.
MINE = 'if (execname() != "workload") next'


class SyscallCase(GuestCase):
    # System call probes need no debug information.
    bare = True
    needs = ("CONFIG_TRACEPOINTS",)

    @classmethod
    def prepare(cls, guest: Guest) -> None:
        builds = {"native": build_program(guest.target, SOURCE, FLAGS)}
        if "x86" in guest.target.traits:
            toolchains.provide_i386()
            builds["compat"] = build_program(
                guest.target, SOURCE, (*FLAGS, "-m32", "-idirafter/usr/include/x86_64-linux-gnu"))
        elif "arm64" in guest.target.traits:
            builds["compat"] = build_program(TARGETS["n800"], SOURCE, FLAGS)
        for folder, program in builds.items():
            guest.put(program)
            guest.check(f"mkdir -p {folder} && mv workload {folder}/")

    def abis(self) -> list[str]:
        return ["native", "compat"] if self.kernel.has("CONFIG_COMPAT") else ["native"]

    def trace(self, script: str, command: str) -> list[str]:
        return self.output(self.tapvm(script, "-c", command)).splitlines()

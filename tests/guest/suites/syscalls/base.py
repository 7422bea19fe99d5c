# SPDX-License-Identifier: GPL-2.0-or-later
"""What the tests of system call probes have in common."""

from pathlib import Path

from tests.guest.harness.fixtures import build_program
from tests.guest.harness.guest import Guest
from tests.guest.harness.host import install
from tests.guest.harness.suite import GuestCase

SOURCE = Path(__file__).parent / "workload.c"
FLAGS = ("-O1", "-Wno-unused-result")
# Each program of the workload has this name, in a folder for its ABI.
MINE = 'if (execname() != "workload") next'


class SyscallCase(GuestCase):
    # System call probes need no debug information.
    bare = True

    @classmethod
    def prepare(cls, guest: Guest) -> None:
        builds: dict[str, tuple[str, ...]] = {"native": FLAGS}
        if guest.target.workstation:
            install(["gcc-12-multilib"])
            builds["compat"] = (*FLAGS, "-m32", "-idirafter/usr/include/x86_64-linux-gnu")
        for folder, flags in builds.items():
            guest.put(build_program(guest.target, SOURCE, flags))
            guest.check(f"mkdir -p {folder} && mv workload {folder}/")

    def abis(self) -> list[str]:
        return ["native", "compat"] if self.guest.target.workstation else ["native"]

    def trace(self, script: str, command: str) -> list[str]:
        return self.output(self.tapvm(script, "-c", command)).splitlines()

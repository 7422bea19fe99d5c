# SPDX-License-Identifier: GPL-2.0-or-later
"""What the tests of the network probes have in common. All traffic stays inside the guest."""

import shlex
import tempfile
from collections.abc import Sequence
from pathlib import Path

from tests.guest.harness.compiling import on_host
from tests.guest.harness.suite import GuestCase
from tools.building.fixtures import build_program
from tools.guests.guest import Guest
from tools.kernels.kernel import kernel_of

HERE = Path(__file__).parent
CLIENT, SERVER = "127.0.0.3", "127.0.0.2"
TCP, UDP = (f"./sockets {protocol} {CLIENT} {SERVER}" for protocol in ("tcp", "udp"))
LOOPBACK6 = "0000:" * 7 + "0001"


def install_traffic(guest: Guest) -> None:
    """Gives the guest the programs `sockets` and `tap`."""
    guest.put(*(build_program(guest.target, HERE / name) for name in ("sockets.c", "tap.c")))
    if guest.target.workstation and kernel_of(guest.target).has("CONFIG_BRIDGE"):
        guest.check("modprobe -a tun bridge")


def install_nfs(guest: Guest) -> None:
    """Gives the guest nfs.sh."""
    guest.put(build_program(guest.target, HERE / "nfs_daemon.c"), HERE / "nfs.sh")


class NetworkCase(GuestCase):
    needs: Sequence[str] = ("CONFIG_NETFILTER",)

    @classmethod
    def prepare(cls, guest: Guest) -> None:
        install_traffic(guest)

    def trace(self, script: str, command: str, *options: str) -> list[str]:
        # An emulated workstation takes 20 seconds to read its kernel's DWARF.
        if self.guest.target.workstation:
            return self.trace_from_host(script, command, *options)
        return self.output(self.tapvm(script, *options, "-c", command)).splitlines()

    def trace_from_host(self, script: str, command: str, *options: str) -> list[str]:
        """Also for probes in inlined code, which a guest that has only BTF cannot find."""
        with tempfile.TemporaryDirectory() as directory:
            self.output(on_host("-r", self.kernel.tree, *options, "-p4", "-m", "traffic",
                                "-e", script, directory=directory))
            self.guest.put(Path(directory, "traffic.tvm"))
        return self.output(
            self.guest.run(f"tapvm-run -c {shlex.quote(command)} traffic.tvm")).splitlines()

    def assert_lines(self, actual: list[str], expected: str) -> None:
        self.assertEqual(actual, [line.strip() for line in expected.strip().splitlines()])


class NfsCase(NetworkCase):
    """Server and client make requests of their own accord, so a test checks what must be there."""

    targets = ("workstation",)
    needs = ("CONFIG_NFSD",)
    full_only = True

    @classmethod
    def prepare(cls, guest: Guest) -> None:
        install_nfs(guest)

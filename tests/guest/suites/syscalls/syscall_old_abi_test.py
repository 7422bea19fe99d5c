# SPDX-License-Identifier: GPL-2.0-or-later
"""Calls of ARM's old ABI become the EABI calls that the kernel's own wrappers make of them."""

import shutil
import tempfile
from pathlib import Path

from tests.guest.harness.suite import GuestCase
from tools.building.fixtures import build_module
from tools.common.host import ROOT

ADDRESS = 0xadd
# A call's number and arguments, before and after.
CALLS = {
    "read": ([3, 1, 2, 3, 4, 5, 6, 7], [3, 1, 2, 3]),
    "pread64": ([180, 1, 2, 3, 4, 5, 6, 7], [180, 1, 2, 3, 0, 4, 5]),
    "ftruncate64": ([194, 1, 2, 3, 4, 5, 6, 7], [194, 1, 0, 2, 3]),
    "readahead": ([225, 1, 2, 3, 4, 5, 6, 7], [225, 1, 0, 2, 3, 4]),
    "connect by socketcall": ([102, 3, ADDRESS], [283, 11, 12, 13]),
    "socketcall with a bad address": ([102, 3, 8], [102, 3, 8]),
    "semop by ipc": ([117, 1, 5, 2, 0, 64], [298, 5, 64, 2]),
    "pwrite64 by syscall": ([113, 0x900000 + 181, 1, 2, 3, 4, 5, 6], [181, 1, 2, 3, 0, 4, 5]),
}


class OldAbi(GuestCase):
    targets = ("arm",)

    @classmethod
    def prepare(cls, guest):
        with tempfile.TemporaryDirectory() as scratch:
            sources = Path(shutil.copytree(Path(__file__).parent / "old_abi", f"{scratch}/old_abi"))
            for name in "syscalls_gates.c", "syscalls_old_abi.c":
                shutil.copy(ROOT / "kvm-module/probes" / name, sources)
            (sources / "Kbuild").write_text(
                f"obj-m := old_abi.o\nccflags-y := -I{ROOT} -I{ROOT}/kvm-module/platform\n")
            guest.put(build_module(guest.target, sources))

    def test_each_call_is_put_in_the_terms_of_eabi(self):
        for name, (old, new) in CALLS.items():
            words = self.output(self.guest.run(
                f"insmod old_abi.ko call={','.join(map(str, old))} && "
                "cat /sys/module/old_abi/parameters/call && rmmod old_abi")).split(",")
            self.assertEqual(list(map(int, words))[:len(new)], new, name)

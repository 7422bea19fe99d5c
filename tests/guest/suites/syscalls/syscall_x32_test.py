# SPDX-License-Identifier: GPL-2.0-or-later
"""x32 calls become the x86-64 or i386 calls that do the same. No guest's kernel runs x32."""

import re
import shutil
import tempfile
from pathlib import Path

from tests.guest.harness.suite import GuestCase
from tools.building.fixtures import build_module
from tools.common.host import ROOT

X32_BIT = 0x40000000


def numbers(abi):
    header = Path(f"/usr/include/x86_64-linux-gnu/asm/unistd_{abi}.h").read_text()
    found = re.findall(r"__NR_(\w+) (?:\(__X32_SYSCALL_BIT \+ )?(\d+)", header)
    return {name: int(number) for name, number in found}


class X32(GuestCase):
    targets = ("x86",)

    @classmethod
    def prepare(cls, guest):
        with tempfile.TemporaryDirectory() as scratch:
            sources = Path(shutil.copytree(Path(__file__).parent / "x32", f"{scratch}/x32"))
            shutil.copy(ROOT / "kvm-module/probes/syscalls_x32.h", sources)
            (sources / "Kbuild").write_text("obj-m := x32.o\n")
            guest.put(build_module(guest.target, sources))

    def translate(self, number, *arguments):
        call = ",".join(map(str, (X32_BIT + number, 0, *arguments)))
        return list(map(int, self.output(self.guest.run(
            f"insmod x32.ko call={call} && cat /sys/module/x32/parameters/call && rmmod x32"
        )).split(",")))

    def test_each_number(self):
        x32, i386 = numbers("x32"), numbers("32")
        own = {name: number for name, number in x32.items() if number >= 512}
        self.assertEqual(len(own), 36)
        for name, number in own.items():
            self.assertEqual(self.translate(number)[:2],
                             [i386.get(f"{name}_time64", i386[name]), 1], name)
        self.assertEqual(self.translate(x32["openat"], 1, 2)[:4],
                         [numbers("64")["openat"], 0, 1, 2])

    def test_a_position_is_split(self):
        self.assertEqual(self.translate(numbers("x32")["preadv2"], 1, 2, 3, 5 << 32 | 4, 6)[2:],
                         [1, 2, 3, 4, 5, 6])

# SPDX-License-Identifier: GPL-2.0-or-later
"""Builds native code on the host, which is far quicker than in a guest."""

import re
import tempfile
import zlib
from pathlib import Path

from tests.guest.harness.compiling import on_host
from tests.guest.suites.system.base import HIT as HIT_BY_DWARF, SystemCase
from tools.guests.guest import Result

HIT = HIT_BY_DWARF.replace("kernel.function", "kprobe.function")
COUNT = f"global n; probe {HIT} {{ if (pid() == target()) n++ }} probe end {{ println(n) }}"


def engines_in(report: str) -> list[str]:
    """What -t says of each probe's engine."""
    return re.findall(r", engine: (.*)", report)


class NativeCase(SystemCase):
    def setUp(self) -> None:
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def tearDown(self) -> None:
        self.assertEqual(self.native_modules(), [])

    def host(self, *arguments: str) -> Result:
        return on_host("-r", self.kernel.tree, *arguments, directory=self.scratch)

    def install(self, name: str, script: str, *options: str) -> None:
        """Compiles a script to NAME.tvm, on the host and in the guest."""
        self.output(self.host("-p4", "-m", name, *options, "-e", script))
        self.guest.put(self.scratch / f"{name}.tvm")

    def altered(self, name: str, pattern: bytes, replacement: bytes) -> bytes:
        """NAME.tvm with some bytes replaced by as many others, and a checksum to match."""
        file = (self.scratch / f"{name}.tvm").read_bytes()
        body = re.sub(pattern, replacement, file[16:])
        self.assertNotEqual(body, file[16:])
        return file[:12] + zlib.crc32(body).to_bytes(4, "little") + body

    def made_stale(self, name: str) -> bytes:
        return self.altered(name, rb"tapvm_runtime=0x.", b"tapvm_runtime=0xz")

    def native_modules(self) -> list[str]:
        return self.guest.check("ls /sys/module/tapvm/holders").out.split()

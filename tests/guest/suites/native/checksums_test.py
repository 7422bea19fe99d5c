# SPDX-License-Identifier: GPL-2.0-or-later
"""The module's exports have the checksums that the compiler expects, whatever tool makes them."""

import re
import shutil
import tempfile
import zlib
from pathlib import Path

from tests.guest.harness.suite import GuestCase
from tools.common.host import ROOT, run


class Checksums(GuestCase):
    targets = ("x86-7.3",)

    def test_a_kernel_that_takes_them_from_dwarf(self):
        tree = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for room in ("bytecode", "kvm-module"):
            shutil.copytree(ROOT / room, tree / room)
        shutil.copy(ROOT / "kvm-module/Kbuild", tree)
        (tree / "VERSION").write_text("0\n")
        run("make", "-C", self.kernel.tree, f"M={tree}", "CONFIG_MODVERSIONS=y",
            "CONFIG_GENDWARFKSYMS=y", "kvm-module/native/exports.o")
        made = (tree / "kvm-module/native/.exports.o.cmd").read_text()
        checksums = dict(re.findall(r"^#SYMVER (\w+) (\w+)$", made, re.MULTILINE))
        self.assertIn("tapvm_native_register", checksums)
        self.assertEqual(checksums, {name: f"{zlib.crc32(f'int {name} '.encode()):#010x}"
                                     for name in checksums})

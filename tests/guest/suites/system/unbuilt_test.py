# SPDX-License-Identifier: GPL-2.0-or-later
"""What DKMS installs when the module does not build, so as not to fail a kernel's upgrade."""

import shutil
import tempfile
from pathlib import Path

from tests.guest.harness.suite import GuestCase
from tools.common.host import ROOT, run
from tools.guests import image


class Unbuilt(GuestCase):
    targets = ("headers",)

    def test_the_build_succeeds_and_loading_says_why_not(self):
        with tempfile.TemporaryDirectory() as directory:
            sources = shutil.copytree(ROOT / "kvm-module", Path(directory, "kvm-module"))
            for name in ("Kbuild", "dkms.mk"):
                shutil.copy(sources / name, directory)
            (sources / "features.c").write_text("#include <linux/gone_in_this_kernel.h>\n")
            run("make", "-C", directory, "-f", "dkms.mk", f"KERNEL={self.kernel.tree}")
            self.guest.write("unbuilt.ko", Path(directory, "tapvm.ko").read_bytes())
        self.guest.check("rmmod tapvm")
        self.addCleanup(self.guest.check, f"insmod {image.MODULE}")
        result = self.guest.run("insmod unbuilt.ko || dmesg | tail -n 3")
        self.assertIn("Operation not supported", result.err)
        self.assertIn("tapvm: the module did not build for this kernel", result.out)

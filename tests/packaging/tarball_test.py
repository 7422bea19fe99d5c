# SPDX-License-Identifier: GPL-2.0-or-later
"""The tarballs, each on a busybox device that has nothing else of tapvm."""

import sys
import tarfile

from tools.building import product
from tools.common.host import run
from tools.common.targets import TARGETS
from tools.guests.guest import PARTS, Guest
from tools.kernels.kernel import kernel_of

from .base import VERSION, PackagingCase, main, package

DROPBEAR_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"


class Tarball(PackagingCase):
    def check_device(self, target, *options):
        kernel = kernel_of(target)
        tarball, = package("--kernel", kernel.tree, "--output", self.scratch, *options)
        self.assertEqual(tarball.name,
                         f"tapvm-{VERSION}-{target.architecture.debian}-{kernel.release}.tar.gz")
        with tarfile.open(tarball) as archive:
            self.assertFalse([member.name for member in archive if member.isdir()])
        run(product.host_build("tapvm") / "bin/tapvm", "-r", kernel.tree, "--index",
            product.index(target), "-p4", "-m", "opens", "--example", "opens", cwd=self.scratch)

        with Guest(target, without=PARTS, put=[tarball, self.scratch / "opens.tvm"]) as guest:
            self.assertEqual(self.shell(guest, "find /opt /usr -type f -name 'tapvm*'"), "")
            self.shell(guest, f"tar -xzf {tarball.name} -C / && depmod; test -L /lib")
            self.assert_traces_on_demand(guest)
            self.shell(guest, "rmmod tapvm")
            self.assert_traces_on_demand(guest, f"env -i PATH={DROPBEAR_PATH} tapvm-run opens.tvm")
            self.check_init_script(guest)
            # Only DWARF or an index knows a function's file.
            self.assertIn("@fs/read_write.c:",
                          self.shell(guest, "tapvm -l 'kernel.function(\"vfs_read\")'"))
            for command in ("tapvm-merge", "tapvm-exporter"):
                self.assertIn(VERSION, self.shell(guest, f"{command} --version"))

    def check_init_script(self, guest):
        text = self.shell(guest, """
            scripts=/lib/modules/$(uname -r)/tapvm; mkdir $scripts; mv opens.tvm $scripts
            daemon=$(tapvm-run -D -o /tmp/opens -S 1,4 --append opens)
            cat /proc/uptime; kill $daemon
            while [ -e /proc/$daemon ]; do sleep 1; done; cat /tmp/opens.0""")
        self.assertRegex(text, r' cat +3 +"/proc/uptime"\n')

    def test_n800(self):
        self.check_device(TARGETS["n800"])

    def test_arm64(self):
        self.check_device(TARGETS["arm64"], "--index", product.index(TARGETS["arm64"]))

    def test_riscv64(self):
        self.check_device(TARGETS["riscv64"], "--index", product.index(TARGETS["riscv64"]))


if __name__ == "__main__":
    main(*sys.argv[1:])

# SPDX-License-Identifier: GPL-2.0-or-later
"""The module works when it is built without the JIT."""

from tests.guest.suites.system.base import COUNT, SystemCase
from tools.building import product
from tools.guests import image


class WithoutJit(SystemCase):
    targets = ("n800",)  # The quicker to build for.
    full_only = True

    def test_auto_interprets_and_jit_fails(self):
        self.guest.put(product.build_module(self.guest.target, product.BUILD / "guest/n800/no-jit",
                                            "-DTAPVM_JIT=OFF"))
        self.guest.check("rmmod tapvm && insmod tapvm.ko && rm tapvm.ko")
        self.addCleanup(self.guest.check, f"rmmod tapvm && insmod {image.MODULE}")
        self.assert_still_counts()
        result = self.tapvm(COUNT, "--engine=jit", "-c", "./calls alone 1")
        self.assertEqual((result.status, result.out), (1, ""))
        self.assertIn("built without the JIT", result.err)

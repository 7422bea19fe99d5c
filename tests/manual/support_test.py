# SPDX-License-Identifier: GPL-2.0-or-later
"""./dev support replaces its table in the manual, and nothing else."""

import unittest

from tests.guest.harness.passes import RESULTS
from tests.support import with_table
from tools.common.host import DevError

ROWS = [("x86", "6.1.0", (573, 0), (438, 2))]


class SupportTable(unittest.TestCase):
    def test_it_takes_the_place_of_the_last(self):
        page = with_table("a\n<!-- table support -->\nold\n<!-- end -->\nb\n", "abc1234", ROWS)
        self.assertEqual(page.splitlines(), [
            "a", "<!-- table support -->", "", "At commit abc1234, `./dev support` gave this.", "",
            "| Guest | Kernel | Script cases | Guest tests |", "|---|---|---|---|",
            "| `x86` | 6.1.0 | All 573 pass | 438 pass, **2 fail** |", "", "<!-- end -->", "b"])

    def test_the_manual_has_a_place_for_it(self):
        self.assertIn("abc1234", with_table(RESULTS.read_text(), "abc1234", ROWS))
        with self.assertRaisesRegex(DevError, "lacks the lines"):
            with_table("", "abc1234", ROWS)

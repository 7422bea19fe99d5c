# SPDX-License-Identifier: GPL-2.0-or-later
"""Nothing that a script of the toolbox needs is forgotten."""

import re
import unittest

from tools.common.host import ROOT


class Toolbox(unittest.TestCase):
    def test_each_script_has_a_usage_a_test_and_a_row_in_the_manual(self):
        manual = (ROOT / "doc/toolbox.md").read_text()
        tests = "".join(path.read_text() for path in ROOT.glob("tests/guest/suites/**/*_test.py")
                        if path.name != "toolbox_command_test.py"
                        and (path.parent.name == "toolbox" or "--example" in path.read_text()))
        scripts = {path.stem: path.read_text() for path in ROOT.glob("tapset/toolbox/*.stp")}
        self.assertIn("opens", scripts)
        for name, text in scripts.items():
            with self.subTest(name):
                self.assertRegex(text, rf"\A// SPDX.*\n// .+\n//\n// Usage: tapvm --example {name}")
                self.assertTrue(re.search(rf'("|--example ){name}[" ]', tests), "has no test")
                self.assertTrue(re.search(rf"(?m)^\| `{name}[` ]", manual), "is not in the manual")

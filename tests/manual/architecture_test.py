# SPDX-License-Identifier: GPL-2.0-or-later
"""The examples of doc/architecture.md apply to the tree, and what they change compiles.

To follow them in a copy of the tree: python3 -m tests.manual.architecture_test --apply COPY
"""

import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from tools.common.host import ROOT

PAGE = (ROOT / "doc/architecture.md").read_text()


def changes():
    """Each file's name, the text to replace and its replacement."""
    for example in re.findall(r"^```diff\n(.*?)^```", PAGE, re.M | re.S):
        for change in re.split(r"^--- ", example, flags=re.M)[1:]:
            name, *lines = change.splitlines()
            yield name, *("".join(line[1:] + "\n" for line in lines if not line.startswith(other))
                          for other in "+-")


def apply(tree):
    for name, old, new in changes():
        file = tree / name
        text = file.read_text() if file.exists() else ""
        if old and text.count(old) != 1:
            raise AssertionError(f"{name} does not have these lines just once:\n{old}")
        file.write_text(text.replace(old, new) if old else text + new)


class Architecture(unittest.TestCase):
    def test_the_examples_compile(self):
        """But for the module's part, which needs a kernel."""
        tree = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for folder in ("base", "bytecode", "compiler", "kvm-module", "loader", "tapset"):
            shutil.copytree(ROOT / folder, tree / folder)
        apply(tree)
        sources = [name for name, *_ in changes()
                   if name.endswith((".c", ".cpp")) and not name.startswith("kvm-module/")]
        self.assertEqual(len(sources), 6)
        for name in (*sources, "bytecode/interpreter/interpreter.c"):
            standard = "-std=c++20" if name.endswith(".cpp") else "-std=gnu11"
            done = subprocess.run(["gcc", standard, "-fsyntax-only", "-Wall", "-Werror", "-I.",
                                   '-DTAPVM_VERSION=""',
                                   "-Ibytecode/platform/hosted", name],
                                  cwd=tree, capture_output=True, text=True)
            self.assertEqual(done.returncode, 0, done.stderr)

    def test_the_files_that_it_names_exist(self):
        rooms = "base|bytecode|compiler|kvm-module|loader|tapset|tests|tools"
        names = re.findall(rf"`((?:{rooms})/[^`]*)`", PAGE)
        self.assertIn("kvm-module/tapvm.h", names)
        names = [name.replace("NAME", "arm64") for name in names]
        self.assertEqual([name for name in names if not (ROOT / name).exists()], [])

    def test_functions_are_where_it_says(self):
        places = re.findall(r"`(\w+\()\)` in `([^`]+)`", PAGE)
        self.assertTrue(places)
        for function, name in places:
            self.assertTrue(function in (ROOT / name).read_text(), f"{name} has no {function})")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--apply"]:
        apply(Path(sys.argv[2]))
    else:
        unittest.main()

# SPDX-License-Identifier: GPL-2.0-or-later
"""The check of layers, on made-up trees."""

import contextlib
import tempfile
import unittest
from pathlib import Path

from tools.lint import layers


def faults(tree):
    with tempfile.TemporaryDirectory() as top, contextlib.chdir(top):
        for name, text in tree.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text)
        return layers.faults(map(Path, tree))


def including(*names):
    return "".join(f'#include "{name}"\n' for name in names)


class Includes(unittest.TestCase):
    def test_layers_pass(self):
        self.assertEqual(faults({
            "base/a.hpp": "#include <string>\n" + including("generated.inc"),
            "bytecode/b.h": '// #include "base/a.hpp"\n',
            "kvm-module/tapvm.h": including("bytecode/b.h"),
            "compiler/c.hpp": including("base/a.hpp", "compiler/d.hpp"),
            "compiler/d.hpp": including("compiler/c.hpp"),
            "loader/run/e.hpp": including("kvm-module/tapvm.h"),
            "loader/commands/tapvm/f.cpp": including("compiler/c.hpp", "loader/run/e.hpp"),
            "tests/unit/g.cpp": including("loader/run/e.hpp", "tests/unit/h.hpp"),
            "tests/unit/h.hpp": ""}), [])

    def test_a_long_circle_names_its_includes(self):
        self.assertEqual(faults({
            "loader/a/a.hpp": including("loader/b/b.hpp"),
            "loader/a/a.cpp": including("loader/b/b.hpp"),
            "loader/b/b.hpp": "\n" + including("loader/c/c.hpp"),
            "loader/c/c.hpp": "",
            "loader/c/c.cpp": "\n\n" + including("loader/a/a.hpp", "../a/a.hpp")}), [
                "a circle of folders: loader/b -> loader/c -> loader/a -> loader/b\n"
                "  loader/b/b.hpp:2: uses loader/c/c.hpp\n"
                "  loader/c/c.cpp:3: uses loader/a/a.hpp\n"
                "  loader/a/a.cpp:1: uses loader/b/b.hpp"])

    def test_every_circle_is_found(self):
        found = faults({
            "bytecode/a.h": including("bytecode/inner/b.def"),
            "bytecode/inner/b.def": "# include <bytecode/a.h>\n",
            "kvm-module/c/c.S": including("kvm-module/d/d.h"),
            "kvm-module/c/c.h": "",
            "kvm-module/d/d.h": including("kvm-module/c/c.h")})
        self.assertEqual([text.splitlines()[0] for text in found], [
            "a circle of folders: bytecode/inner -> bytecode -> bytecode/inner",
            "a circle of folders: kvm-module/d -> kvm-module/c -> kvm-module/d"])

    def test_rooms_keep_to_the_table(self):
        for user, used in (("base/a.cpp", "bytecode/b.h"), ("bytecode/a.c", "kvm-module/tapvm.h"),
                           ("kvm-module/a.c", "base/b.hpp"), ("compiler/a.cpp", "loader/b.hpp"),
                           ("loader/run/a.cpp", "compiler/b.hpp"), ("bench/a.c", "tests/b.h"),
                           ("loader/commands/tapvm-run/a.cpp", "compiler/b.hpp"),
                           ("loader/a.cpp", "kvm-module/session.h")):
            with self.subTest(user=user):
                [fault] = faults({user: including(used), used: ""})
                self.assertIn(f"{user}:1: uses {used}, ", fault)


class Imports(unittest.TestCase):
    def test_layers_pass(self):
        self.assertEqual(faults({
            "tools/low/a.py": "import os.path\nfrom . import b\n",
            "tools/low/b.py": "",
            "tools/high/c.py": "from tools.low import a\nfrom ..low.b import *\n",
            "bench/d.py": "from tools.high.c import a\n",
            "tests/e.py": "import bench.d\nimport tests.f\n",
            "tests/f.py": ""}), [])

    def test_a_circle_in_any_spelling(self):
        for text in ("import tools.high.c", "from tools.high import c", "from ..high import c",
                     "from tools.high.c import x, y", "def f(): from ..high.c import x"):
            with self.subTest(text):
                self.assertEqual(faults({"tools/low/a.py": f"\n{text}\n",
                                         "tools/high/c.py": "import tools.low.a\n"}), [
                    "a circle of folders: tools/low -> tools/high -> tools/low\n"
                    "  tools/low/a.py:2: uses tools/high/c.py\n"
                    "  tools/high/c.py:1: uses tools/low/a.py"])

    def test_only_tests_import_tests(self):
        for user in ("bench/a.py", ".ci/a.py", "loader/a.py", "tapset/a.py", "tools/a.py"):
            with self.subTest(user):
                [fault] = faults({user: "from tests.guest import b\n", "tests/guest/b.py": ""})
                self.assertIn(f"{user}:1: uses tests/guest/b.py, ", fault)

    def test_tools_do_not_import_benchmarks(self):
        self.assertEqual(faults({"tools/a.py": "import bench\n", "bench/b.py": ""}),
                         ["tools/a.py:1: uses bench, but may use only tools"])

    def test_a_file_that_does_not_parse_is_named(self):
        self.assertEqual(faults({"tools/a.py": "\nimport\n"}), ["tools/a.py:2: invalid syntax"])

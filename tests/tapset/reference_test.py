# SPDX-License-Identifier: GPL-2.0-or-later
"""Tests tapset/reference.py, which writes doc/tapset.md."""

import unittest
from pathlib import Path

from tapset import embed, reference

SAMPLE = """// SPDX-License-Identifier: GPL-2.0-or-later
// Shapes
//
// Sizes are whole
// numbers.

// Either `a` |
// or `b`.
function pick:long(a:long,
                   b:long) { return a }

private function hidden() { }
function _internal() { }

// A square.
probe shape.square = begin { }
"""


class Reference(unittest.TestCase):
    def test_a_comment_becomes_a_row(self):
        self.assertEqual(list(reference.entries(Path("a.stp"), SAMPLE)),
                         [r"| `pick:long(a:long, b:long)` | Either `a` \| or `b`. |",
                          "| `probe shape.square` | A square. |"])

    def test_a_public_name_needs_a_comment(self):
        with self.assertRaisesRegex(SystemExit, r"a.stp: bare\(\) needs a comment"):
            list(reference.entries(Path("a.stp"), "function bare() { }\n"))

    def test_the_stored_page_is_current(self):
        self.assertTrue(reference.PAGE.read_text() == reference.page(),
                        "doc/tapset.md is out of date: run python3 tapset/reference.py")

    def test_the_page_has_every_public_function_that_is_built_in(self):
        page = reference.page()
        functions = {name for path in reference.library() if path.suffix == ".stp"
                     for kind, name in embed.names(path.read_text())
                     if kind == "kFunction" and not name.startswith("_")}
        self.assertIn("strlen", functions)
        self.assertEqual([name for name in sorted(functions)
                          if f"| `{name}(" not in page and f"| `{name}:" not in page], [])


if __name__ == "__main__":
    unittest.main()

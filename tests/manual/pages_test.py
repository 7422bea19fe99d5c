# SPDX-License-Identifier: GPL-2.0-or-later
"""The manual's links, and the reading of its examples."""

import re
import unittest

from tests.manual.examples import RUN_PAGES, Kind, Step, kind_of, steps_of
from tests.manual.pages import Page, all_pages


def block(text, page=RUN_PAGES[0]):
    [only] = Page(page, text).blocks
    return only


class Manual(unittest.TestCase):
    maxDiff = None

    def test_links_lead_somewhere(self):
        self.assertGreater(sum(len(page.links) for page in all_pages()), 100)
        self.assertEqual([link for page in all_pages() for link in page.broken_links()], [])

    def test_every_fence_is_found(self):
        self.assertEqual([page.name for page in all_pages()
                          if re.search(r"(?m)^\s*(```|~~~)", page.prose)], [])


class Reading(unittest.TestCase):
    def test_broken_links(self):
        page = Page("doc/x.md", "# A `-b`, c\n[1](#a--b-c) [2](#d) [3](language.md#arrays) "
                                "[4](language.md#e) [5](f.md) `[6](g)`\n```\n# d\n```\n")
        self.assertEqual(page.broken_links(),
                         ["doc/x.md: #d", "doc/x.md: language.md#e", "doc/x.md: f.md"])

    def test_no_example_goes_unchecked_in_silence(self):
        for text in ("```\nprob begin {}\n```", "```sh\ntapvm x.stp\n```",
                     "<!-- vary -->\n```console\n$ ls\n```"):
            self.assertRaises(ValueError, kind_of, block(text))
        self.assertEqual(kind_of(block("<!-- not run: why -->\n```sh\nls\n```")), Kind.COMMANDS)

    def test_steps(self):
        self.assertEqual(steps_of(block("```console\n$ a 'b\nc' \\\n d\ne\n$ f\n```")),
                         [Step("a 'b\nc' \\\n d\n", "e\n"), Step("f\n")])

    def test_shown_output(self):
        for shown, varies, output, matches in (
                ("a 1\n", False, "a 1\n", True), ("a 1\n", False, "a 2\n", False),
                ("a 1\n", False, "a 1\nb\n", False), ("", False, "b\n", False),
                ("a…\n…\nd\n", False, "ab\nc\nc\nd\n", True), ("a…\n", False, "a\nb\n", False),
                ("a |@@ 12\n", True, "a |    3\n", True), ("a 12\n", True, "b 12\n", False)):
            self.assertEqual(bool(re.fullmatch(Step("", shown).pattern(varies), output)), matches,
                             (shown, output))

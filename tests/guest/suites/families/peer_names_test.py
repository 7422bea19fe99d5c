# SPDX-License-Identifier: GPL-2.0-or-later
"""The library has each public name that the newest SystemTap lists, or gives a reason why not."""

import fnmatch
import re
import tempfile
from pathlib import Path

from tools.common.host import ROOT
from tools.peers import systemtap

from .base import FamilyCase
from .lacks import lacks

REASONS = dict(re.findall(r'^\{"(.*?)", "(.*)"\},$',
                          (ROOT / "compiler/library/absent.inc").read_text(), re.M))


def functions(listing):
    """Each name with its number of parameters."""
    return {(f"{name}()", parameters.count(":"))
            for name, parameters in re.findall(r"^([^_\W]\w*):\w+ \((.*?)\)", listing, re.M)}


def aliases(listing):
    return set(re.findall(r"^([^_\s]\S*) \+?= ", listing, re.M))


def excuses(name):
    return [pattern for pattern in REASONS
            if fnmatch.fnmatchcase(name.removesuffix(".return"), pattern)]


class PeerNames(FamilyCase):
    # SystemTap's lists are those for x86-64.
    targets = ("x86",)
    needs = ()

    @classmethod
    def prepare(cls, guest):
        pass

    def listed(self, option):
        return self.output(self.on_host("-w", option))

    def unresolved(self, names):
        """Much is not listed: a `.return` that passes through an alias, or a call's other names."""
        with tempfile.TemporaryDirectory() as directory:
            Path(directory, "tried.stp").write_text("".join(
                f"probe tried.n{number} = {name} ? {{}}\n" for number, name in enumerate(names)))
            found = self.output(self.on_host("-w", "-I", directory, "-l", "tried.*?")).split()
        return {name for number, name in enumerate(names) if f"tried.n{number}" not in found}

    def lacks_code_of(self, name, ours):
        """The library has the alias, and it is this kernel that has nothing to probe."""
        entry = name.removesuffix(".return")
        return entry in ours and any(lacks(self.guest.target, each) for each in (entry, name))

    def assert_explained(self, missing, patterns):
        unexplained = [name for name in missing if not excuses(name)]
        self.assertEqual(" ".join(sorted(unexplained)), "", "these need code, or a reason")
        needed = {pattern for name in missing for pattern in excuses(name)}
        self.assertEqual(set(patterns) - needed, set(), "these reasons are stale")

    def test_functions(self):
        theirs = functions(systemtap.newest_listing("--dump-functions"))
        self.assertGreater(len(theirs), 500)
        missing = theirs - functions(self.listed("--dump-functions"))
        self.assert_explained({name for name, _ in missing},
                              [pattern for pattern in REASONS if pattern.endswith("()")])

    def test_aliases(self):
        theirs = aliases(systemtap.newest_listing("--dump-probe-aliases"))
        self.assertGreater(len(theirs), 5000)
        ours = aliases(self.listed("--dump-probe-aliases"))
        missing = self.unresolved(sorted(theirs - ours))
        self.assert_explained({name for name in missing if not self.lacks_code_of(name, ours)},
                              [pattern for pattern in REASONS if not pattern.endswith("()")])

    def test_a_script_is_told_the_reason(self):
        for pattern, script in (("socket.readv", "probe socket.readv.return { exit() }"),
                                ("*syscall.tux", "probe nd_syscall.tux { exit() }"),
                                ("stap.*", "probe stap.pass0.end { exit() }"),
                                ("print_java_backtrace()", "probe end { print_java_backtrace() }")):
            result = self.on_host("-p2", "-e", script)
            self.assertNotEqual(result.status, 0)
            self.assertIn(REASONS[pattern], result.err)
